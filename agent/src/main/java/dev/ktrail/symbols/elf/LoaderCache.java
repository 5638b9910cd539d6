package dev.ktrail.symbols.elf;

import dev.ktrail.symbols.MalformedException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;

/**
 * glibc's {@code /etc/ld.so.cache}.
 *
 * <pre>
 * header  20 bytes of magic, u32 entries, 24 more bytes
 * entry   u32 flags, u32 soname, u32 path, u32 unused, u64 hardware capabilities; strings count from the header
 * </pre>
 *
 * Before glibc 2.32 a table in an older format, of 12-byte entries, comes first.
 */
public final class LoaderCache {
    private static final String MAGIC = "glibc-ld.so.cache1.1";
    private static final String OLD_MAGIC = "ld.so-1.7.0";
    private static final int HEADER_BYTES = 48;
    private static final int ENTRY_BYTES = 24;
    private static final int X86_64_LIBC6 = 0x0303;
    private static final int MAX_ENTRIES = 100_000;
    private static final int MAX_NAME_BYTES = 255;
    private static final int MAX_PATH_BYTES = 4096;

    /** {@code cpuSpecific} marks a build that the loader prefers where the CPU can run it. */
    public record Entry(String soname, String path, boolean cpuSpecific) {}

    private LoaderCache() {}

    /** The x86-64 libraries with a wanted soname, in the loader's order of preference. */
    public static List<Entry> find(Path cache, Predicate<String> wanted) throws IOException {
        try (FileBytes file = FileBytes.open(cache)) {
            long header = 0;
            if (file.string(0, OLD_MAGIC.length()).equals(OLD_MAGIC)) {
                header = (16 + 12 * Integer.toUnsignedLong(file.read(12, 4).getInt()) + 7) & ~7L;
            }
            int count = file.read(header, HEADER_BYTES).getInt(MAGIC.length());
            if (!file.string(header, MAGIC.length()).equals(MAGIC) || count < 0 || count > MAX_ENTRIES) {
                throw new MalformedException("is not a loader cache of at most " + MAX_ENTRIES + " libraries");
            }
            List<Entry> found = new ArrayList<>();
            for (long index = 0; index < count; index++) {
                ByteBuffer entry = file.read(header + HEADER_BYTES + index * ENTRY_BYTES, ENTRY_BYTES);
                String soname = file.string(header + entry.getInt(4), MAX_NAME_BYTES);
                if (entry.getInt(0) == X86_64_LIBC6 && wanted.test(soname)) {
                    String path = file.string(header + entry.getInt(8), MAX_PATH_BYTES);
                    found.add(new Entry(soname, path, entry.getLong(16) != 0));
                }
            }
            return found;
        }
    }
}
