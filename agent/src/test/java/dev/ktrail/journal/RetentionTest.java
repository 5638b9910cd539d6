package dev.ktrail.journal;

import static dev.ktrail.decode.Runs.BOOT_WALL_NS;
import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RetentionTest {
    private static final long MAX = 2 << 20;
    private static final long HOUR = 3600 * SECOND;

    @TempDir
    Path directory;

    private final List<String> warnings = new ArrayList<>();

    @Test
    void aSampleFloodStaysWithinTheSizeAndPushesOutNoChange() {
        Feed feed;
        try (JournalWriter writer = open(MAX, null)) {
            feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT);
            feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 300_000)));
            for (int i = 0; i < 20; i++) {
                feed.rounds(17, 2000, MS);
                long used = du();
                assertThat(used).isLessThanOrEqualTo(MAX);
                assertThat(writer.bytes()).isBetween(used, used + 64 * 1024);
            }
        }

        Heard heard = Heard.all(directory);

        assertThat(du()).isGreaterThan(MAX * 3 / 4);
        assertThat(Journal.open(directory).bytes()).isBetween(du(), du() + 64 * 1024);
        assertThat(heard.damage).isEmpty();
        assertThat(heard.pokes).isEqualTo(feed.pokes);
        assertThat(heard.facts(EventDefinition.class)).containsExactly(Feed.EVENT);
        assertThat(heard.samples).hasSizeLessThan(feed.samples.size() / 2).endsWith(feed.samples.getLast());
        assertThat(heard.facts(Gap.class))
                .isEqualTo(heard.gaps(Gap.Reason.PRUNED, SAMPLES))
                .hasSize(1);
        heard.assertAccountsFor(SAMPLES, feed.samples);
        assertThat(warnings).isEmpty();
    }

    @Test
    void aBlobGoesOnlyWithTheLastSegmentThatRefersToIt() {
        Blob kept = Feed.randomBlob(0, 100_000);
        Feed feed;
        try (JournalWriter writer = open(MAX, null)) {
            feed = new Feed(writer).start().note(CHANGES, new KernelSymbolTable(kept));
            for (int i = 1; i <= 100; i++) {
                feed.note(CHANGES, new TextBaseline(new ReadTime(0, 0), Feed.TEXT, Feed.randomBlob(i, 40_000), false));
                feed.rounds(1, 1, MS);
            }
        }

        Heard heard = Heard.all(directory);

        assertThat(du()).isLessThanOrEqualTo(MAX);
        assertThat(heard.damage).isEmpty();
        assertThat(heard.gaps(Gap.Reason.PRUNED, CHANGES)).hasSize(1);
        List<String> referred = new ArrayList<>(List.of(kept.name()));
        heard.facts(TextBaseline.class).forEach(fact -> referred.add(fact.text().name()));
        assertThat(Heard.files(directory.resolve("blobs"), ""))
                .extracting(file -> file.getFileName().toString())
                .hasSizeLessThan(50)
                .containsExactlyInAnyOrderElementsOf(referred);
        assertThat(heard.repeatedPokes.size() + heard.pokes.size()).isEqualTo(feed.pokes.size());
    }

    @Test
    void prunesByAgeEvenWhenIdle() {
        try (JournalWriter writer = open(1L << 30, Duration.ofMinutes(8))) {
            Feed feed = new Feed(writer).start().rounds(30, 1, 60 * SECOND);

            Heard heard = Heard.all(directory);

            assertThat(heard.damage).isEmpty();
            assertThat(feed.nowNs() - heard.samples.getFirst()).isBetween(480 * SECOND, 610 * SECOND);
            heard.assertAccountsFor(CHANGES, feed.pokes);
            for (int minute = 0; minute < 11; minute++) {
                feed.pass(60 * SECOND);
            }
            assertThat(Heard.all(directory).samples).isEmpty();
            assertThat(Heard.all(directory).repeatedPokes).isEqualTo(feed.pokes);
        }
    }

    @Test
    void aWallClockThatLeapsAheadErasesNothing() {
        try (JournalWriter writer = open(1L << 30, Duration.ofHours(8))) {
            Feed feed = new Feed(writer).start().rounds(3, 1, 2 * HOUR);
            feed.note(CHANGES, new ClockPair(feed.nowNs(), BOOT_WALL_NS + 10_000 * HOUR))
                    .rounds(2, 1, SECOND);

            assertThat(Heard.all(directory).samples).isEqualTo(feed.samples);
        }
    }

    @Test
    void agesEarlierBootsByTheWallClock() {
        for (int day : new int[] {0, 5, 8}) {
            try (JournalWriter writer = open(1L << 30, Duration.ofDays(7))) {
                new Feed(writer)
                        .start("day" + day, SECOND, BOOT_WALL_NS + day * 24L * HOUR)
                        .rounds(2, 1, SECOND);
            }
        }

        Heard heard = Heard.all(directory);

        assertThat(heard.runs).extracting(RunStarted::bootId).containsExactly("day5", "day8");
        assertThat(heard.gaps(Gap.Reason.PRUNED, CHANGES))
                .singleElement()
                .extracting(Gap::fromNs)
                .isNull();
        assertThat(heard.damage).isEmpty();
    }

    @Test
    void aSmallerSizeTakesEffectWhileRecording() {
        try (JournalWriter writer = open(16 * MAX, null)) {
            Feed feed = new Feed(writer).start().rounds(30, 20_000, MS);
            assertThat(du()).isGreaterThan(2 * MAX);

            writer.retain(new Retention(MAX, null));
            feed.pass(MS);

            assertThat(du()).isLessThanOrEqualTo(MAX);
            assertThat(Heard.all(directory).pokes).isEqualTo(feed.pokes);
        }
    }

    @Test
    void saysSoOnceIfTheContextAloneExceedsTheSize() {
        try (JournalWriter writer = open(MAX, null)) {
            Feed feed = new Feed(writer).start().note(CHANGES, new KernelSymbolTable(Feed.randomBlob(1, 3 << 20)));
            feed.rounds(100, 1000, MS);

            assertThat(warnings).singleElement().asString().contains("2.0 MiB", "--max-size");
            assertThat(Heard.all(directory).pokes).isEqualTo(feed.pokes);
        }
    }

    private JournalWriter open(long maxBytes, Duration maxAge) {
        return JournalWriter.open(Feed.settings(directory)
                .withRetention(new Retention(maxBytes, maxAge))
                .withWarnings(warnings::add));
    }

    private long du() {
        return Long.parseLong(
                Command.of("du", "-sB1", directory).run().ok().stdout().split("\t")[0]);
    }
}
