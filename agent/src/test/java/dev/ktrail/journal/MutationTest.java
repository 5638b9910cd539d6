package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.journal.frame.NewerFormatException;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Files that no writer makes: the reader ends, throws nothing unplanned, and allocates within its limits. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Tag("slow")
class MutationTest {
    private static final int[] EDGES = {0, 1, 2, 0x7f, 0x80, 0xff};

    @TempDir
    Path directory;

    private Feed feed;

    @BeforeEach
    void record() {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(8 << 10))) {
            feed = new Feed(writer)
                    .start()
                    .note(SAMPLES, Feed.EVENT)
                    .note(CHANGES, new ClockPair(1, Runs.BOOT_WALL_NS));
            feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 100))).rounds(10, 100, MS);
        }
    }

    @Test
    void survivesForgedFramesWhoseChecksumsHold() throws IOException {
        List<Path> files = new ArrayList<>(Heard.files(directory, ".cq4"));
        files.addAll(Heard.files(directory, "index"));
        int damaged = 0;
        for (int seed = 0; seed < 700; seed++) {
            Random random = new Random(seed * 7919L);
            Path file = files.get(random.nextInt(files.size()));
            byte[] whole = Files.readAllBytes(file);
            Frames frames = Frames.of(file);
            for (int edits = 1 + random.nextInt(4); edits > 0; edits--) {
                int start = frames.starts().get(random.nextInt(frames.starts().size()));
                int offset =
                        random.nextInt(Frames.VERSION, random.nextBoolean() ? Frames.PAYLOAD : frames.length(start));
                frames.forge(
                        start, offset, random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextInt());
            }
            frames.save();
            damaged += read(seed % 3 == 0 ? Runs.BOOT_WALL_NS + feed.nowNs() : Long.MIN_VALUE, "seed " + seed);
            Files.write(file, whole);
        }
        assertThat(damaged).isGreaterThan(100);
    }

    @Test
    void givesUpOnAFileOfFalseMagics() throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(8 << 20).order(ByteOrder.LITTLE_ENDIAN);
        while (bytes.remaining() >= 12) {
            bytes.putInt(0x4252544b).putInt(0).putInt(1_900_000);
        }
        Files.write(Heard.files(directory.resolve("tasks"), ".cq4").getFirst(), bytes.array());

        assertThat(read(Long.MIN_VALUE, "false magics")).isOne();
    }

    @Test
    void neitherAHugeSparseFileNorAFifoHoldsItUp() throws IOException {
        Path file = Heard.files(directory.resolve("tasks"), ".cq4").getFirst();
        Files.delete(file);
        try (RandomAccessFile sparse = new RandomAccessFile(file.toFile(), "rw")) {
            sparse.setLength(1L << 40);
        }
        assertThat(read(Long.MIN_VALUE, "sparse")).isOne();

        Files.delete(file);
        Command.of("mkfifo", file).run().ok();
        assertThat(read(Long.MIN_VALUE, "fifo")).isOne();
    }

    @Test
    void readingLoadsNoClassOfChronicle() {
        String loaded = Command.of(ChildJvm.of(Reader.class, "-verbose:class"), directory)
                .run()
                .ok()
                .stdout();

        assertThat(loaded).contains("FrameWalker", "samples: 1000").doesNotContain("net.openhft", "dev.ktrail.linux");
    }

    /** Returns 1 if damage was reported. */
    private int read(long sinceWallNs, String what) {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();
        Recording recording = Journal.open(directory);
        try (BatchSource source = recording.read(
                new Recording.Query(EnumSet.allOf(RecordStream.class), sinceWallNs, Long.MAX_VALUE, false))) {
            int batches = 0;
            while (source.next() != null) {
                batches++;
            }
            assertThat(batches).as(what).isBetween(1, 100);
            assertThat(threads.getCurrentThreadAllocatedBytes() - before)
                    .as(what)
                    .isLessThan(96 << 20);
            return source.damage().isEmpty() ? 0 : 1;
        } catch (NewerFormatException refusal) {
            return 0;
        }
    }

    static final class Reader {
        private Reader() {}

        public static void main(String[] args) {
            System.out.println("samples: " + Heard.all(Path.of(args[0])).samples.size());
        }
    }
}
