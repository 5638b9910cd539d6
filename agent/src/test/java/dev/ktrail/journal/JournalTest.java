package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import net.openhft.chronicle.queue.ChronicleQueue;
import net.openhft.chronicle.queue.ExcerptTailer;
import net.openhft.chronicle.wire.DocumentContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class JournalTest {
    @TempDir
    Path directory;

    @Test
    void givesBackWhatWasWrittenAcrossRolls() throws IOException {
        Blob symbols = Feed.randomBlob(1, 200_000);
        Feed feed;
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(64 << 10))) {
            feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT).note(CHANGES, new KernelSymbolTable(symbols));
            feed.rounds(400, 100, 100 * MS);
            assertThat(writer.storeUp()).isTrue();
        }

        Heard heard = Heard.all(directory);

        assertThat(Heard.files(directory.resolve("samples"), ".cq4")).hasSizeGreaterThan(3);
        assertThat(Heard.files(directory.resolve("changes"), ".cq4")).hasSizeGreaterThan(1);
        assertThat(heard.damage).isEmpty();
        assertThat(heard.samples).isEqualTo(feed.samples);
        assertThat(heard.pokes).isEqualTo(feed.pokes);
        assertThat(heard.repeatedPokes).isEmpty();
        assertThat(heard.notes).hasSize(2).noneMatch(note -> note.checkpoint());
        assertThat(heard.facts(EventDefinition.class)).containsExactly(Feed.EVENT);
        assertThat(heard.facts(KernelSymbolTable.class)
                        .getFirst()
                        .kallsyms()
                        .open()
                        .readAllBytes())
                .isEqualTo(symbols.open().readAllBytes());
        assertThat(Heard.files(directory.resolve("blobs"), "")).hasSize(1);
        assertThat(heard.marks).hasSize(400).endsWith(feed.nowNs());
        assertThat(Journal.open(directory).span())
                .isEqualTo(new Recording.Span(Runs.BOOT_WALL_NS + SECOND, Runs.BOOT_WALL_NS + feed.nowNs()));
    }

    @Test
    void aStockTailerReadsTheSameDocumentsLiveAndSealed() throws IOException {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            // Past the first mapped block, and with frames of nearly the largest size.
            new Feed(writer).start().rounds(50, 3, MS).rounds(55, 21_000, MS);
            assertSameDocuments(
                    Heard.files(directory.resolve("samples"), ".cq4").getFirst(), 212);
        }
        assertSameDocuments(Heard.files(directory.resolve("samples"), ".cq4").getFirst(), 214);
    }

    @Test
    void aStockTailerFollowsAGrowingQueueAndSeeksInIt() {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            Feed feed = new Feed(writer).start();
            Path file = Heard.files(directory.resolve("samples"), ".cq4").getFirst();
            try (ChronicleQueue queue = ChronicleQueue.singleBuilder(file.getParent())
                            .readOnly(true)
                            .build();
                    ExcerptTailer tailer = queue.createTailer()) {
                assertThat(skipAll(tailer)).isEqualTo(2);
                for (int round = 0; round < 200; round++) {
                    feed.rounds(1, 1 + 60 * round, MS);
                    assertThat(skipAll(tailer)).isEqualTo(2);
                }
                assertThat(tailer.toStart().toEnd().index()).isEqualTo(402);
                assertThat(tailer.moveToIndex(300)).isTrue();
                assertThat(skipAll(tailer)).isEqualTo(102);
            }
        }
    }

    @Test
    void neitherWriterNorReaderMapsAFileOfTheStore() throws IOException {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer)
                    .start()
                    .note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 200_000)))
                    .rounds(5, 10, MS);
            Heard heard = Heard.all(directory);

            assertThat(Files.readAllLines(Path.of("/proc/self/maps")))
                    .noneMatch(line -> line.contains(directory.toString()));
            assertThat(heard.facts(KernelSymbolTable.class)).hasSize(1);
        }
    }

    @Test
    void theQueuesInMemoryStaySmallAndGoWithTheWriter() throws IOException {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start().rounds(300, 5000, MS);

            assertThat(writer.bytes()).isGreaterThan(10 << 20);
            assertThat(memoryFiles()).isNotEmpty().allMatch(line -> Long.parseLong(line) * 512 < 256 << 10);
        }
        assertThat(memoryFiles()).isEmpty();
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain("memfd:ktrail-queue");
    }

    @Test
    void readsALiveRecordingUpToItsTail() {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            Feed feed = new Feed(writer).start().rounds(5, 10, MS).samples(3);

            Heard heard = Heard.all(directory);

            assertThat(heard.samples).isEqualTo(feed.samples);
            assertThat(heard.damage).isEmpty();
            assertThat(heard.facts(Gap.class)).isEmpty();
        }
    }

    @Test
    void continuesAcrossARebootWhoseClockIsBehind() {
        List<Long> given = new ArrayList<>();
        for (int boot = 0; boot < 3; boot++) {
            try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
                long wallNs = Runs.BOOT_WALL_NS - boot * 3600L * SECOND;
                given.addAll(new Feed(writer)
                        .start("boot" + boot, (9 - boot) * SECOND, wallNs)
                        .rounds(2, 2, MS)
                        .samples);
            }
        }

        Heard heard = Heard.all(directory);

        assertThat(heard.runs).extracting(RunStarted::bootId).containsExactly("boot0", "boot1", "boot2");
        assertThat(heard.samples).isEqualTo(given);
        assertThat(heard.damage).isEmpty();
    }

    @Test
    void givesOnlyTheStreamsAskedFor() {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start().rounds(3, 5, MS);
        }

        Heard heard =
                Heard.of(directory, new Recording.Query(EnumSet.of(CHANGES), Long.MIN_VALUE, Long.MAX_VALUE, false));

        assertThat(heard.pokes).hasSize(3);
        assertThat(heard.samples).isEmpty();
    }

    @Test
    void anIdleHourTakesLittleSpaceYetShowsWhenItEnded() {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            Feed feed = new Feed(writer).start().poke();
            long pokedNs = feed.nowNs();
            long before = writer.bytes();
            for (int i = 0; i < 36_000; i++) {
                feed.pass(100 * MS);
            }

            assertThat(24 * (writer.bytes() - before)).isLessThan(10 << 20);
            List<Long> marks = Heard.all(directory).marks;
            assertThat(marks.getLast()).isGreaterThanOrEqualTo(feed.nowNs() - 2 * SECOND);
            assertThat(marks.stream().filter(mark -> mark < pokedNs + 3 * SECOND))
                    .hasSizeGreaterThanOrEqualTo(6);
        }
    }

    @Test
    void rebuildsLostIndexes() throws IOException {
        Feed feed;
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(32 << 10))) {
            feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT).rounds(10, 1000, SECOND);
        }
        Recording.Span span = Journal.open(directory).span();
        List<Path> indexes = Heard.files(directory, "index");
        List<byte[]> before = new ArrayList<>();
        for (Path index : indexes) {
            before.add(Files.readAllBytes(index));
            Files.delete(index);
        }

        Heard heard = Heard.all(directory);
        assertThat(heard.samples).isEqualTo(feed.samples);
        assertThat(heard.damage).isEmpty();
        assertThat(Journal.open(directory).span()).isEqualTo(span);

        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory))) {
            new Feed(writer).start();
        }
        for (int i = 0; i < indexes.size(); i++) {
            assertThat(indexes.get(i)).hasBinaryContent(before.get(i));
        }
    }

    /** The 512-byte blocks of each queue in memory. */
    private static List<String> memoryFiles() {
        String script = "find /proc/$1/fd -ignore_readdir_race -lname '*ktrail-queue*' -exec stat -Lc %b {} +";
        return Command.shell(script, ProcessHandle.current().pid()).run().ok().lines();
    }

    private static int skipAll(ExcerptTailer tailer) {
        int documents = 0;
        while (tailer.readBytes(bytes -> bytes.readSkip(bytes.readRemaining()))) {
            documents++;
        }
        return documents;
    }

    private static void assertSameDocuments(Path file, int documents) throws IOException {
        int seen = 0;
        try (ChronicleQueue queue = ChronicleQueue.singleBuilder(file.getParent())
                        .readOnly(true)
                        .build();
                ExcerptTailer tailer = queue.createTailer();
                FrameWalker walker = new FrameWalker(file, 0)) {
            for (Frame frame = walker.next(true); frame != null; frame = walker.next(true), seen++) {
                try (DocumentContext document = tailer.readingDocument()) {
                    assertThat(document.isPresent()).isTrue();
                    byte[] bytes = new byte[(int) document.wire().bytes().readRemaining()];
                    document.wire().bytes().read(bytes);
                    assertThat(new String(bytes, 0, 4, US_ASCII)).isEqualTo("KTRB");
                    assertThat(ByteBuffer.wrap(bytes)).isEqualTo(frame.bytes());
                }
            }
            try (DocumentContext document = tailer.readingDocument()) {
                assertThat(document.isPresent()).isFalse();
            }
        }
        assertThat(seen).isEqualTo(documents);
    }
}
