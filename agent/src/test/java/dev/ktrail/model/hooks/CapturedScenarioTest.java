package dev.ktrail.model.hooks;

import static dev.ktrail.model.hooks.Replays.events;
import static dev.ktrail.model.hooks.Replays.read;
import static dev.ktrail.model.hooks.Replays.state;
import static dev.ktrail.model.hooks.Replays.timeline;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The model on what real kernels wrote. */
@Tag("slow")
class CapturedScenarioTest {
    @ParameterizedTest
    @ValueSource(strings = {"scenario-6.1", "scenario-6.12"})
    void eachStepHasTheHooksThatTheKernelListed(String name) {
        Capture capture = Capture.of(name);
        assertThat(capture.steps()).hasSizeGreaterThan(20);
        for (Capture.Step step : capture.steps()) {
            String state = state(capture.batches(), step.wallNs());
            step.lists().assertEqualTo(Scenario.ofType(Json.lines(state), "hook"), step.name());
        }
    }

    @Test
    void everyPokeHasAKind() {
        EnumSet<PokeKind> kinds = EnumSet.noneOf(PokeKind.class);
        for (String name : List.of("scenario-6.1", "scenario-6.12")) {
            for (TimelineEvent event : events(Capture.of(name).batches(), TimeRange.ALL)) {
                if (event.detail() instanceof Detail.RawPoke raw) {
                    kinds.add(raw.poke().kind());
                }
            }
        }
        assertThat(kinds).isEqualTo(EnumSet.complementOf(EnumSet.of(PokeKind.UNCLASSIFIED, PokeKind.BPF_TAIL_CALL)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"scenario-6.1", "scenario-6.12", "agents-tables", "agents-lists"})
    void theTimelineDoesNotDependOnMarks(String name) {
        List<Batch> batches = Capture.of(name).batches();
        String unmarked = timeline(batches, TimeRange.ALL);
        for (long millis : new long[] {1, 70, 1000}) {
            assertThat(timeline(Capture.marked(batches, millis * 1_000_000), TimeRange.ALL))
                    .isEqualTo(unmarked);
        }
        assertThat(Json.lines(unmarked))
                .extracting("id")
                .doesNotHaveDuplicates()
                .noneMatch(id -> String.valueOf(id).contains("ffffffff"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"scenario-6.1", "scenario-6.12", "agents-tables", "agents-lists"})
    void readingFromACheckpointGivesTheSameHooksAndEvents(String name, @TempDir Path folder) {
        Capture capture = Capture.of(name).tracking(true);
        Recording recording = Capture.store(
                capture.batches(), JournalSettings.of(folder.resolve("rec")).withSegmentBytes(16_384));
        List<Batch> whole = read(recording, TimeRange.ALL);
        int fromCheckpoints = 0;
        for (int index = 0; index < capture.steps().size(); index += 3) {
            Capture.Step step = capture.steps().get(index);
            TimeRange range = new TimeRange(step.wallNs(), Long.MAX_VALUE);
            List<Batch> tail = read(recording, range);
            assertThat(state(tail, step.wallNs())).as(step.name()).isEqualTo(state(capture.batches(), step.wallNs()));
            assertThat(timeline(read(recording, Timeline.toRead(range, false)), range))
                    .as(step.name())
                    .isEqualTo(timeline(whole, range));
            fromCheckpoints += tail.stream().anyMatch(CapturedScenarioTest::isCheckpoint) ? 1 : 0;
        }
        assertThat(fromCheckpoints).isGreaterThan(capture.steps().size() / 6);
    }

    private static boolean isCheckpoint(Batch batch) {
        return batch instanceof Batch.Records records && records.checkpoint();
    }

    /** The second run of the agents' scenario must do without the first. */
    @ParameterizedTest
    @ValueSource(strings = {"scenario-6.1", "agents-tables", "agents-lists"})
    void whatPruningLeavesGivesTheSameHooksAndEvents(String name, @TempDir Path folder) throws IOException {
        Capture capture = Capture.of(name).tracking(true);
        Path directory = folder.resolve("rec");
        Recording recording =
                Capture.store(capture.batches(), JournalSettings.of(directory).withSegmentBytes(16_384));
        List<Batch> whole = read(recording, TimeRange.ALL);
        List<Path> segments;
        try (Stream<Path> listed = Files.list(directory.resolve("changes"))) {
            segments = listed.sorted().toList();
        }
        assertThat(segments).hasSizeGreaterThan(2);

        for (Path segment : segments.subList(0, segments.size() - 1)) {
            Files.createFile(Path.of(segment + ".pruned"));
            Command.of("rm", "-r", segment).run().ok();
            List<Batch> rest = read(recording, TimeRange.ALL);
            long fromNs = events(rest, TimeRange.ALL).stream()
                    .map(event -> event.detail() instanceof Detail.Missing missing ? missing.gap() : null)
                    .filter(Objects::nonNull)
                    // With a whole run gone, nothing is known until the next one starts.
                    .filter(dated -> dated.gap().reason() == Gap.Reason.PRUNED
                            || rest.stream().noneMatch(CapturedScenarioTest::isCheckpoint))
                    // A gap is dated by the clock of its start, which has drifted since.
                    .mapToLong(dated -> dated.to().wallNs() + 1_000_000)
                    .max()
                    .orElseThrow();
            TimeRange range = new TimeRange(fromNs, Long.MAX_VALUE);

            assertThat(state(rest, HooksAt.END)).as("%s", segment).isEqualTo(state(capture.batches(), HooksAt.END));
            assertThat(state(rest, fromNs)).as("%s", segment).isEqualTo(state(capture.batches(), fromNs));
            assertThat(timeline(rest, range)).as("%s", segment).isEqualTo(timeline(whole, range));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"scenario-6.1", "scenario-6.12", "agents-tables", "agents-lists"})
    void mutatedRecordsAndListsStillGiveWellFormedAnswers(String name) throws IOException {
        List<Batch> batches = Capture.of(name).batches();
        for (int seed = 0; seed < 15; seed++) {
            Random random = new Random(seed);
            List<Batch> mutated = new ArrayList<>();
            for (Batch batch : batches) {
                if (mutated.isEmpty() || random.nextInt(10) > 0) {
                    mutated.add(random.nextInt(5) == 0 ? mutate(batch, random) : batch);
                }
            }
            assertThat(Json.lines(timeline(mutated, TimeRange.ALL)))
                    .as("seed %d", seed)
                    .isNotEmpty();
            assertThat(Json.lines(state(mutated, HooksAt.END)))
                    .as("seed %d", seed)
                    .allSatisfy(row ->
                            assertThat((Long) row.getOrDefault("sites", 0L)).isNotNegative());
        }
    }

    /** That capture has readings from the moments in which sysfs still names the old state. */
    @Test
    void aLivepatchInTransitionIsHeadedTheRightWay() {
        List<String> states = new ArrayList<>();
        for (TimelineEvent event : events(Capture.of("scenario-6.12").batches(), TimeRange.ALL)) {
            if (event.detail() instanceof Detail.LivepatchChanged changed
                    && changed.patch().name().equals("kt_patch")) {
                states.add(changed.patch().state().label());
            }
        }
        assertThat(states).containsExactly("enabling", "enabled", "disabling", "disabled");
    }

    private static Batch mutate(Batch batch, Random random) throws IOException {
        if (batch instanceof Batch.Records records && records.bytes().getInt(0) != RecordType.SAMPLE) {
            byte[] bytes = records.bytes().array().clone();
            bytes[8 + random.nextInt(bytes.length - 32)] ^= (byte) (1 << random.nextInt(8));
            return Capture.batch(records.firstNs(), bytes);
        }
        if (batch instanceof Batch.Note note && note.fact() instanceof HookInventory lists) {
            HookInventory mutated = new HookInventory(
                    lists.read(),
                    lists.trigger(),
                    lists.revision(),
                    lists.repeat(),
                    mutate(lists.enabledFunctions(), random),
                    mutate(lists.kprobes(), random),
                    lists.kprobesEnabled(),
                    lists.ftraceEnabled(),
                    lists.ftraceFailed(),
                    random.nextBoolean() ? null : lists.livepatches(),
                    lists.bpfLinks(),
                    lists.tables(),
                    lists.holders(),
                    lists.otherPrograms());
            return new Batch.Note(note.stream(), note.timeNs(), false, mutated);
        }
        return batch;
    }

    private static @Nullable Blob mutate(@Nullable Blob text, Random random) throws IOException {
        if (text == null || text.size() == 0 || random.nextInt(4) == 0) {
            return null;
        }
        try (InputStream in = text.open()) {
            byte[] bytes = in.readAllBytes();
            String syntax = " \t\n()[]+->:0x9";
            for (int count = 0; count < 12; count++) {
                bytes[random.nextInt(bytes.length)] = (byte) syntax.charAt(random.nextInt(syntax.length()));
            }
            return Blob.of(bytes);
        }
    }
}
