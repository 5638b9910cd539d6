package dev.ktrail.perfdata.file;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.Page;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.TracepointFormat;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;

/**
 * The tracepoint formats that a file carries.
 *
 * <pre>
 * signature | version NUL | u8 big-endian | u8 size of long | u32 page size | two of { name NUL | file }
 * u32 count x file (the ftrace system) | u32 count x { system NUL | u32 count x file } | more, unused here
 * file: u64 length | text
 * </pre>
 */
public final class TracingData {
    private static final byte[] SIGNATURE = {23, 8, 68, 't', 'r', 'a', 'c', 'i', 'n', 'g'};
    public static final String FTRACE = "ftrace";

    /** Perf insists on a description of ftrace's ring pages, though no perf.data has any. */
    private static final String PAGE_HEADER = """
            \tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;
            \tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;
            \tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;
            \tfield: char data;\toffset:16;\tsize:4080;\tsigned:1;
            """;

    /** A tracefs format file, as Latin-1 so that every byte survives. */
    public record Format(String system, String name, int id, String text) {
        public static Format of(String system, String text) {
            TracepointFormat parsed = TracepointFormat.parse(text);
            return new Format(system, parsed.name(), parsed.id(), text);
        }

        public String fullName() {
            return system + ":" + name;
        }

        public Format withId(int newId) {
            return new Format(system, name, newId, text.replaceFirst("(?m)^ID: *\\d+", "ID: " + newId));
        }
    }

    private TracingData() {}

    public static void read(ByteBuffer in, Consumer<Format> formats, Consumer<String> problems) {
        if (!FileFormat.take(in, SIGNATURE.length).equals(ByteBuffer.wrap(SIGNATURE))) {
            throw new DamagedException("the tracepoint formats lack their signature");
        }
        FileFormat.text(in);
        FileFormat.skip(in, 6, 1);
        for (int header = 0; header < 2; header++) {
            FileFormat.text(in);
            FileFormat.skip(in, in.getLong(), 1);
        }
        readSystem(in, FTRACE, formats, problems);
        for (int systems = in.getInt(); systems > 0; systems--) {
            readSystem(in, FileFormat.text(in), formats, problems);
        }
    }

    private static void readSystem(ByteBuffer in, String system, Consumer<Format> formats, Consumer<String> problems) {
        for (int count = in.getInt(); count > 0; count--) {
            ByteBuffer file = FileFormat.take(in, in.getLong());
            try {
                formats.accept(Format.of(
                        system, StandardCharsets.ISO_8859_1.decode(file).toString()));
            } catch (MalformedException e) {
                problems.accept("a tracepoint's format " + e.getMessage());
            }
        }
    }

    public static Bytes write(Collection<Format> formats) {
        Map<String, List<Format>> systems = new TreeMap<>();
        for (Format format : formats) {
            systems.computeIfAbsent(format.system(), _ -> new ArrayList<>()).add(format);
        }
        Bytes out = new Bytes().put(SIGNATURE).text("0.6").u8(0).u8(Long.BYTES).u32(Page.BYTES);
        writeFile(out.text("header_page"), PAGE_HEADER);
        writeFile(out.text("header_event"), "");
        writeSystem(out, Objects.requireNonNullElse(systems.remove(FTRACE), List.of()));
        out.u32(systems.size());
        systems.forEach((system, members) -> writeSystem(out.text(system), members));
        // No kallsyms, printk formats or saved command names.
        return out.u32(0).u32(0).u64(0);
    }

    private static void writeSystem(Bytes out, List<Format> formats) {
        out.u32(formats.size());
        formats.forEach(format -> writeFile(out, format.text()));
    }

    private static void writeFile(Bytes out, String text) {
        byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
        out.u64(bytes.length).put(bytes);
    }
}
