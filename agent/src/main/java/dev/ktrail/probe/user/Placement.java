package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** Where a function's code lets a probe fire once for each call, and which instructions can hold one at all. */
record Placement(MachineCode code, UprobeOpcodes opcodes) {
    private static final int LONGEST_STACK_CHECK = 10;
    /** Go's slow path saves and restores up to 24 argument registers around its call. */
    private static final int LONGEST_STACK_GROWTH = 64;

    private static final int MAX_SKIPPED = 16;
    private static final Set<Integer> STACK_CHECK =
            Set.of(Mnemonic.MOV, Mnemonic.LEA, Mnemonic.SUB, Mnemonic.CMP, Mnemonic.JB, Mnemonic.JE, Mnemonic.NOP);

    /** The place that stands for the function's entry. Its arguments and the stack pointer are untouched there. */
    long entry(UserFunction function) throws IOException {
        long address = function.go() ? afterStackCheck(function.address()) : function.address();
        for (Instruction instruction : code.first(MAX_SKIPPED, address)) {
            if (instruction.getMnemonic() != Mnemonic.NOP
                    || objection(instruction).isEmpty()) {
                break;
            }
            address = instruction.getNextIP();
        }
        return address;
    }

    /**
     * A Go function starts by comparing the stack pointer with its goroutine's limit. To grow the stack, or to yield
     * to the scheduler, it branches to a call of morestack, and then starts again.
     */
    private long afterStackCheck(long start) throws IOException {
        for (Instruction instruction : code.first(LONGEST_STACK_CHECK, start)) {
            if (instruction.getMnemonic() == Mnemonic.JBE) {
                return callsAndRestarts(instruction.getNearBranchTarget(), start) ? instruction.getNextIP() : start;
            }
            boolean movesStack = instruction.getMnemonic() != Mnemonic.CMP
                    && instruction.getOp0Kind() == OpKind.REGISTER
                    && instruction.getOp0Register() == Register.RSP;
            if (movesStack || !STACK_CHECK.contains(instruction.getMnemonic())) {
                break;
            }
        }
        return start;
    }

    private boolean callsAndRestarts(long address, long start) throws IOException {
        boolean called = false;
        for (Instruction instruction : code.first(LONGEST_STACK_GROWTH, address)) {
            called |= instruction.isCallNear();
            if (instruction.getFlowControl() != FlowControl.NEXT && !instruction.isCallNear()) {
                return called && instruction.isJmpShortOrNear() && instruction.getNearBranchTarget() == start;
            }
        }
        return false;
    }

    /** The offset of a jump by which one call of the function comes to {@code address} again. */
    OptionalLong jumpBack(UserFunction function, long address) throws IOException {
        // Past Go's stack check, the jump that restarts the function comes before the probe has fired.
        long earliest = function.go() ? address : function.address();
        return code.of(function)
                .filter(instruction -> MachineCode.branches(instruction)
                        && !instruction.isCallNear()
                        && instruction.getIP() >= address
                        && instruction.getNearBranchTarget() >= earliest
                        && instruction.getNearBranchTarget() <= address)
                .mapToLong(instruction -> instruction.getIP() - function.address())
                .findFirst();
    }

    /** The offset of the instruction that holds this address; empty if the code cannot be decoded that far. */
    OptionalLong boundary(UserFunction function, long address) throws IOException {
        return code.from(function.address(), address - function.address() + 1)
                .filter(instruction -> instruction.getNextIP() > address)
                .mapToLong(instruction -> instruction.getIP() - function.address())
                .findFirst();
    }

    /** Why the kernel would not probe the instruction here, as the end of a sentence that starts "... is". */
    Optional<String> objection(long address) throws IOException {
        if (code.elf().isWritable(address)) {
            return Optional.of("in a writable segment, where the kernel sets no probe, so the probe would never fire");
        }
        Optional<Instruction> instruction = code.at(address);
        return instruction.isEmpty()
                ? Optional.of("no known instruction, so the probe may never fire")
                : objection(instruction.get());
    }

    /** The nearest later instruction that can be probed, and that runs whenever this one has. */
    OptionalLong next(long address) throws IOException {
        for (Instruction instruction : code.first(MAX_SKIPPED, address)) {
            if (instruction.getFlowControl() != FlowControl.NEXT) {
                break;
            }
            if (objection(instruction.getNextIP()).isEmpty()) {
                return OptionalLong.of(instruction.getNextIP());
            }
        }
        return OptionalLong.empty();
    }

    private Optional<String> objection(Instruction instruction) throws IOException {
        return opcodes.objection(instruction, code.bytes(instruction.getIP(), 1));
    }
}
