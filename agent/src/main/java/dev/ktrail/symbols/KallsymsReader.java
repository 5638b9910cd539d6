package dev.ktrail.symbols;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Steps through {@code address type name<TAB>[module]} lines, allocating nothing for a line. It skips lines of any
 * other form, so the zeros of a damaged copy cost only the symbols that they replaced.
 */
public final class KallsymsReader {
    private static final int ADDRESS_DIGITS = 16;
    private static final int NAME_COLUMN = ADDRESS_DIGITS + 3;

    private final InputStream in;
    private final byte[] buffer = new byte[64 << 10];
    private int limit;
    private int lineStart;
    private int lineEnd = -1;
    private int nameEnd;
    private long address;
    private @Nullable String module;
    private byte[] moduleBytes = new byte[0];

    public KallsymsReader(InputStream in) {
        this.in = in;
    }

    /** Moves to the next symbol; false at the end. */
    public boolean next() throws IOException {
        while (nextLine()) {
            if (parseLine()) {
                return true;
            }
        }
        return false;
    }

    /** Zero where the kernel hides addresses. */
    public long address() {
        return address;
    }

    /** The letter of nm(1). */
    public char type() {
        return (char) buffer[lineStart + ADDRESS_DIGITS + 1];
    }

    public String name() {
        return new String(buffer, nameStart(), nameLength(), StandardCharsets.UTF_8);
    }

    public boolean isNamed(byte[] name) {
        return Arrays.equals(buffer, nameStart(), nameEnd, name, 0, name.length);
    }

    /** What stands in brackets: a module, {@code bpf} or {@code __builtin__…}; null for the kernel image. */
    public @Nullable String module() {
        return module;
    }

    /** Holds the current line until the next step. */
    public byte[] buffer() {
        return buffer;
    }

    public int lineStart() {
        return lineStart;
    }

    /** With the newline. */
    public int lineLength() {
        return lineEnd + 1 - lineStart;
    }

    int nameStart() {
        return lineStart + NAME_COLUMN;
    }

    int nameLength() {
        return nameEnd - nameStart();
    }

    private boolean nextLine() throws IOException {
        lineStart = lineEnd + 1;
        int at = lineStart;
        while (true) {
            for (; at < limit; at++) {
                if (buffer[at] == '\n') {
                    lineEnd = at;
                    return true;
                }
            }
            at = limit - lineStart == buffer.length ? 0 : limit - lineStart;
            System.arraycopy(buffer, lineStart, buffer, 0, at);
            lineStart = 0;
            lineEnd = -1;
            limit = at;
            int count = in.read(buffer, at, buffer.length - at);
            if (count < 0 && at == 0) {
                return false;
            }
            if (count < 0) {
                buffer[limit++] = '\n';
            } else {
                limit += count;
            }
        }
    }

    private boolean parseLine() {
        if (lineEnd <= nameStart() || buffer[lineStart + ADDRESS_DIGITS] != ' ' || buffer[nameStart() - 1] != ' ') {
            return false;
        }
        long value = 0;
        for (int at = lineStart; at < lineStart + ADDRESS_DIGITS; at++) {
            int digit = buffer[at] <= '9' ? buffer[at] - '0' : buffer[at] - 'a' + 10;
            if ((digit & ~15) != 0) {
                return false;
            }
            value = value << 4 | digit;
        }
        address = value;
        int end = nameStart();
        while ((buffer[end] & 0xff) >= ' ') {
            end++;
        }
        nameEnd = end;
        if (end == lineEnd) {
            module = null;
            return true;
        }
        return end > nameStart() && parseModule(end + 2, lineEnd - 1);
    }

    private boolean parseModule(int from, int to) {
        if (from >= to || buffer[from - 2] != '\t' || buffer[from - 1] != '[' || buffer[to] != ']') {
            return false;
        }
        if (module == null || !Arrays.equals(buffer, from, to, moduleBytes, 0, moduleBytes.length)) {
            moduleBytes = Arrays.copyOfRange(buffer, from, to);
            module = new String(moduleBytes, StandardCharsets.UTF_8);
        }
        return true;
    }
}
