package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What Debian 13's perf and its backport wrote, against what each read back. {@code scripts/capture-perf} makes both. */
class PerfCapturesTest {
    private static final Pattern ENTRY = Pattern.compile(
            " *(?<comm>\\S+) +(?<task>\\d+/\\d+) +(?:\\[(?<cpu>\\d+)] +)?(?<time>\\d+\\.\\d{9}): +(?<event>\\S+?):? (?<rest>.*)",
            Pattern.DOTALL);
    private static final Pattern FRAME = Pattern.compile("(?m)^\t *(\\p{XDigit}+)");
    /** A count and a CPU. Perf prints it as a frame of a sample that was taken just after its user frames were written. */
    private static final String COOKIE = "0x\\p{XDigit}{1,3}0{7}\\d";

    private static final Pattern IP = Pattern.compile(" (\\p{XDigit}+)(?: ABI:.*)?$");
    private static final Pattern REGISTER = Pattern.compile("[A-Z\\d]+:0x\\p{XDigit}+");
    /** Flags are printed by name, and so are not matched. */
    private static final Pattern FIELD = Pattern.compile("(\\w+)(?:=|: )([-/\\d][^ ,]*)(?: \"([^\"]*)\")?");
    /** By their bit in asm/perf_regs.h. */
    private static final List<String> REGISTERS =
            List.of("AX BX CX DX SI DI BP SP IP FLAGS CS SS DS ES FS GS R8 R9 R10 R11 R12 R13 R14 R15".split(" "));

    private record Hit(long ip, List<String> registers) {}

    static List<String> perfs() throws IOException {
        return names("", "perf-.*");
    }

    static List<String> captures() throws IOException {
        List<String> captures = new ArrayList<>();
        for (String perf : perfs()) {
            names(perf, ".*\\.data").forEach(name -> captures.add(perf + "/" + name.replace(".data", "")));
        }
        return captures;
    }

    private static List<String> names(String folder, String pattern) throws IOException {
        try (Stream<Path> files = Files.list(file(folder))) {
            return files.map(file -> file.getFileName().toString())
                    .filter(name -> name.matches(pattern))
                    .sorted()
                    .toList();
        }
    }

    private static Path file(String name) {
        return Programs.resource("interop/" + name);
    }

    @ParameterizedTest
    @MethodSource("captures")
    void readsWhatPerfScriptReads(String capture) throws IOException {
        List<MatchResult> entries = entries(capture);
        Decoded decoded = Decoded.of(file(capture + ".data"));
        List<Map<String, Object>> lines = decoded.lines().stream()
                .filter(line -> List.of("sample", "text_poke", "ksymbol").contains(line.get("type")))
                .toList();
        List<Hit> hits = hits(file(capture + ".data"));

        assertThat(decoded.damage()).isEmpty();
        assertThat(lines).isNotEmpty().hasSameSizeAs(entries);
        for (int i = 0; i < lines.size(); i++) {
            MatchResult entry = entries.get(i);
            Map<String, Object> line = lines.get(i);
            checkOrigin(line, entry);
            switch (entry.group("event")) {
                case "PERF_RECORD_TEXT_POKE" -> checkPoke(line, entry.group("rest"));
                case "PERF_RECORD_KSYMBOL" -> checkKsymbol(line, entry.group("rest"));
                default -> checkSample(line, hits.removeFirst(), entry);
            }
        }
    }

    @ParameterizedTest
    @MethodSource("perfs")
    void findsTheKernelsBuildId(String perf) throws IOException {
        assertThat(Decoded.of(file(perf + "/plain.data")).context().run().kernelBuildId())
                .isEqualTo(Files.readString(file(perf + "/kernel-build-id")).strip());
    }

    @ParameterizedTest
    @MethodSource("perfs")
    void countsTheLossThatPerfReports(String perf) throws IOException {
        long lost =
                Long.parseLong(Files.readString(file(perf + "/zstd-lost.total")).strip());

        assertThat(Decoded.of(file(perf + "/zstd-lost.data")).ofType("gap"))
                .extracting("count")
                .containsExactly(lost);
    }

    private static List<MatchResult> entries(String capture) throws IOException {
        List<MatchResult> entries = new ArrayList<>();
        for (String text : Files.readString(file(capture + ".txt")).split("\n(?= *\\S+ +\\d+/\\d+ )")) {
            Matcher entry = ENTRY.matcher(text);
            assertThat(entry.matches()).as(text).isTrue();
            entries.add(entry.toMatchResult());
        }
        return entries;
    }

