package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.ktrail.symbols.elf.ElfFile;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The instructions of a binary, by address. */
record MachineCode(ElfFile elf) {
    private static final int LONGEST_INSTRUCTION = 15;
    private static final int MAX_FUNCTION_BYTES = 4 << 20;

    /** Those that start within {@code length} bytes, up to the first that is no instruction. */
    Stream<Instruction> from(long address, long length) throws IOException {
        int bounded = Math.clamp(length, 0, MAX_FUNCTION_BYTES);
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(bytes(address, bounded)), address);
        return Stream.generate(decoder::decode)
                .takeWhile(instruction -> !instruction.isInvalid() && instruction.getIP() - address < bounded);
    }

    Stream<Instruction> of(UserFunction function) throws IOException {
        return from(function.address(), function.symbol().size());
    }

    List<Instruction> first(int count, long address) throws IOException {
        return from(address, (long) count * LONGEST_INSTRUCTION).limit(count).toList();
    }

    Optional<Instruction> at(long address) throws IOException {
        return from(address, 1).findFirst();
    }

    /** Enough for the instructions that start within {@code length} bytes. */
    byte[] bytes(long address, int length) throws IOException {
        OptionalLong offset = elf.codeOffset(address);
        return offset.isEmpty() ? new byte[0] : elf.bytes(offset.getAsLong(), length + LONGEST_INSTRUCTION);
    }

    /** Whether it is a direct call or jump. */
    static boolean branches(Instruction instruction) {
        return instruction.getOp0Kind() == OpKind.NEAR_BRANCH64;
    }

    /** The symbol that a call or jump reaches through the loader's tables, at once or by way of a PLT stub. */
    Optional<String> importedBy(Instruction instruction) throws IOException {
        if (branches(instruction)) {
            return behindStub(instruction.getNearBranchTarget());
        }
        boolean throughSlot = (instruction.isCallNearIndirect() || instruction.isJmpNearIndirect())
                && instruction.isIPRelativeMemoryOperand();
        return throughSlot ? elf.symbolInSlot(instruction.ipRelativeMemoryAddress()) : Optional.empty();
    }

    /** A stub is a jump through a slot, after an {@code endbr64} or the loading of its index. */
    Optional<String> behindStub(long address) throws IOException {
        Optional<Instruction> jump = elf.inPlt(address)
                ? first(3, address).stream()
                        .filter(Instruction::isJmpNearIndirect)
                        .findFirst()
                : Optional.empty();
        return jump.isEmpty() ? Optional.empty() : importedBy(jump.get());
    }
}
