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
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** What others do to an open store. {@link StoreFaultTest} runs this in a private mount namespace. */
final class Tampering {
    private static final String QUEUE = "$(ls rec/samples/*/*.cq4 | tail -1)";
    private static final String INDEX = "$(ls rec/samples/*/index | tail -1)";
    private static final Gap RING_FULL = new Gap(Gap.Reason.RING_FULL, SAMPLES, 0, null, 3L, 1L, 2L);

    private final Path disk;
    private final Path directory;
    private final List<String> warnings = new ArrayList<>();
    private final JournalWriter writer;
    private final Feed feed;

    /** Leaves a sealed segment of samples, and an open one with a gap and five rounds of ten. */
    private Tampering(Path disk) {
        this.disk = disk;
        this.directory = disk.resolve("rec");
        Command.shell("mount -t tmpfs -o size=4m none \"$1\"", disk).run().ok();
        writer = JournalWriter.open(
                Feed.settings(directory).withSegmentBytes(64 << 10).withWarnings(warnings::add));
        feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT);
        feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 1000))).pass(MS);
        feed.samples(10_000).pass(MS).note(SAMPLES, RING_FULL).rounds(5, 10, MS);
    }

    public static void main(String[] args) {
        Path disk = Path.of(args[0]);
        List<String> failures = new ArrayList<>();
        List<Consumer<Tampering>> cases = List.of(
                store -> store.costs(50, "truncate -s 0 " + QUEUE),
                store -> store.costs(50, "truncate -s 0 " + QUEUE + " " + INDEX),
                store -> store.costs(50, "f=" + QUEUE + "; n=$(stat -c %s $f); truncate -s 0 $f; truncate -s $n $f"),
                store -> store.costs(50, "rm " + QUEUE),
                store -> store.costs(10_050, "truncate -s 0 rec/*/*/*"),
                store -> store.costs(10_050, "rm -r rec/samples"),
                store -> store.costs(10_050, "rm -r rec"),
                store -> store.costs(0, "truncate -s 56G " + QUEUE),
                store -> store.costs(0, "echo more >> " + QUEUE),
                store -> store.costs(0, "truncate -s 0 " + INDEX),
                store -> store.costs(0, "echo more >> " + INDEX),
                store -> store.costs(0, "rm " + INDEX),
                store -> store.costs(0, "mv rec away; cp -a away rec"),
                store -> store.costs(0, "rm rec/ktrail-format-1"),
                store -> store.costs(0, "rm -r rec/blobs"),
                store -> store.costs(0, "rm rec/blobs/*"),
                store -> store.costs(0, "truncate -s 10 rec/blobs/*"),
                Tampering::anOlderCopyIsWrittenOverTheQueue,
                Tampering::comesBackAfterTheFailure,
                store -> store.isHitAgain("truncate -s 0 " + QUEUE),
                store -> store.isHitAgain("rm -r rec"),
                Tampering::isCutJustBeforeTheEnd);
        for (int i = 0; i < cases.size(); i++) {
            try {
                cases.get(i).accept(new Tampering(disk));
            } catch (AssertionError e) {
                failures.add(
                        "case " + i + ": " + e.getMessage().lines().limit(8).collect(Collectors.joining(" ")));
            }
        }
        assertThat(failures).isEmpty();
    }

    private void costs(long samples, String script) {
        tamper(script);
        assertThat(end().samples).as(script).hasSize(feed.samples.size() - (int) samples);
    }

    private void anOlderCopyIsWrittenOverTheQueue() {
        shell("cp " + QUEUE + " copy");
        long copiedNs = feed.nowNs();
        feed.rounds(2, 10, MS);
        tamper("cat copy > " + QUEUE);

        assertThat(end().gaps(Gap.Reason.STORE_FAILED, SAMPLES))
                .singleElement()
                .extracting(Gap::fromNs, Gap::count)
                .containsExactly(copiedNs, 20L);
    }

    private void comesBackAfterTheFailure() {
        shell("mv rec away");
        feed.rounds(1, 10, MS);
        assertThat(writer.storeUp()).isFalse();
        shell("cp -a away rec");

        assertThat(end().samples).hasSize(10_050);
    }

    /** The second time takes the gap of the first along. */
    private void isHitAgain(String script) {
        for (int i = 0; i < 3; i++) {
            tamper(script);
            feed.rounds(2, 10, MS);
        }
        end();
    }

    private void isCutJustBeforeTheEnd() {
        shell("truncate -s 0 " + QUEUE);

        assertThat(end().samples).hasSize(10_000);
    }

    private void tamper(String script) {
        warnings.clear();
        shell(script);
        feed.pass(SECOND);
        assertThat(writer.storeUp()).as("up after " + script).isFalse();
        assertThat(warnings).singleElement().asString().contains("cannot store");
        feed.pass(2 * SECOND).rounds(2, 10, MS);
        assertThat(writer.storeUp()).as("up again after " + script).isTrue();
    }

    /** Checks that the recording is whole, and that stored and lost records add up. */
    private Heard end() {
        writer.close();
        Heard heard = Heard.all(directory);
        assertThat(heard.damage).isEmpty();
        assertThat(writer.bytes()).isLessThan(1 << 20);
        assertThat(heard.facts(EventDefinition.class)).contains(Feed.EVENT);
        assertThat(heard.facts(KernelSymbolTable.class))
                .isNotEmpty()
                .allMatch(table -> table.kallsyms().size() == 1000);
        assertThat(heard.notes).anyMatch(note -> note.fact().equals(RING_FULL) && !note.checkpoint());
        assertAddsUp(heard, SAMPLES, feed.samples, heard.samples);
        assertAddsUp(heard, CHANGES, feed.pokes, heard.pokes);
        return heard;
    }

    private void assertAddsUp(Heard heard, RecordStream stream, List<Long> given, List<Long> stored) {
        heard.assertAccountsFor(stream, given);
        List<Gap> gaps = heard.gaps(Gap.Reason.STORE_FAILED, stream);
        assertThat(gaps).isNotEmpty().extracting(Gap::identity).doesNotHaveDuplicates();
        assertThat(gaps.stream().mapToLong(Gap::count).sum())
                .isEqualTo(writer.dropped(stream))
                .isEqualTo(given.size() - stored.size());
    }

    private void shell(String script) {
        Command.shell(script).in(disk).run().ok();
    }
}
