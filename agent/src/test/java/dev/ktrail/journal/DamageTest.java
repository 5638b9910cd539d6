package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.BatchSource;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DamageTest {
    private static final int BATCH = 2;
    private static final ClockPair STEP = new ClockPair(5, 77);

    @TempDir
    Path temporary;

    private Path directory;

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFlipAnywhereCostsAtMostOneBatchAndNoContext(boolean killed) throws IOException {
        Feed feed = small(killed);
        Path file = queues("samples").getFirst();
        byte[] whole = Files.readAllBytes(file);
        int costly = 0;
        for (int at = 0; at < Math.min(whole.length, end(file) + 8); at++) {
            byte[] flipped = whole.clone();
            flipped[at] ^= (byte) (1 << (at % 8 ^ at / 8 % 8));
            Files.write(file, flipped);

            Heard heard = Heard.all(directory);

            assertContextAndChanges(heard, feed, "flip at " + at);
            assertThat(heard.samples).as("flip at %d", at).hasSizeGreaterThanOrEqualTo(feed.samples.size() - BATCH);
            heard.assertAccountsFor(SAMPLES, feed.samples);
            if (heard.samples.size() < feed.samples.size()) {
                assertThat(heard.damage).as("flip at %d", at).hasSize(1);
                costly++;
            }
        }
        Frames frames = Frames.of(Files.write(file, whole));
        assertThat(costly)
                .isEqualTo(frames.ofKind(Frame.RECORDS).stream()
                        .mapToInt(frames::length)
                        .sum());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aCutAnywhereIsReportedAndKeepsWhatPrecedesIt(boolean killed) throws IOException {
        Feed feed = small(killed);
        Path file = queues("samples").getFirst();
        Frames frames = Frames.of(file);
        byte[] whole = Files.readAllBytes(file);
        int end = end(file);
        for (int length = 0; length <= end; length += 4) {
            Files.write(file, Arrays.copyOf(whole, length));
            int kept = length;

            Heard heard = Heard.all(directory);

            assertContextAndChanges(heard, feed, "cut at " + length);
            assertThat(heard.damage).as("cut at %d", length).hasSize(1);
            long batches = frames.ofKind(Frame.RECORDS).stream()
                    .filter(start -> start + frames.length(start) <= kept)
                    .count();
            assertThat(heard.samples).isEqualTo(feed.samples.subList(0, (int) batches * BATCH));
            heard.assertAccountsFor(SAMPLES, feed.samples);
        }
    }

    @Test
    void aKilledTailIsNoDamageEvenInsideADocument() throws IOException {
        Feed feed = small(true);
        Path file = queues("samples").getFirst();
        Frames frames = Frames.of(file);
        int end = end(file);
        frames.bytes()
                .putInt(end, 0x80000000)
                .put(end + 4, frames.bytes(), frames.starts().getFirst(), 60);
        frames.save();

        assertWhole(feed);
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start();
        }
        assertWhole(feed);
        assertThat(file).hasSize(end + 4);
    }

    @Test
    void aFlipInAnIndexCostsNothing() throws IOException {
        Feed feed = small(false);
        Path index = Heard.files(directory.resolve("samples"), "index").getFirst();
        byte[] whole = Files.readAllBytes(index);
        for (int at = 0; at < whole.length; at += 3) {
            byte[] flipped = whole.clone();
            flipped[at] ^= 0x10;
            Files.write(index, flipped);
            assertWhole(feed);
        }
    }

    @Test
    void aMissingOrEmptyFileCostsOnlyItsSegment() throws IOException {
        Feed feed = rolled();
        List<Path> queues = queues("samples");
        for (Path file : List.of(queues.getFirst(), queues.get(2), queues.getLast())) {
            int held = Frames.of(file).ofKind(Frame.RECORDS).size() * 500;
            Path aside = temporary.resolve("aside");
            Files.move(file, aside);
            assertLost(feed, held, "the file is missing");
            Files.createFile(file);
            assertLost(feed, held, "the file is empty");
            Files.delete(file);
            Files.move(aside, file);
            Files.move(file.getParent(), aside);
            assertLost(feed, held, "the segment is missing");
            Files.move(aside, file.getParent());
        }
        assertWhole(feed);
    }

    @Test
    void aMissingStreamIsDamage() throws IOException {
        Feed feed = small(false);
        Files.move(directory.resolve("changes"), temporary.resolve("aside"));

        Heard heard = Heard.all(directory);

        assertThat(heard.samples).isEqualTo(feed.samples);
        assertThat(heard.facts(ClockPair.class)).containsExactly(STEP);
        assertThat(heard.damage).hasSize(1);
        heard.assertAccountsFor(CHANGES, feed.pokes);
    }

    @Test
    void theNextCheckpointMakesUpForALostSegmentWithoutRepeatingWhatWasRead() throws IOException {
        directory = temporary.resolve("rec");
        Feed feed;
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(16 << 10))) {
            feed = new Feed(writer).start().rounds(300, 1, MS);
        }
        Files.delete(queues("changes").get(1));

        Heard heard = Heard.all(directory);

        assertThat(heard.repeatedPokes).isNotEmpty().doesNotContainAnyElementsOf(heard.pokes);
        assertThat(heard.repeatedPokes.size() + heard.pokes.size()).isEqualTo(feed.pokes.size());
    }

    @Test
    void aZeroedPageIsNotTakenForTheEnd() throws IOException {
        Feed feed = rolled();
        Frames frames = Frames.of(queues("samples").getFirst());
        frames.bytes().put(frames.ofKind(Frame.RECORDS).get(1) - 4, new byte[4096]);
        frames.save();
        Files.delete(frames.file().resolveSibling("index"));

        assertLost(feed, 500, "unreadable bytes");
    }

    @Test
    void aDamagedOrMissingBlobIsReportedAndALaterRunMendsIt() throws IOException {
        Feed feed = small(false);
        Path blob = Heard.files(directory.resolve("blobs"), "").getFirst();
        byte[] whole = Files.readAllBytes(blob);
        for (int at : new int[] {0, 4, 8, 16, 20, 24, whole.length - 1}) {
            byte[] flipped = whole.clone();
            flipped[at] ^= 1;
            Files.write(blob, flipped);
            Heard heard = Heard.all(directory);
            assertThat(heard.damage)
                    .extracting(BatchSource.Damage::file)
                    .containsExactly("blobs/" + blob.getFileName());
            assertThat(heard.samples).isEqualTo(feed.samples);
        }
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start().note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 100)));
        }
        assertWhole(feed);
        Files.delete(blob);
        assertThat(Heard.all(directory).damage.getFirst().problem()).startsWith("the file is missing");
    }

    @Test
    void aRestartLeavesDamageToBeReported() throws IOException {
        small(true);
        Path file = queues("samples").getFirst();
        Files.write(file, Arrays.copyOf(Files.readAllBytes(file), end(file) - 70));
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start();
        }

        assertThat(Heard.all(directory).damage).hasSize(1);
    }

    @Test
    void skipsUnknownKindsAndFacts() throws IOException {
        Feed feed = small(false);
        Frames frames = Frames.of(queues("changes").getFirst());
        int fact = frames.ofKind(Frame.FACTS).getLast();
        int name = new String(Files.readAllBytes(frames.file()), ISO_8859_1).indexOf("run_ended");
        frames.forge(fact, name - fact, 'x')
                .forge(frames.ofKind(Frame.RECORDS).getLast(), Frames.KIND, 99)
                .save();

        Heard heard = Heard.all(directory);

        assertThat(heard.damage).isEmpty();
        assertThat(heard.facts(RunEnded.class)).isEmpty();
        assertThat(heard.pokes).isEqualTo(feed.pokes.subList(0, feed.pokes.size() - 1));
    }

    @Test
    void refusesANewerFormatByName() throws IOException {
        small(false);
        Frames frames = Frames.of(queues("changes").getFirst());
        frames.forge(frames.starts().get(2), Frames.VERSION, 7).save();
        assertThatThrownBy(() -> Heard.all(directory))
                .isInstanceOf(KtrailException.class)
                .hasMessageContaining("format version 7");

        Files.move(directory.resolve("ktrail-format-1"), directory.resolve("ktrail-format-2"));
        assertThatThrownBy(() -> Journal.open(directory)).hasMessageContainingAll("format version 2", "newer ktrail");
        assertThatThrownBy(() -> JournalWriter.overwrite(Feed.settings(directory)))
                .hasMessageContaining("format version 2");
    }

    private Feed small(boolean killed) {
        Path live = temporary.resolve("live");
        directory = killed ? temporary.resolve("copy") : live;
        try (JournalWriter writer = JournalWriter.open(Feed.settings(live))) {
            Feed feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT).note(CHANGES, STEP);
            feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 100))).rounds(3, BATCH, MS);
            if (killed) {
                // What is on disk while the writer lives is what a kill leaves. Less of the sparse tail reads sooner.
                Command.shell("cp -r \"$1\" \"$2\"; truncate -s 8K \"$2\"/*/*/*.cq4", live, directory)
                        .run()
                        .ok();
            }
            return feed.note(CHANGES, new RunEnded("done"));
        }
    }

    private Feed rolled() {
        directory = temporary.resolve("rec");
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(32 << 10))) {
            return new Feed(writer).start().note(SAMPLES, Feed.EVENT).rounds(33, 500, MS);
        }
    }

    private List<Path> queues(String stream) {
        return Heard.files(directory.resolve(stream), ".cq4");
    }

    /** Where the last frame's padding ends. */
    private static int end(Path file) throws IOException {
        Frames frames = Frames.of(file);
        int last = frames.starts().getLast();
        return (last + frames.length(last) + 3) & ~3;
    }

    private void assertWhole(Feed feed) {
        Heard heard = Heard.all(directory);
        assertThat(heard.damage).isEmpty();
        assertThat(heard.facts(Gap.class)).isEmpty();
        assertThat(heard.samples).isEqualTo(feed.samples);
    }

    private void assertLost(Feed feed, int samples, String problem) {
        Heard heard = Heard.all(directory);
        assertThat(heard.damage).hasSize(1);
        assertThat(heard.damage.getFirst().problem()).startsWith(problem);
        assertThat(heard.samples).hasSize(feed.samples.size() - samples);
        assertThat(heard.pokes).isEqualTo(feed.pokes);
        assertThat(heard.facts(EventDefinition.class)).contains(Feed.EVENT);
        heard.assertAccountsFor(SAMPLES, feed.samples);
    }

    private static void assertContextAndChanges(Heard heard, Feed feed, String what) {
        assertThat(heard.runs).as(what).extracting(RunStarted::bootId).containsExactly("boot-a");
        assertThat(heard.facts(EventDefinition.class)).as(what).containsExactly(Feed.EVENT);
        assertThat(heard.facts(ClockPair.class)).as(what).containsOnly(STEP);
        assertThat(heard.pokes).as(what).isEqualTo(feed.pokes);
    }
}