    /** What {@code decode} does not print of a tracepoint's samples. */
    private static List<Hit> hits(Path file) {
        Context context = new Context();
        List<Hit> hits = new ArrayList<>();
        SampleListener.Hits collect = (sample, _) -> hits.add(new Hit(sample.ip(), registers(sample)));
        Decoded.replay(
                PerfData.open(file, null, _ -> {}), context, new SampleListener(context, TimeRange.ALL, collect));
        return hits;
    }

    private static List<String> registers(Sample sample) {
        return IntStream.range(0, REGISTERS.size())
                .filter(sample::hasRegister)
                .mapToObj(bit -> "%s:0x%x".formatted(REGISTERS.get(bit), sample.register(bit)))
                .toList();
    }

    private static void checkOrigin(Map<String, Object> line, MatchResult entry) {
        assertThat(line)
                .containsEntry("mono_ns", entry.group("time").replace(".", ""))
                .containsEntry("comm", entry.group("comm"));
        assertThat(line.get("pid") + "/" + line.get("tid")).isEqualTo(entry.group("task"));
        if (entry.group("cpu") != null) {
            assertThat(line).containsEntry("cpu", Long.valueOf(entry.group("cpu")));
        }
    }

    private static void checkSample(Map<String, Object> line, Hit hit, MatchResult entry) {
        String event = entry.group("event");
        String rest = entry.group("rest");
        String first = rest.lines().findFirst().orElse("");
        List<String> frames = all(FRAME, rest)
                .map(frame -> "0x" + frame.group(1))
                .filter(frame -> !frame.equals("0x0"))
                .toList();

        assertThat(line).containsEntry("probe", event.contains(":") ? "tracepoint:" + event : event);
        if (frames.isEmpty()) {
            assertThat(all(IP, first).map(ip -> ip.group(1))).containsExactly(Long.toHexString(hit.ip()));
        } else if (frames.getLast().matches(COOKIE)) {
            assertThat(Json.maps(line.get("stack")))
                    .extracting("address")
                    .startsWith(frames.subList(0, frames.size() - 1).toArray())
                    .hasSizeGreaterThanOrEqualTo(frames.size())
                    .doesNotContain(frames.getLast());
        } else {
            assertThat(Json.maps(line.get("stack"))).extracting("address").isEqualTo(frames);
        }
        assertThat(hit.registers())
                .isEqualTo(all(REGISTER, rest).map(MatchResult::group).toList());
        Map<String, Object> fields = Json.map(line.get("fields"));
        List<MatchResult> printed = all(FIELD, first).toList();
        assertThat(fields.isEmpty()).as(entry.group()).isEqualTo(printed.isEmpty());
        for (MatchResult field : printed) {
            // perf prints the bits of an int: AT_FDCWD is -100.
            String expected = field.group().equals("dfd: 0xffffff9c") ? "-100" : plain(field.group(2));
            assertThat(plain(String.valueOf(fields.get(field.group(1)))))
                    .as(entry.group())
                    .isEqualTo(expected);
            if (field.group(3) != null) {
                assertThat(fields).containsEntry("__" + field.group(1) + "_val", field.group(3));
            }
        }
    }

    /** A number in decimal, whatever its base and padding; a path as it is. */
    private static String plain(String value) {
        if (value.startsWith("0x")) {
            return new BigInteger(value.substring(2), 16).toString();
        }
        return value.matches("0\\d+") ? new BigInteger(value, 8).toString() : value;
    }

    private static void checkPoke(Map<String, Object> line, String rest) {
        assertThat(line)
                .containsEntry("address", "0x" + rest.substring(0, rest.indexOf(' ')))
                .containsEntry("old", bytes(rest, "Old"))
                .containsEntry("new", bytes(rest, "New"));
    }

    private static String bytes(String dump, String side) {
        return all(Pattern.compile(side + " bytes:(.*)"), dump)
                .map(row -> row.group(1).replace(" ", ""))
                .collect(Collectors.joining());
    }

    private static void checkKsymbol(Map<String, Object> line, String rest) {
        assertThat("addr %s len %s type %d flags 0x%d name %s"
                        .formatted(
                                String.valueOf(line.get("address")).substring(2),
                                line.get("length"),
                                Objects.equals(line.get("kind"), "bpf") ? 1 : 2,
                                Objects.equals(line.get("unregister"), true) ? 1 : 0,
                                line.get("name")))
                .isEqualTo(rest.strip());
    }

    private static Stream<MatchResult> all(Pattern pattern, String text) {
        return pattern.matcher(text).results();
    }
}
