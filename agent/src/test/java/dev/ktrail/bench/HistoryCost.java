package dev.ktrail.bench;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.HookTable;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** What a question costs on a month of a busy host's changes, and on ten months. */
final class HistoryCost {
    /** How long a seek takes depends on where in its segment the time lies, so several are asked for. */
    private static final List<Integer> ROUNDS_AGO =
            IntStream.range(0, 4).map(step -> 3 + 37 * step).boxed().toList();

    private static final int DAYS = 30;
    private static final long HOUR_NS = Duration.ofHours(1).toNanos();

    private final Path folder;
    private final BusyHost host;

    private HistoryCost(Path folder) throws IOException {
        this.folder = Files.createDirectories(folder);
        this.host = new BusyHost(folder.resolve("guest"));
    }

    /** With {@code -Dhistory=FOLDER}, the recordings are kept there, and used again. */
    static void run() throws IOException {
        String kept = System.getProperty("history");
        new HistoryCost(kept == null ? Scratch.directory("history") : Path.of(kept)).measure();
    }

    private void measure() throws IOException {
        Path played = folder.resolve("played");
        if (!Files.exists(played)) {
            write(played);
        }
        Path month = lengthened(played, DAYS);
        Path tenMonths = lengthened(played, 10 * DAYS);
        Map<String, Path> recordings = new LinkedHashMap<>();
        recordings.put("1×", month);
        recordings.put("10×", tenMonths);
        Rounds<Usage> rounds = new Rounds<>();
        for (var recording : recordings.entrySet()) {
            check(recording.getValue());
            for (int ago : ROUNDS_AGO) {
                rounds.add(
                        hooks(ago, recording.getKey()),
                        () -> ktrail("hooks", recording.getValue(), "--at", instant(ago)));
            }
            rounds.add(timeline(recording.getKey()), () -> ktrail("timeline", recording.getValue(), "--since", "-1h"));
        }
        rounds.run()
                .print(
                        "%d days of %,d changes each, in %.0f MiB, and ten times as many days, in %.0f MiB:"
                                .formatted(
                                        DAYS,
                                        HistoryWriter.ROUNDS_A_DAY * BusyHost.CHANGES_IN_A_ROUND,
                                        Usage.diskBytes(month) / (1 << 20),
                                        Usage.diskBytes(tenMonths) / (1 << 20)),
                        Usage.HEADINGS,
                        Usage::figures);
        Figures.targets();
        for (String length : recordings.keySet()) {
            double slowest = ROUNDS_AGO.stream()
                    .mapToDouble(ago -> rounds.median(hooks(ago, length), Usage::wallSeconds))
                    .max()
                    .orElseThrow();
            Figures.atMost("Seconds, the slowest `hooks --at`, " + length, slowest, 1);
            Figures.atMost("Seconds, " + timeline(length), rounds.median(timeline(length), Usage::wallSeconds), 1);
        }
    }

    private Path lengthened(Path played, int days) throws IOException {
        Path longer = folder.resolve(days + "-days");
        if (!Files.exists(longer)) {
            try (EarlierHistory earlier = new EarlierHistory()) {
                earlier.lengthen(played, longer, days / HistoryWriter.DAYS, HistoryWriter.SPAN_NS);
            }
        }
        return longer;
    }

    /** Also notes the answers of the recorder's own model, which has heard everything and never sought. */
    private void write(Path recording) throws IOException {
        HistoryWriter writer = new HistoryWriter(host);
        List<HooksAt> states = ROUNDS_AGO.stream()
                .map(ago -> new HooksAt(writer.model(), HistoryWriter.peakWallNs(host, ago)))
                .toList();
        List<TimelineEvent> events = new ArrayList<>();
        long endNs = HistoryWriter.endWallNs(host);
        new Timeline(writer.model(), new TimeRange(endNs - HOUR_NS, Long.MAX_VALUE), false, events::add);
        writer.write(recording);
        for (int index = 0; index < states.size(); index++) {
            var state = states.get(index).answer().state();
            Files.write(answer(ROUNDS_AGO.get(index)), Out.render(out -> HookTable.json(out, state.hooks(), state)));
        }
        Files.write(
                answer("timeline"),
                Out.render(out -> events.forEach(new TimelinePrinter(out, OutputFormat.JSON, false, false))));
    }

    private void check(Path recording) throws IOException {
        for (int ago : ROUNDS_AGO) {
            Result hooks = Ktrail.run("hooks", recording, "--at", instant(ago), "--format", "json")
                    .ok();
            assertThat(hooks.stdout()).isEqualTo(Files.readString(answer(ago)));
            host.peakLists()
                    .assertEqualTo(
                            hooks.json("hook").stream()
                                    .filter(row -> !"tracepoint".equals(row.get("mechanism")))
                                    .toList(),
                            instant(ago).toString());
        }
        Result timeline = Ktrail.run("timeline", recording, "--since", "-1h", "--format", "json")
                .ok();
        assertThat(timeline.stdout()).isEqualTo(Files.readString(answer("timeline")));
        assertThat(timeline.json())
                .hasSizeGreaterThanOrEqualTo(HistoryWriter.ROUNDS_A_DAY / 24 * BusyHost.CHANGES_IN_A_ROUND);
    }

    private Path answer(Object question) {
        return folder.resolve("answer-" + question + ".json");
    }

    private Instant instant(int roundsAgo) {
        return Instant.EPOCH.plusNanos(HistoryWriter.peakWallNs(host, roundsAgo));
    }

    private static String hooks(int roundsAgo, String length) {
        return "`hooks --at`, %.1f h before the end, %s"
                .formatted(roundsAgo * 24.0 / HistoryWriter.ROUNDS_A_DAY, length);
    }

    private static String timeline(String length) {
        return "`timeline --since -1h`, " + length;
    }

    private static Usage ktrail(Object... args) {
        return Usage.of(Ktrail.executable(), args);
    }
}
