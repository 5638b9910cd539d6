package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Blob;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What the parsers of the kernel's lists share. */
final class ListText {
    /** A line holds at most four symbols of 512 bytes; the rest of a longer one is dropped. */
    private static final int MAX_LINE_BYTES = 4096;

    private ListText() {}

    static void forEachLine(Blob text, Consumer<String> lines) {
        byte[] line = new byte[MAX_LINE_BYTES];
        byte[] chunk = new byte[MAX_LINE_BYTES];
        int length = 0;
        try (InputStream in = text.open()) {
            for (int read = in.read(chunk); read > 0; read = in.read(chunk)) {
                for (int index = 0; index < read; index++) {
                    if (chunk[index] == '\n') {
                        lines.accept(new String(line, 0, length, StandardCharsets.UTF_8));
                        length = 0;
                    } else if (length < line.length) {
                        line[length++] = chunk[index];
                    }
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        if (length > 0) {
            lines.accept(new String(line, 0, length, StandardCharsets.UTF_8));
        }
    }

    /** Parses printk's {@code %pS}: {@code name+0x4/0x20 [module]}. Null for a bare address. */
    static @Nullable Location symbol(String text) {
        String plain = text.strip();
        if (plain.isEmpty() || plain.startsWith("0x")) {
            return null;
        }
        int bracket = plain.indexOf(" [");
        String module = null;
        if (bracket > 0 && plain.endsWith("]")) {
            module = plain.substring(bracket + 2, plain.length() - 1);
            plain = plain.substring(0, bracket);
        }
        int plus = plain.indexOf("+0x");
        return plus < 0
                ? new Location(plain, 0, module)
                : new Location(plain.substring(0, plus), hex(plain, plus + 3), module);
    }

    /** The hex number that starts at an index; 0 if none does. */
    static long hex(String text, int from) {
        long value = 0;
        for (int index = from; index < text.length() && Character.digit(text.charAt(index), 16) >= 0; index++) {
            value = value << 4 | Character.digit(text.charAt(index), 16);
        }
        return value;
    }
}
