package dev.ktrail.model.hooks.evidence;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Register;
import com.github.icedland.iced.x86.dec.CodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads what matters to hooks from x86-64 code. One decoder serves every poke, so it belongs to one thread. */
public final class Instructions {

    /** The shapes that a patched site can have. */
    public enum Shape {
        NOP,
        CALL,
        JUMP,
        /** A static call that the compiler made a conditional tail call. */
        CONDITIONAL_JUMP,
        /** A static call's whole function in its place: a return, a zero result, WARN's trap or a spin unlock. */
        INLINED_CALL,
        INT3,
        OTHER
    }

    /** One side of a poke; {@code target} is 0 unless it branches. */
    record Patch(Shape shape, long target) {}

    /**
     * What the bytes of an ftrace trampoline say.
     *
     * @param callSite the one call, which goes to the callback
     */
    record Stub(int length, long callSite, long callback, long ops, boolean savesRegisters) {}

    private final Instruction instruction = new Instruction();
    private byte[] code = {};
    private int position;
    private final Decoder decoder = new Decoder(64, new CodeReader() {
        @Override
        public int readByte() {
            return position < code.length ? code[position++] & 0xff : -1;
        }
    });

    Patch patch(long address, byte[] bytes) {
        start(address, bytes);
        Shape shape = next() ? shape() : Shape.OTHER;
        // These two are followed by padding or by the rest of the instruction that they replace.
        boolean mayBeShort = shape == Shape.INT3 || shape == Shape.INLINED_CALL;
        if (!mayBeShort && position != bytes.length) {
            return new Patch(Shape.OTHER, 0);
        }
        boolean branches = shape == Shape.CALL || shape == Shape.JUMP || shape == Shape.CONDITIONAL_JUMP;
        return new Patch(shape, branches ? instruction.getNearBranch64() : 0);
    }

    /** Whether the bytes are exactly an endbr64, or the nop that seals one. */
    boolean isLandingPad(byte[] bytes) {
        start(0, bytes);
        return next() && position == bytes.length && (instruction.getCode() == Code.ENDBR64 || shape() == Shape.NOP);
    }

    /** Null if the bytes, which may run past the trampoline's end, do not start with one. */
    @Nullable
    Stub stub(long address, byte[] bytes) {
        start(address, bytes);
        long slot = -1;
        boolean savesRegisters = false;
        while (next()) {
            int opcode = instruction.getCode();
            if (opcode == Code.PUSHFQ) {
                savesRegisters = true;
            } else if (opcode == Code.MOV_R64_RM64
                    && instruction.getOp0Register() == Register.RDX
                    && instruction.isIPRelativeMemoryOperand()) {
                slot = instruction.ipRelativeMemoryAddress() - address;
            } else if (opcode == Code.CALL_REL32_64 && slot >= 0 && slot <= bytes.length - Long.BYTES) {
                long ops = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong((int) slot);
                return new Stub(
                        (int) slot + Long.BYTES,
                        instruction.getIP(),
                        instruction.getNearBranch64(),
                        ops,
                        savesRegisters);
            }
        }
        return null;
    }

    /** The targets of the direct calls before the first int3, with which the kernel fills unused code space. */
    List<Long> calls(long address, byte[] bytes) {
        start(address, bytes);
        List<Long> targets = new ArrayList<>();
        while (next() && instruction.getCode() != Code.INT3) {
            if (instruction.getCode() == Code.CALL_REL32_64) {
                targets.add(instruction.getNearBranch64());
            }
        }
        return targets;
    }

    private void start(long address, byte[] bytes) {
        code = bytes;
        position = 0;
        decoder.setIP(address);
    }

    private boolean next() {
        decoder.decode(instruction);
        return instruction.getCode() != Code.INVALID;
    }

    /** Whether it is as long as a call, and its operand is just what that register points to. */
    private boolean fillsCallAt(int register) {
        return instruction.getLength() == 5
                && instruction.getMemoryBase() == register
                && instruction.getMemoryDisplSize() == 0;
    }

    private Shape shape() {
        return switch (instruction.getCode()) {
            case Code.NOPW, Code.NOPD, Code.NOP_RM16, Code.NOP_RM32 -> Shape.NOP;
            case Code.CALL_REL32_64 -> Shape.CALL;
            case Code.JMP_REL8_64, Code.JMP_REL32_64 -> Shape.JUMP;
            case Code.RETNQ, Code.XOR_RM32_R32, Code.XOR_RM64_R64 -> Shape.INLINED_CALL;
            // WARN's trap, ud1 (%edx),%rdi.
            case Code.UD1_R64_RM64 -> fillsCallAt(Register.EDX) ? Shape.INLINED_CALL : Shape.OTHER;
            // A spin lock's release, movb $0,(%rdi).
            case Code.MOV_RM8_IMM8 ->
                fillsCallAt(Register.RDI) && instruction.getImmediate8() == 0 ? Shape.INLINED_CALL : Shape.OTHER;
            case Code.INT3 -> Shape.INT3;
            default -> instruction.isJccNear() ? Shape.CONDITIONAL_JUMP : Shape.OTHER;
        };
    }
}
