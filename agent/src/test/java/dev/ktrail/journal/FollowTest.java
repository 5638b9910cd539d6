package dev.ktrail.journal;

import static dev.ktrail.decode.Runs.BOOT_WALL_NS;
import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.BatchSource;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(180)
class FollowTest {
    @TempDir
    Path directory;

    @Test
    void keepsUpWithAWriterAcrossRollsAndARestart() {
        JournalWriter.open(Feed.settings(directory)).close();
        try (BatchSource source = Heard.follow(directory)) {
            CompletableFuture<Heard> following = CompletableFuture.supplyAsync(() -> new Heard()
                    .until(
                            source,
                            heard -> heard.facts(RunEnded.class).size() == 2 && heard.samples.size() == 120_000));
            Feed first = run(SECOND);
            Feed second = run(1000 * SECOND);

            Heard heard = following.join();

            first.samples.addAll(second.samples);
            assertThat(heard.samples).isEqualTo(first.samples);
            assertThat(heard.damage).isEmpty();
            assertThat(heard.facts(Gap.class)).isEmpty();
            assertThat(heard.repeatedPokes).isEmpty();
            assertThat(heard.untilMark(source, second.nowNs() + 1).marks).endsWith(second.nowNs() + 1);
        }
    }

    @Test
    void whatWasPrunedAheadOfAFollowerIsAGapAndNoDamage() {
        try (JournalWriter writer =
                JournalWriter.open(Feed.settings(directory).withRetention(new Retention(1 << 20, null)))) {
            Feed feed = new Feed(writer).start().rounds(30, 1000, MS);
            try (BatchSource source = Heard.follow(directory)) {
                Heard heard = new Heard().untilMark(source, SECOND + 2 * MS);
                feed.rounds(300, 1000, MS);

                heard.untilMark(source, feed.nowNs());

                assertThat(heard.damage).isEmpty();
                assertThat(heard.gaps(Gap.Reason.PRUNED, SAMPLES)).hasSize(1);
                assertThat(heard.pokes).isEqualTo(feed.pokes);
                heard.assertAccountsFor(SAMPLES, feed.samples);
            }
        }
    }

    @Test
    void movesOnFromAKilledRunWhenTheNextStarts() {
        Path live = directory.resolve("live");
        Path killed = directory.resolve("killed");
        Feed first;
        try (JournalWriter writer = JournalWriter.open(Feed.settings(live))) {
            first = new Feed(writer).start().rounds(3, 5, MS).samples(2);
            Command.of("cp", "-r", live, killed).run().ok();
        }
        try (BatchSource source = Heard.follow(killed)) {
            Heard heard = new Heard().until(source, now -> now.marks.size() == 3);
            try (JournalWriter writer = JournalWriter.open(Feed.settings(killed))) {
                Feed second = new Feed(writer)
                        .start("boot-a", 9 * SECOND, BOOT_WALL_NS + 9 * SECOND)
                        .rounds(2, 5, MS);

                heard.untilMark(source, second.nowNs());

                first.samples.addAll(second.samples);
                assertThat(heard.samples).isEqualTo(first.samples);
                assertThat(heard.damage).isEmpty();
            }
        }
    }

    @Test
    void outlivesTheRemovalOfTheStore() {
        Path store = directory.resolve("rec");
        try (JournalWriter writer = JournalWriter.open(Feed.settings(store))) {
            Feed feed = new Feed(writer).start().rounds(3, 5, MS);
            try (BatchSource source = Heard.follow(store)) {
                Heard heard = new Heard().untilMark(source, feed.nowNs());
                Command.of("rm", "-r", store).run().ok();
                feed.rounds(5, 5, SECOND);

                heard.untilMark(source, feed.nowNs());

                assertThat(heard.damage).isEmpty();
                // The first 15 were heard, and then destroyed.
                assertThat(heard.samples).hasSize(15 + feed.samples.size() - (int) writer.dropped(SAMPLES));
                heard.assertAccountsFor(SAMPLES, feed.samples);
            }
        }
    }

    @Test
    void closingEndsTheWait() {
        run(SECOND);
        BatchSource source = Heard.follow(directory);
        new Heard().until(source, heard -> !heard.facts(RunEnded.class).isEmpty());
        CompletableFuture<Heard> waiting =
                CompletableFuture.supplyAsync(() -> new Heard().until(source, heard -> false));

        source.close();

        assertThat(waiting.join().damage).isEmpty();
    }

    private Feed run(long startNs) {
        try (JournalWriter writer = JournalWriter.open(Feed.settings(directory).withSegmentBytes(32 << 10))) {
            Feed feed = new Feed(writer).start("boot-a", startNs, BOOT_WALL_NS + startNs);
            return feed.rounds(600, 100, MS).note(CHANGES, new RunEnded("done"));
        }
    }
}
