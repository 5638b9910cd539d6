package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;

/** The kernel checks that a kprobe starts an instruction, but plants a uprobe anywhere, and so corrupts the program. */
final class InstructionBoundary {
    static final int LONGEST_INSTRUCTION = 15;

    private InstructionBoundary() {}

    /** The offset of the instruction that holds byte {@code offset} of a function; -1 if the code is undecodable. */
    static int startOf(byte[] function, int offset) {
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(function), 0);
        Instruction instruction = new Instruction();
        for (int start = 0; ; start += instruction.getLength()) {
            decoder.decode(instruction);
            if (instruction.isInvalid()) {
                return -1;
            }
            if (start + instruction.getLength() > offset) {
                return start;
            }
        }
    }
}
