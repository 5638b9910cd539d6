package dev.ktrail.journal;

import static dev.ktrail.decode.Runs.BOOT_WALL_NS;
import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;
import static dev.ktrail.journal.Feed.MS;
import static dev.ktrail.journal.Feed.SECOND;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.BatchSink;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The victim rolls a segment every few batches and prunes as often, so that is where most kills land. */
@Tag("slow")
class KillTest {
    private static final int RECORDINGS = 2;
    private static final int KILLS_EACH = 50;

    @TempDir
    Path temporary;

    @Test
    void aHundredKillsLoseNothingThatWasCommitted() {
        List<String> victim = ChildJvm.archived(Victim.class, temporary.resolve("training"), 1, 100);
        IntStream.range(0, RECORDINGS).parallel().forEach(seed -> {
            Path directory = temporary.resolve("rec" + seed);
            Random random = new Random(seed);
            Heard heard = new Heard();
            for (int run = 1; run <= KILLS_EACH; run++) {
                int committed = killOnce(victim, directory, run, random);
                heard = Heard.all(directory);
                assertThat(heard.damage).as("after kill %d", run).isEmpty();
                assertCommitted(heard, run, committed);
            }
            assertThat(heard.gaps(Gap.Reason.PRUNED, SAMPLES)).isNotEmpty();
            assertThat(heard.gaps(Gap.Reason.PRUNED, CHANGES)).isNotEmpty();
        });
    }

    /** Returns how many rounds the victim saw through. One kill in four falls into its recovery from the last. */
    private static int killOnce(List<String> jvm, Path directory, int run, Random random) {
        List<String> command = new ArrayList<>(jvm);
        command.addAll(List.of(directory.toString(), Integer.toString(run), "5000"));
        int wanted = random.nextInt(4) == 0 ? 0 : random.nextInt(1, 20);
        try {
            Process victim =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            try (BufferedReader lines = victim.inputReader(US_ASCII)) {
                for (int round = 0; round <= wanted; round++) {
                    assertThat(lines.readLine()).isEqualTo(Integer.toString(round));
                }
                LockSupport.parkNanos(random.nextLong(wanted == 0 ? 200 * MS : 10 * MS));
                victim.toHandle().destroyForcibly();
                return lines.lines().mapToInt(Integer::parseInt).max().orElse(wanted);
            } finally {
                victim.destroyForcibly().onExit().join();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void assertCommitted(Heard heard, int run, int rounds) {
        Feed given = start(batch -> {}, run);
        for (int round = 1; round <= rounds; round++) {
            play(given, round);
        }
        long startNs = run * 1000L * SECOND;
        heard.samples.removeIf(time -> time < startNs || time > given.nowNs());
        heard.pokes.removeIf(time -> time < startNs || time > given.nowNs());
        heard.assertAccountsFor(SAMPLES, given.samples);
        heard.assertAccountsFor(CHANGES, given.pokes);
        assertThat(heard.facts(Gap.class)).allMatch(gap -> gap.reason() == Gap.Reason.PRUNED);
        if (rounds > 0) {
            assertThat(heard.samples).endsWith(given.samples.getLast());
            assertThat(heard.pokes).endsWith(given.pokes.getLast());
        }
    }

    private static Feed start(BatchSink sink, int run) {
        long startNs = run * 1000L * SECOND;
        return new Feed(sink).start("boot-a", startNs, BOOT_WALL_NS + startNs).note(SAMPLES, Feed.EVENT);
    }

    private static void play(Feed feed, int round) {
        feed.note(CHANGES, new KernelSymbolTable(Feed.randomBlob(feed.nowNs(), 1000 * (round % 16 + 1))));
        feed.rounds(1, 2000, 100 * MS);
    }

    static final class Victim {
        private Victim() {}

        public static void main(String[] args) {
            JournalSettings settings = Feed.settings(Path.of(args[0]))
                    .withRetention(new Retention(2 << 20, null))
                    .withSegmentBytes(48 << 10)
                    .withWarnings(System.out::println);
            try (JournalWriter writer = JournalWriter.open(settings)) {
                System.out.println(0);
                Feed feed = start(writer, Integer.parseInt(args[1]));
                for (int round = 1; round < Integer.parseInt(args[2]); round++) {
                    play(feed, round);
                    System.out.println(round);
                }
            }
        }
    }
}
