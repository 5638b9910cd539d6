package dev.ktrail.daemon;

import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Pokes and ksymbols in one form, whether perf or ktrail printed them. */
final class PerfScript {
    private static final Pattern RECORD =
            Pattern.compile("(?m)^ *(-?\\d+)/(-?\\d+) +\\[(\\d+)] +(\\d+)\\.(\\d{9}): +PERF_RECORD_(?:"
                    + "KSYMBOL addr (\\w+) len (\\d+) type (\\d) flags 0x(\\d) name (\\S+)"
                    + "|TEXT_POKE (\\w+) .*\\n((?: +(?:Old|New) bytes:.*\\n)*))");

    /** @param what everything but the time, which each listener reads for itself */
    record Change(long cpu, long timeNs, String what) {}

    private PerfScript() {}

    /** Leaves out what perf makes up about the time before it started. */
    static List<Change> read(Path perfData) {
        String text = Command.of(
                        "perf",
                        "script",
                        "-f",
                        "-i",
                        perfData,
                        "--show-text-poke-events",
                        "--ns",
                        "-F",
                        "pid,tid,cpu,time")
                .run()
                .ok()
                .stdout();
        List<Change> changes = new ArrayList<>();
        for (Matcher m = RECORD.matcher(text); m.find(); ) {
            String what = m.group(6) != null
                    ? "ksymbol 0x%s %s %s %s %s"
                            .formatted(
                                    m.group(6),
                                    m.group(7),
                                    m.group(8).equals("1") ? "bpf" : "ool",
                                    m.group(9).equals("1"),
                                    m.group(10))
                    : "poke 0x%s %s>%s".formatted(m.group(11), bytes(m.group(12), "Old"), bytes(m.group(12), "New"));
            long timeNs = Long.parseLong(m.group(4) + m.group(5));
            if (timeNs > 0) {
                changes.add(new Change(Long.parseLong(m.group(3)), timeNs, m.group(1) + "/" + m.group(2) + " " + what));
            }
        }
        return changes;
    }

    private static String bytes(String dump, String side) {
        return dump.lines()
                .filter(line -> line.contains(side))
                .map(line -> line.substring(line.indexOf(':') + 1).replace(" ", ""))
                .collect(Collectors.joining());
    }

    static List<Change> ofDecoded(List<Map<String, Object>> lines) {
        List<Change> changes = new ArrayList<>();
        for (Map<String, Object> line : lines) {
            String what = switch ((String) line.get("type")) {
                case "ksymbol" ->
                    "ksymbol %s %s %s %s %s"
                            .formatted(
                                    line.get("address"),
                                    line.get("length"),
                                    line.get("kind"),
                                    line.get("unregister"),
                                    line.get("name"));
                case "text_poke" -> "poke %s %s>%s".formatted(line.get("address"), line.get("old"), line.get("new"));
                default -> null;
            };
            if (what != null) {
                long timeNs = Long.parseLong((String) line.get("mono_ns"));
                changes.add(new Change(
                        (Long) line.get("cpu"), timeNs, line.get("pid") + "/" + line.get("tid") + " " + what));
            }
        }
        return changes;
    }
}
