package dev.ktrail.output.export;

import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The real perf, as the oracle of what a perf.data holds. */
public final class PerfScript {
    private static final Pattern POKE = Pattern.compile(
            "PERF_RECORD_TEXT_POKE (\\p{XDigit}+) ?(\\S*) old len \\d+ new len \\d+((?:\\s+(?:Old|New) bytes:[ \\p{XDigit}]*)*)");

    /** {@code place} is such as {@code vfs_mkdir+0x0}, or empty. The bytes are in hex. */
    public record Poke(String address, String place, String oldBytes, String newBytes) {
        /** The same from a line of {@code decode}. */
        public static Poke of(Map<String, Object> line) {
            String place = line.get("symbol") == null
                    ? ""
                    : line.get("symbol") + "+0x" + Long.toHexString((Long) line.get("offset"));
            return new Poke((String) line.get("address"), place, (String) line.get("old"), (String) line.get("new"));
        }
    }

    private PerfScript() {}

    /** Its lines, with single spaces between the columns. */
    public static List<String> lines(Path file, Object... options) {
        return Command.of("perf", "script", "--force", "--ns", "-i", file, List.of(options)).run().ok().lines().stream()
                .map(line -> line.strip().replaceAll("\\s+", " "))
                .filter(line -> !line.isEmpty())
                .toList();
    }

    public static List<Poke> pokes(Path file) {
        List<Poke> pokes = new ArrayList<>();
        Matcher poke = POKE.matcher(String.join("\n", lines(file, "--show-text-poke-events")));
        while (poke.find()) {
            pokes.add(new Poke(
                    "0x" + poke.group(1), poke.group(2), bytes(poke.group(3), "Old"), bytes(poke.group(3), "New")));
        }
        return pokes;
    }

    /** A line of {@code decode} as {@code -F comm,tid,cpu,time} prints it. */
    public static String origin(Map<String, Object> line) {
        long timeNs = Long.parseLong((String) line.get("mono_ns"));
        return "%s %d [%03d] %d.%09d:"
                .formatted(
                        line.get("comm"),
                        (Long) line.get("tid"),
                        (Long) line.get("cpu"),
                        timeNs / 1_000_000_000,
                        timeNs % 1_000_000_000);
    }

    private static String bytes(String dump, String side) {
        return dump.lines()
                .filter(line -> line.startsWith(side))
                .map(line -> line.substring(line.indexOf(':') + 1).replace(" ", ""))
                .collect(Collectors.joining());
    }
}
