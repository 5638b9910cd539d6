package dev.ktrail.probe.user;

import com.github.icedland.iced.x86.EncodingKind;
import com.github.icedland.iced.x86.Instruction;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * The instructions that arch/x86/kernel/uprobes.c refuses or gets wrong.
 *
 * <p>The kernel looks at the instruction only when a process maps the file. If none has it mapped yet, the probe is
 * accepted, and is then left out of each process without a word. Kernels differ, so the doubtful
 * instructions are put to the running one. Where it cannot be asked, the rules of 5.10 to 6.12 hold.
 */
record UprobeOpcodes(Verdicts kernel) {
    /** Whether a kernel takes a probe on an instruction; empty if it cannot be asked. */
    interface Verdicts {
        Verdicts UNKNOWN = _ -> Optional.empty();

        Optional<Boolean> takes(byte[] instruction);
    }

    private static final byte[] PREFIXES = hex("26 2e 36 3e 64 65 66 67 f0 f2 f3");
    /** {@code is_prefix_bad}, besides lock. */
    private static final byte[] SEGMENT_PREFIXES = hex("26 2e 36 3e");
    /** The zeros of {@code good_insns_64}. */
    private static final byte[] REFUSED = hex("06 07 0e 16 17 1e 1f 27 2f 37 3f 60 61 62 6c 6d 6e 6f 82 9a"
            + " cc cd ce cf d4 d5 d6 e4 e5 e6 e7 ea ec ed ee ef f1 f4 fa fb");
    /** The zeros of {@code good_2byte_insns}, which count only where {@code good_insns_64} has one for 0f. */
    private static final byte[] DOUBTFUL_AFTER_0F = hex("00 01 05 06 07 08 09 0b 30 34 35 37 78 79 ae");
    /** vpxor. The change that lets a kernel take it also ends its mistakes with other vector instructions. */
    private static final byte[] VECTOR_SAMPLE = hex("c5 f9 ef c0");
    /** What {@code branch_setup_xol_ops} emulates, besides the conditional jumps. 90 is nop. */
    private static final byte[] EMULATED = hex("90 e8 e9 eb");
    /** What {@code arch_uprobe_analyze_insn} takes for popf or a return, and so fixes up differently. */
    private static final byte[] FIXED_UP = hex("9d c2 c3 ca cb");

    private static final String NEVER = ", which the kernel cannot probe, so the probe would never fire";
    private static final String MISTAKEN = ", which the kernel mistakes for another, so a probe corrupts the program";

    /** What is wrong with probing it, as the end of a sentence that names it. {@code bytes} start with its own. */
    Optional<String> objection(Instruction instruction, byte[] bytes) {
        Supplier<Optional<Boolean>> taken = () -> kernel.takes(Arrays.copyOf(bytes, instruction.getLength()));
        Function<String, Optional<String>> never =
                what -> taken.get().orElse(false) ? Optional.empty() : Optional.of(what + NEVER);
        int at = 0;
        boolean operandSize = false;
        int rex = 0;
        for (; has(PREFIXES, bytes[at]) || (bytes[at] & 0xf0) == 0x40; at++) {
            if (bytes[at] == (byte) 0xf0) {
                return never.apply("a lock-prefixed instruction");
            }
            if (has(SEGMENT_PREFIXES, bytes[at])) {
                return never.apply("an instruction with a segment or notrack prefix");
            }
            operandSize |= bytes[at] == 0x66;
            rex = (bytes[at] & 0xf0) == 0x40 ? bytes[at] : 0;
        }
        if (instruction.getEncoding() != EncodingKind.LEGACY && instruction.getEncoding() != EncodingKind.D3NOW) {
            return vector(bytes, at, taken.get());
        }
        byte opcode = bytes[at];
        boolean setsStackSegment = opcode == (byte) 0x8e && (bytes[at + 1] >> 3 & 7) == 2;
        boolean doubtful = opcode == 0x0f && has(DOUBTFUL_AFTER_0F, bytes[at + 1]);
        if (has(REFUSED, opcode)
                || setsStackSegment
                || (doubtful && !taken.get().orElse(true))) {
            return never.apply("a trapping or system instruction");
        }
        // Only older kernels count the two-byte nop among these.
        boolean wideNop = operandSize && opcode == (byte) 0x90 && taken.get().orElse(true);
        if (operandSize && !wideNop && (isEmulated(opcode) || (opcode == 0x0f && (bytes[at + 1] & 0xf0) == 0x80))) {
            return never.apply("a branch or nop with an operand-size prefix");
        }
        return opcode == (byte) 0x90 && (rex & 1) != 0
                ? Optional.of("an exchange with r8" + MISTAKEN)
                : Optional.empty();
    }

    /** An older kernel judges the opcode after a VEX or EVEX prefix as if it stood alone, and XOP as a pop. It also refuses the instructions that are newer than its decoder. */
    private Optional<String> vector(byte[] bytes, int prefix, Optional<Boolean> taken) {
        int lead = bytes[prefix] & 0xff;
        int at = prefix + (lead == 0xc5 ? 2 : lead == 0x62 ? 4 : 3);
        String what = "a vector instruction (" + (lead == 0x62 ? "EVEX" : lead == 0x8f ? "XOP" : "VEX") + ")";
        if (!taken.orElse(!has(REFUSED, bytes[at]))) {
            return Optional.of(what + NEVER);
        }
        boolean mistaken = lead == 0x8f || isEmulated(bytes[at]) || has(FIXED_UP, bytes[at]);
        return mistaken && !kernel.takes(VECTOR_SAMPLE).orElse(false) ? Optional.of(what + MISTAKEN) : Optional.empty();
    }

    private static boolean isEmulated(byte opcode) {
        return has(EMULATED, opcode) || (opcode & 0xf0) == 0x70;
    }

    private static boolean has(byte[] set, byte wanted) {
        for (byte member : set) {
            if (member == wanted) {
                return true;
            }
        }
        return false;
    }

    private static byte[] hex(String bytes) {
        return HexFormat.ofDelimiter(" ").parseHex(bytes);
    }
}
