package dev.ktrail.model.hooks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.HookTable;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.output.hooks.TrampolineTable;
import dev.ktrail.testing.Json;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The model on what real kernels wrote. */
class CapturedScenarioTest {
    @ParameterizedTest
    @ValueSource(strings = {"6.1", "6.12"})
    void eachStepHasTheHooksThatTheKernelListed(String kernel) {
        Capture capture = Capture.of(kernel);
        assertThat(capture.steps()).hasSizeGreaterThan(20);
        for (Capture.Step step : capture.steps()) {
            String state = state(capture.batches(), nanos(step));
            step.lists().assertEqualTo(Scenario.ofType(Json.lines(state), "hook"), step.name());
        }
    }

    @Test
    void everyPokeHasAKind() {
        EnumSet<PokeKind> kinds = EnumSet.noneOf(PokeKind.class);
        for (String kernel : List.of("6.1", "6.12")) {
            for (TimelineEvent event : events(Capture.of(kernel).batches(), TimeRange.ALL)) {
                if (event.detail() instanceof Detail.RawPoke raw) {
                    kinds.add(raw.poke().kind());
                }
            }
        }
        assertThat(kinds).isEqualTo(EnumSet.complementOf(EnumSet.of(PokeKind.UNCLASSIFIED, PokeKind.BPF_TAIL_CALL)));
    }

    @ParameterizedTest
    @ValueSource(strings = {"6.1", "6.12"})
    void theTimelineDoesNotDependOnMarks(String kernel) {
        List<Batch> batches = Capture.of(kernel).batches();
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
    @ValueSource(strings = {"6.1", "6.12"})
    void readingFromACheckpointGivesTheSameHooksAndEvents(String kernel, @TempDir Path folder) { Capture capture = Capture.of(kernel).tracking();
        Recording recording = Capture.store(
                capture.batches(), JournalSettings.of(folder.resolve("rec")).withSegmentBytes(16_384));
        int fromCheckpoints = 0;
        for (int index = 0; index < capture.steps().size(); index += 3) {
            Capture.Step step = capture.steps().get(index);
            TimeRange range = new TimeRange(nanos(step), Long.MAX_VALUE);
            List<Batch> tail = read(recording, range);
            assertThat(state(tail, nanos(step)))
                    .as(step.name())
                    .isEqualTo(state(capture.batches(), nanos(step)));
            assertThat(timeline(read(recording, Timeline.toRead(range, false)), range))
                    .as(step.name())
                    .isEqualTo(timeline(capture.batches(), range));
            fromCheckpoints +=
                    tail.stream().anyMatch(batch -> batch instanceof Batch.Records records && records.checkpoint())
                            ? 1
                            : 0;
        }
        assertThat(fromCheckpoints).isGreaterThan(capture.steps().size() / 6);
    }

    @ParameterizedTest
    @ValueSource(strings = {"6.1", "6.12"})
    void mutatedRecordsAndListsStillGiveWellFormedAnswers(String kernel) throws IOException {
        List<Batch> batches = Capture.of(kernel).batches();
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
        for (TimelineEvent event : events(Capture.of("6.12").batches(), TimeRange.ALL)) {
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
                    lists.bpfLinks(), lists.tables(), lists.holders(), lists.otherPrograms());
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

    private static long nanos(Capture.Step step) {
        return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.parse(step.time()));
    }

    /** A source lends its bytes, so they are copied. */
    private static List<Batch> read(Recording recording, TimeRange range) {
        List<Batch> batches = new ArrayList<>();
        Recording.Query query =
                new Recording.Query(EnumSet.of(RecordStream.CHANGES), range.sinceNs(), range.untilNs(), false);
        try (BatchSource source = recording.read(query)) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                batches.add(batch instanceof Batch.Records lent ? copy(lent) : batch);
            }
        }
        return batches;
    }

    private static Batch copy(Batch.Records lent) {
        ByteBuffer bytes =
                ByteBuffer.allocate(lent.bytes().limit()).order(lent.bytes().order());
        bytes.put(0, lent.bytes(), 0, bytes.limit());
        return new Batch.Records(
                lent.stream(), lent.cpu(), lent.firstNs(), lent.lastNs(), lent.count(), lent.checkpoint(), bytes);
    }

    private static String state(List<Batch> batches, long wallNs) {
        KernelModel model = new KernelModel(new Context());
 HooksAt hooks = new HooksAt(model, wallNs);
        Runs.decode(model.context(), model, batches);
        HookState state = hooks.answer().state();
        return new String(
                Out.render(out -> {
                    HookTable.json(out, state.hooks(), state);
                    TrampolineTable.print(out, OutputFormat.JSON, state.trampolines());
                }),
                UTF_8);
    }

    private static List<TimelineEvent> events(List<Batch> batches, TimeRange range) {
        List<TimelineEvent> events = new ArrayList<>();
        KernelModel model = new KernelModel(new Context());
 new Timeline(model, range, true, events::add);
 Runs.decode(model.context(), model, batches);
        return events;
    }

    private static String timeline(List<Batch> batches, TimeRange range) {
        List<TimelineEvent> events = events(batches, range);
        return new String(
                Out.render(out -> events.forEach(new TimelinePrinter(out, OutputFormat.JSON, false, true))), UTF_8);
    }
}
