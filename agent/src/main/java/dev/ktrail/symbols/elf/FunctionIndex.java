package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.Bisection;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A binary's functions by file offset, read from the lines that {@link #line} makes, each of which one from {@link
 * #demangledLine} may follow. Other lines are skipped.
 */
public final class FunctionIndex {
    /** For each of the two kinds of line. The rest is left out, so that no recording can exhaust a reader's memory. */
    public static final int MAX_BYTES = 32 << 20;

    private static final String DEMANGLED = "= ";

    private static final int MAX_FUNCTIONS = 500_000;
    private static final int MAX_LINE_BYTES = 3 * SymbolTable.MAX_NAME_BYTES + 40;

    /** Of aliases, the one that a programmer would know: {@code write} before {@code __libc_write}. */
    private static final Comparator<Function> ORDER = Comparator.comparingLong(Function::offset)
            .thenComparing(function -> function.size() == 0)
            .thenComparing(function -> function.name().startsWith("_"))
            .thenComparingInt(function -> function.name().length())
            .thenComparing(Function::name);

    public record Function(
            long offset, long size, String name, @Nullable String demangled) {}

    private final List<Function> functions = new ArrayList<>();

    private FunctionIndex(List<Function> unsorted) {
        unsorted.sort(ORDER);
        for (Function function : unsorted) {
            if (functions.isEmpty() || functions.getLast().offset() != function.offset()) {
                functions.add(function);
            }
        }
    }

    public static byte[] line(long fileOffset, ElfSymbol symbol) {
        return (Long.toHexString(fileOffset) + " " + Long.toHexString(symbol.size()) + " "
                        + symbol.name().replace('\n', '?') + "\n")
                .getBytes(StandardCharsets.UTF_8);
    }

    public static byte[] demangledLine(String demangled) {
        return (DEMANGLED + demangled + "\n").getBytes(StandardCharsets.UTF_8);
    }

    public static FunctionIndex read(InputStream lines) throws IOException {
        InputStream in = new BufferedInputStream(lines);
        List<Function> found = new ArrayList<>();
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        Function previous = null;
        for (int count = 0, next = in.read();
                next >= 0 && count < 2 * MAX_BYTES && found.size() < MAX_FUNCTIONS;
                next = in.read(), count++) {
            if (next == '\n') {
                String text = line.toString(StandardCharsets.UTF_8);
                Function function = text.startsWith(DEMANGLED) ? null : parse(text);
                if (function != null) {
                    found.add(function);
                } else if (previous != null && text.startsWith(DEMANGLED) && text.indexOf(0) < 0) {
                    String demangled = text.substring(DEMANGLED.length());
                    found.set(
                            found.size() - 1,
                            new Function(previous.offset(), previous.size(), previous.name(), demangled));
                }
                previous = function;
                line.reset();
            } else if (line.size() < MAX_LINE_BYTES) {
                line.write(next);
            }
        }
        return new FunctionIndex(found);
    }

    /** A damaged part of a stored table reads as zeros, which must not pass for part of a name. */
    private static @Nullable Function parse(String line) {
        String[] parts = line.split(" ", 3);
        try {
            return parts.length < 3 || line.indexOf(0) >= 0
                    ? null
                    : new Function(Long.parseLong(parts[0], 16), Long.parseLong(parts[1], 16), parts[2], null);
        } catch (NumberFormatException damaged) {
            return null;
        }
    }

    public int size() {
        return functions.size();
    }

    /** Null between functions: in a stripped file, the nearest exported name before an address is a wrong one. */
    public @Nullable Function at(long fileOffset) {
        int next = Bisection.first(functions.size(), i -> functions.get(i).offset() > fileOffset);
        Function before = next == 0 ? null : functions.get(next - 1);
        return before != null && fileOffset - before.offset() < Math.max(1, before.size()) ? before : null;
    }
}
