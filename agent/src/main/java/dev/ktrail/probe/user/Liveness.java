package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.info.InstructionInfoFactory;
import com.github.icedland.iced.x86.info.OpAccess;
import com.github.icedland.iced.x86.info.UsedRegister;
import dev.ktrail.probe.value.Register;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Follows every path from a function's entry, into its callees too, to learn whether it uses what a register holds. */
record Liveness(MachineCode code) {
    private static final int MAX_INSTRUCTIONS = 2048;

    /** In the order of their encodings, which is the decoder's too. */
    private static final List<String> ENCODED = List.of("AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI", "R8", "R9");

    /** False wherever the code cannot be followed, as through a pointer. Only for a register that carries arguments. */
    boolean neverReads(long entry, Register argument) throws IOException {
        int register = com.github.icedland.iced.x86.Register.RAX + ENCODED.indexOf(argument.name());
        InstructionInfoFactory infos = new InstructionInfoFactory();
        Set<Long> seen = new HashSet<>();
        Deque<Long> pending = new ArrayDeque<>(List.of(entry));
        while (!pending.isEmpty()) {
            long address = pending.pop();
            if (!seen.add(address)) {
                continue;
            }
            Instruction instruction = code.at(address).orElse(null);
            if (instruction == null || seen.size() > MAX_INSTRUCTIONS) {
                return false;
            }
            boolean overwritten = false;
            for (UsedRegister used : infos.getInfo(instruction).getUsedRegisters()) {
                if (com.github.icedland.iced.x86.Register.getFullRegister(used.getRegister()) == register) {
                    if (used.getAccess() != OpAccess.WRITE) {
                        return false;
                    }
                    overwritten = true;
                }
            }
            int flow = instruction.getFlowControl();
            if (overwritten
                    || flow == FlowControl.RETURN
                    || flow == FlowControl.EXCEPTION
                    || flow == FlowControl.INTERRUPT) {
                continue;
            }
            if (MachineCode.branches(instruction)) {
                pending.push(instruction.getNearBranchTarget());
            } else if (flow != FlowControl.NEXT) {
                return false;
            }
            // After a call too: some callees, such as a stack probe, keep every register.
            if (flow != FlowControl.UNCONDITIONAL_BRANCH) {
                pending.push(instruction.getNextIP());
            }
        }
        return true;
    }
}
