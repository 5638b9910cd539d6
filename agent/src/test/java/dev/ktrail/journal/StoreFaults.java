package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Faults that take a file system of their own. {@link StoreFaultTest} runs this in a private mount namespace. */
final class StoreFaults {
    private final Path disk;
    private final Path directory;
    private final List<String> warnings = new ArrayList<>();
    private final JournalWriter writer;
    private final Feed feed;

    private StoreFaults(Path disk) {
        this.disk = disk;
        this.directory = disk.resolve("rec");
        shell("mount -t tmpfs -o size=4m none \"$1\"");
        writer = JournalWriter.open(
                Feed.settings(directory).withSegmentBytes(256 << 10).withWarnings(warnings::add));
        feed = new Feed(writer);
    }

    public static void main(String[] args) {
        StoreFaults faults = new StoreFaults(Path.of(args[0]));
        switch (args[1]) {
            case "filled by us" -> faults.filledByUs();
            case "filled by another" -> faults.filledByAnother();
            case "full from the start" -> faults.fullFromTheStart();
            case "read-only" -> faults.readOnly();
            default -> throw new IllegalArgumentException(args[1]);
        }
    }

    private void filledByUs() {
        feed.start().rounds(400, 2000, 100 * MS);
        assertDown("nearly full");
        assertThat(writer.dropped(CHANGES)).isZero();
        assertThat(Heard.all(directory).facts(Gap.class))
                .singleElement()
                .extracting(Gap::toNs)
                .isNull();

        shell("mount -o remount,size=16m \"$1\"");

        assertThat(recover().pokes).isEqualTo(feed.pokes);
    }

    /** At every point of a block in turn, and with the least room coming back first. */
    private void filledByAnother() {
        feed.start();
        for (int freedKib = 0; freedKib < 160; freedKib += 12) {
            feed.rounds(3 + freedKib / 12, 300, 100 * MS);
            shell("cat /dev/zero > \"$1/hog\" || true");
            feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(freedKib, 50_000)))
                    .rounds(20, 10, 100 * MS);
            assertDown("No space left on device");
            shell("truncate -s -" + freedKib + "K \"$1/hog\"");
            feed.rounds(60, 10, 100 * MS);
            shell("rm \"$1/hog\"");
            feed.pass(2 * SECOND).pass(MS);
            assertThat(writer.storeUp()).isTrue();
        }
        assertThat(recover().facts(KernelSymbolTable.class).stream().distinct()).hasSize(14);
    }

    private void fullFromTheStart() {
        shell("cat /dev/zero > \"$1/hog\" || true");
        feed.start().note(SAMPLES, Feed.EVENT).rounds(30, 10, 100 * MS);
        assertDown("No space left on device");

        shell("rm \"$1/hog\"");

        assertThat(recover().facts(EventDefinition.class)).containsExactly(Feed.EVENT);
    }

    private void readOnly() {
        feed.start().rounds(10, 10, 100 * MS);
        shell("mount --bind \"$1\" \"$1\"; mount -o remount,bind,ro \"$1\"");
        Gap lost = new Gap(Gap.Reason.RING_FULL, SAMPLES, 0, null, 3L, 1L, 2L);
        feed.note(SAMPLES, lost).note(SAMPLES, Feed.EVENT).rounds(30, 10, 100 * MS);
        assertDown("Read-only file system");
        assertThat(writer.dropped(SAMPLES)).isEqualTo(300);

        shell("umount \"$1\"");

        Heard heard = recover();
        assertThat(heard.facts(EventDefinition.class)).containsExactly(Feed.EVENT);
        assertThat(heard.gaps(Gap.Reason.RING_FULL, SAMPLES)).containsExactly(lost);
        assertThat(heard.pokes.size() + heard.repeatedPokes.size()).isEqualTo(feed.pokes.size());
        assertThat(warnings).hasSize(2);
    }

    private void assertDown(String warning) {
        assertThat(writer.storeUp()).isFalse();
        assertThat(warnings).anyMatch(line -> line.contains(warning));
        assertThat(Heard.all(directory).damage).isEmpty();
    }

    /** Checks that storing resumes, and that stored and dropped records add up. */
    private Heard recover() {
        feed.pass(2 * SECOND).rounds(5, 10, 100 * MS);
        assertThat(writer.storeUp()).isTrue();
        assertThat(warnings.getLast()).contains("again");
        writer.close();
        Heard heard = Heard.all(directory);
        assertThat(heard.damage).isEmpty();
        assertThat(writer.dropped(SAMPLES)).isPositive();
        assertAddsUp(heard, SAMPLES, feed.samples, heard.samples);
        assertAddsUp(heard, CHANGES, feed.pokes, heard.pokes);
        return heard;
    }

    private void assertAddsUp(Heard heard, RecordStream stream, List<Long> given, List<Long> stored) {
        heard.assertAccountsFor(stream, given);
        assertThat(stored).endsWith(given.getLast());
        assertThat(heard.gaps(Gap.Reason.STORE_FAILED, stream).stream()
                        .mapToLong(Gap::count)
                        .sum())
                .isEqualTo(writer.dropped(stream))
                .isEqualTo(given.size() - stored.size());
    }

    private void shell(String script) {
        Command.shell(script, disk).run().ok();
    }
}
