package dev.ktrail.model.text;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.dec.DecoderError;
import com.github.icedland.iced.x86.fmt.StringOutput;
import com.github.icedland.iced.x86.fmt.gas.GasFormatter;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Location;
import dev.ktrail.format.Page;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns code into lines of AT&amp;T assembly, as the kernel's own sources and oopses spell it. */
public final class Disassembler {
    private static final int MAX_INSTRUCTION_BYTES = 15;
    private static final int POINTER_BYTES = 8;

    private final KernelSymbols symbols;
    private final GasFormatter formatter = new GasFormatter();

    /**
     * An instruction, a piece of data, or a stretch of unknown bytes.
     *
     * @param bytes in hex; null if they are unknown
     * @param target what a branch or a RIP-relative operand refers to, or the value of a pointer
     * @param was what stood there when the recording first knew it; empty unless that differs, and where the line before tells it
     */
    public record Line(
            long address,
            int length,
            @Nullable String bytes,
            String text,
            @Nullable Long target,
            @Nullable Location targetLocation,
            boolean changed,
            List<Line> was) {

        private long end() {
            return address + length;
        }

        private Line leadingNowhere() {
            return new Line(address, length, bytes, text, null, null, changed, was);
        }

        private Line replacing(List<Line> earlier) {
            return new Line(address, length, bytes, text, target, targetLocation, true, earlier);
        }
    }

    public Disassembler(KernelSymbols symbols) {
        this.symbols = symbols;
        formatter.getOptions().setUppercaseHex(false);
        formatter.getOptions().setRipRelativeAddresses(true);
        formatter.getOptions().setBranchLeadingZeros(false);
    }

    /** @param ftraceTrampoline whether the code ends with the pointer that it loads, whatever follows in its page */
    public List<Line> disassemble(Code code, boolean ftraceTrampoline) {
        List<Line> lines = new ArrayList<>();
        int end = code.length();
        int pointer = -1;
        int told = 0;
        for (int offset = 0; offset < end; offset = (int) (lines.getLast().end() - code.address())) {
            Line line = offset == pointer ? pointer(code, offset) : decode(code, offset, end);
            Long target = line.target();
            if (ftraceTrampoline && pointer < 0 && target != null && line.text().contains("(%rip)")) {
                long slot = target - code.address();
                pointer = slot > offset && slot <= end - POINTER_BYTES ? (int) slot : -1;
            }
            if (offset < pointer && offset + line.length() > pointer) {
                line = data(code, offset, pointer - offset);
            } else if (offset == pointer) {
                end = offset;
            }
            told = addWithHistory(lines, code, line, told);
        }
        return lines;
    }

    /** Data as words, of which those that changed. One is taken for a pointer if it is or was a kernel address. */
    List<Line> changedWords(Code data) {
        List<Line> lines = new ArrayList<>();
        for (int offset = 0; offset < data.length(); offset += POINTER_BYTES) {
            boolean whole = offset + POINTER_BYTES <= data.length();
            Line now = whole ? pointer(data, offset) : data(data, offset, POINTER_BYTES);
            Line was = whole ? pointer(data.original(), offset) : data(data.original(), offset, POINTER_BYTES);
            if (!now.equals(was)) {
                lines.add(
                        isKernelAddress(now) || isKernelAddress(was)
                                ? now.replacing(List.of(was))
                                : now.leadingNowhere().replacing(List.of(was.leadingNowhere())));
            }
        }
        return lines;
    }

    private static boolean isKernelAddress(Line word) {
        Long value = word.target();
        return value != null && (value >> 56) == -1 && value < -Page.BYTES;
    }

    /**
     * A breakpoint or a jump may cover only the start of what it replaced. The rest is shown as data, so that the
     * instructions after it are not decoded out of step.
     *
     * @param told how far the former instructions have been shown; returns the same
     */
    private int addWithHistory(List<Line> lines, Code code, Line line, int told) {
        int offset = (int) (line.address() - code.address());
        int end = offset + line.length();
        boolean changed = false;
        for (int at = offset; at < end; at++) {
            changed |= code.changed(at);
        }
        if (!changed) {
            lines.add(line);
            return told;
        }
        List<Line> earlier = new ArrayList<>();
        int covered = Math.max(offset, told);
        while (covered < end) {
            earlier.add(decode(code.original(), covered, code.length()));
            covered += earlier.getLast().length();
        }
        lines.add(line.replacing(earlier));
        boolean leftOver =
                covered > end && !earlier.isEmpty() && earlier.getLast().bytes() != null;
        for (int at = end; leftOver && at < covered; at++) {
            leftOver = !code.changed(at);
        }
        if (leftOver) {
            lines.add(data(code, end, covered - end));
        }
        return covered;
    }

    private Line decode(Code code, int offset, int end) {
        long address = code.address() + offset;
        byte[] bytes = code.known(offset, Math.min(MAX_INSTRUCTION_BYTES, end - offset));
        if (bytes.length == 0) {
            int length = 1;
            while (offset + length < end && code.at(offset + length) == Code.UNKNOWN) {
                length++;
            }
            return new Line(address, length, null, "(unknown)", null, null, false, List.of());
        }
        Decoder decoder = new Decoder(64, new ByteArrayCodeReader(bytes), address);
        Instruction instruction = decoder.decode();
        if (instruction.isInvalid()) {
            return data(code, offset, decoder.getLastError() == DecoderError.NO_MORE_BYTES ? bytes.length : 1);
        }
        StringOutput text = new StringOutput();
        formatter.format(instruction, text);
        Long target = target(instruction);
        return line(address, Arrays.copyOf(bytes, instruction.getLength()), text.toString(), target);
    }

    private static @Nullable Long target(Instruction instruction) {
        if (instruction.getOpCount() > 0 && instruction.getOp0Kind() == OpKind.NEAR_BRANCH64) {
            return instruction.getNearBranchTarget();
        }
        return instruction.isIPRelativeMemoryOperand() ? Long.valueOf(instruction.ipRelativeMemoryAddress()) : null;
    }

    private Line pointer(Code code, int offset) {
        byte[] bytes = code.known(offset, POINTER_BYTES);
        if (bytes.length < POINTER_BYTES) {
            return decode(code, offset, offset + POINTER_BYTES);
        }
        long value = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getLong();
        return line(code.address() + offset, bytes, ".quad 0x" + Long.toHexString(value), value);
    }

    private Line data(Code code, int offset, int length) {
        byte[] bytes = code.known(offset, length);
        return bytes.length == 0
                ? decode(code, offset, offset + length)
                : line(
                        code.address() + offset,
                        bytes,
                        ".byte " + HexFormat.ofDelimiter(",").withPrefix("0x").formatHex(bytes),
                        null);
    }

    private Line line(long address, byte[] bytes, String text, @Nullable Long target) {
        Location location = target == null ? null : symbols.resolve(target);
        return new Line(
                address, bytes.length, HexFormat.of().formatHex(bytes), text, target, location, false, List.of());
    }
}
