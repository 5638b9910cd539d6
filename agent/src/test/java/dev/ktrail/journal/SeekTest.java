package dev.ktrail.journal;

import static dev.ktrail.decode.Runs.BOOT_WALL_NS;
import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SeekTest {
    @TempDir
    Path directory;

    @Test
    void readsLittleMoreThanTheRangeYetAllTheStateBeforeIt() {
        Feed feed;
        try (JournalWriter writer = open()) {
            feed = new Feed(writer).start().note(SAMPLES, Feed.EVENT).rounds(1000, 20, SECOND);
        }
        long since = feed.samples.get(20 * 700);
        long until = feed.samples.get(20 * 702 - 1);

        Heard heard = Heard.between(directory, BOOT_WALL_NS + since, BOOT_WALL_NS + until);

        assertThat(heard.samples).isEqualTo(feed.samples.subList(20 * 700, 20 * 702));
        assertThat(heard.facts(EventDefinition.class)).containsExactly(Feed.EVENT);
        List<Long> pokes = new ArrayList<>(heard.repeatedPokes);
        pokes.addAll(heard.pokes);
        assertThat(heard.repeatedPokes).hasSizeGreaterThan(300);
        assertThat(pokes).hasSizeBetween(702, 712).isEqualTo(feed.pokes.subList(0, pokes.size()));
        assertThat(heard.facts(Gap.class)).isEmpty();
    }

    @Test
    void findsEveryRecordOfARangeWhileTheWallClockStepsBothWays() {
        Random random = new Random(3);
        TreeMap<Long, Long> offsets = new TreeMap<>();
        offsets.put(0L, BOOT_WALL_NS);
        Feed feed;
        try (JournalWriter writer = open()) {
            feed = new Feed(writer).start();
            for (int step = 0; step < 12; step++) {
                feed.rounds(1 + random.nextInt(40), 100, SECOND);
                long offset = BOOT_WALL_NS + random.nextInt(-300, 300) * SECOND;
                offsets.put(feed.nowNs() + 1, offset);
                feed.note(CHANGES, new ClockPair(feed.nowNs() + 1, feed.nowNs() + 1 + offset));
            }
        }
        Recording.Span span = Journal.open(directory).span();
        List<Long> walls = feed.samples.stream()
                .map(time -> time + offsets.floorEntry(time).getValue())
                .toList();
        assertThat(walls).allMatch(wall -> wall >= span.firstWallNs() && wall <= span.lastWallNs());

        for (int query = 0; query < 60; query++) {
            long since = walls.get(random.nextInt(walls.size()));
            long until = since + random.nextInt(3) * SECOND;

            Heard heard = Heard.between(directory, since, until);

            TreeMap<Long, Long> told = new TreeMap<>();
            told.put(0L, BOOT_WALL_NS);
            heard.facts(ClockPair.class).forEach(pair -> told.put(pair.monoNs(), pair.wallNs() - pair.monoNs()));
            assertThat(within(heard.samples, told, since, until))
                    .isNotEmpty()
                    .isEqualTo(within(feed.samples, offsets, since, until));
        }
    }

    @Test
    void aRangeBetweenRunsGetsTheEndOfOneAndTheStartOfTheNext() {
        List<Long> ends = new ArrayList<>();
        try (JournalWriter writer = open()) {
            for (int run = 1; run <= 4; run++) {
                long startNs = run * 1000L * SECOND;
                ends.add(new Feed(writer)
                        .start("run" + run, startNs, BOOT_WALL_NS + startNs)
                        .rounds(20, 5, SECOND)
                        .nowNs());
            }
        }

        Heard between = Heard.between(directory, BOOT_WALL_NS + 2500 * SECOND, BOOT_WALL_NS + 2501 * SECOND);
        Heard after = Heard.between(directory, BOOT_WALL_NS + 9000 * SECOND, BOOT_WALL_NS + 9000 * SECOND);

        assertThat(between.runs).extracting(RunStarted::bootId).containsExactly("run2", "run3");
        assertThat(between.marks).contains(ends.get(1));
        assertThat(between.samples).isEmpty();
        assertThat(after.runs).extracting(RunStarted::bootId).containsExactly("run4");
        assertThat(after.pokes).hasSize(20);
    }

    @Test
    void aRangeInsideAMissingSegmentGetsItsGap() throws IOException {
        Feed feed;
        try (JournalWriter writer = open()) {
            feed = new Feed(writer).start().rounds(40, 500, 20 * SECOND + MS);
        }
        Files.move(Heard.files(directory.resolve("samples"), ".cq4").get(3).getParent(), directory.resolve("aside"));
        List<Long> lost = new ArrayList<>(feed.samples);
        lost.removeAll(new HashSet<>(Heard.all(directory).samples));
        long time = lost.get(lost.size() / 2);

        Heard heard = Heard.between(directory, BOOT_WALL_NS + time, BOOT_WALL_NS + time);

        assertThat(heard.gaps(Gap.Reason.DAMAGED, SAMPLES)).anyMatch(gap -> gap.fromNs() <= time && time <= gap.toNs());
    }

    private JournalWriter open() {
        return JournalWriter.open(Feed.settings(directory).withSegmentBytes(16 << 10));
    }

    private static List<Long> within(List<Long> times, NavigableMap<Long, Long> offsets, long since, long until) {
        return times.stream()
                .filter(time -> time + offsets.floorEntry(time).getValue() >= since)
                .filter(time -> time + offsets.floorEntry(time).getValue() <= until)
                .toList();
    }
}
