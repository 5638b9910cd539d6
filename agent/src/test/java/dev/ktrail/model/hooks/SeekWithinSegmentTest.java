package dev.ktrail.model.hooks;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.model.hooks.Replays.read;
import static dev.ktrail.model.hooks.Replays.state;
import static dev.ktrail.model.hooks.Replays.timeline;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.model.timeline.Timeline;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A reader that winds forward to a state in the middle of a segment answers as one that read everything. */
@Tag("slow")
class SeekWithinSegmentTest {
    /** With the smaller size, the winding starts from a checkpoint. */
    @ParameterizedTest
    @CsvSource({"scenario-6.1, 16777216", "scenario-6.12, 131072", "agents-tables, 16777216", "agents-lists, 131072"})
    void hooksAndEventsAreTheSame(String name, long segmentBytes, @TempDir Path folder) {
        Capture capture = Capture.of(name).tracking(true);
        Recording recording = Capture.store(
                capture.batches(), JournalSettings.of(folder.resolve("rec")).withSegmentBytes(segmentBytes));
        List<Batch> whole = read(recording, TimeRange.ALL);
        for (Capture.Step step : capture.steps()) {
            TimeRange range = new TimeRange(step.wallNs(), Long.MAX_VALUE);
            assertThat(state(read(recording, range), step.wallNs()))
                    .as(step.name())
                    .isEqualTo(state(whole, step.wallNs()));
            assertThat(timeline(read(recording, Timeline.toRead(range, false)), range))
                    .as(step.name())
                    .isEqualTo(timeline(whole, range));
        }
    }

    @Test
    void mostReadingsAreSkipped(@TempDir Path folder) {
        Capture capture = Capture.of("agents-tables");
        Recording recording = Capture.store(capture.batches(), JournalSettings.of(folder.resolve("rec")));
        long wallNs = capture.step("peak").wallNs();

        assertThat(readings(read(recording, new TimeRange(wallNs, wallNs))))
                .isLessThan(readings(read(recording, new TimeRange(Long.MIN_VALUE, wallNs))) / 2);
    }

    @Test
    void theStateOfAModelThatMissedRecordsIsNotTaken(@TempDir Path folder) {
        Capture capture = Capture.of("agents-tables");
        Recording recording = Capture.store(
                capture.batches(),
                JournalSettings.of(folder.resolve("rec")),
                batch -> batch instanceof Batch.Records ? gap(Gap.Reason.HANDOFF_FULL, batch) : batch);

        assertSameAtPeak(capture, recording);
    }

    @Test
    void aDamagedStateIsNotTaken(@TempDir Path folder) throws IOException {
        Capture capture = Capture.of("agents-tables");
        Recording recording = Capture.store(capture.batches(), JournalSettings.of(folder.resolve("rec")));
        List<ModelState> states = facts(read(recording, TimeRange.ALL), ModelState.class);
        assertThat(states).isNotEmpty();
        for (ModelState state : states) {
            Files.write(folder.resolve("rec/blobs").resolve(state.state().name()), new byte[100]);
        }

        assertSameAtPeak(capture, recording);
    }

    @Test
    void noGapIsSkipped(@TempDir Path folder) {
        Capture capture = Capture.of("agents-tables");
        List<Batch> batches = new ArrayList<>(capture.batches());
        for (int index : List.of(batches.size() / 6, batches.size() / 8)) {
            batches.add(index, gap(Gap.Reason.RING_FULL, batches.get(index)));
        }
        Recording recording = Capture.store(batches, JournalSettings.of(folder.resolve("rec")));
        TimeRange peak = new TimeRange(capture.step("peak").wallNs(), Long.MAX_VALUE);

        assertThat(facts(read(recording, peak), Gap.class)).containsAll(facts(batches, Gap.class));
    }

    private static void assertSameAtPeak(Capture capture, Recording recording) {
        long wallNs = capture.step("peak").wallNs();
        assertThat(state(read(recording, new TimeRange(wallNs, Long.MAX_VALUE)), wallNs))
                .isEqualTo(state(capture.batches(), wallNs));
    }

    private static Batch gap(Gap.Reason reason, Batch at) {
        long timeNs = Capture.timeNs(at);
        return new Batch.Note(CHANGES, timeNs, false, new Gap(reason, CHANGES, null, null, 1L, timeNs, timeNs));
    }

    private static <T extends Fact> List<T> facts(List<Batch> batches, Class<T> type) {
        return batches.stream()
                .flatMap(batch -> batch instanceof Batch.Note note ? Stream.of(note.fact()) : Stream.empty())
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    private static int readings(List<Batch> batches) {
        return facts(batches, HookInventory.class).size();
    }
}
