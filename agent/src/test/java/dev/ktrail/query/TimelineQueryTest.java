package dev.ktrail.query;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.TimelinePrinter;
import java.io.OutputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Follows a recorder that stores a piece at a time, and falls silent after each. */
class TimelineQueryTest {
    private static final long SECOND = 1_000_000_000;

    private final List<String> lines = new ArrayList<>();
    /** What had been printed each time that the follower settled down to wait. */
    private final List<List<String>> whileWaiting = new ArrayList<>();

    @ParameterizedTest
    @EnumSource(OutputFormat.class)
    void showsAKilledRecordersLastEventsAndEachLineOnceWhenItComesBack(OutputFormat format) {
        List<Batch> first = killedRun("boot-a");
        List<Batch> second = killedRun("boot-b");
        List<Batch> third = killedRun("boot-c");
        List<Batch> two = join(first, second);

        follow(format, List.of(first, second, third));

        assertThat(whileWaiting)
                .containsExactly(read(format, first), read(format, two), read(format, join(two, third)));
        assertThat(lines).isEqualTo(whileWaiting.getLast());
        assertThat(whileWaiting.getFirst().getLast()).contains("f1");
    }

    @ParameterizedTest
    @EnumSource(OutputFormat.class)
    void repeatsNothingWhenAStalledRecorderGoesOn(OutputFormat format) {
        List<Batch> before = killedRun("boot-a");
        List<Batch> after = hooking(2, 90 * SECOND, 200 * SECOND);

        follow(format, List.of(before, after));

        assertThat(whileWaiting).containsExactly(read(format, before), read(format, join(before, after)));
    }

    @Test
    void tellsAnActionAgainIfItWentOnAfterTheStall() {
        List<Batch> before = killedRun("boot-a");
        List<Batch> after = hooking(2, 60 * SECOND + 2000, 200 * SECOND);

        follow(OutputFormat.TEXT, List.of(before, after));

        assertThat(lines).hasSize(4);
        assertThat(lines.get(2)).contains("f1").doesNotContain("f2");
        assertThat(lines.get(3)).contains("f1, f2");
    }

    @Test
    void warnsOfWhatAnEarlierRunLacked() {
        Feature blind = new Feature(Feature.TEXT_POKE, false, "refused");
        List<Batch> both = join(kernel().fact(0, blind).until(9 * SECOND), killedRun("boot-b"));

        assertThat(query(new Growing(List.of(both))).read(_ -> {})).containsExactly(blind);
    }

    @Test
    void warnsAFollowerOnceAndBeforeTheLinesThatALackBearsOn() {
        Feature blind = new Feature(Feature.KCORE, false, "refused");
        List<Batch> first = kernel().fact(0, blind).until(9 * SECOND);

        follow(OutputFormat.TEXT, List.of(join(first, hooking(0, 10 * SECOND, 50 * SECOND)), killedRun("boot-b")));

        assertThat(whileWaiting)
                .hasSize(2)
                .allSatisfy(printed ->
                        assertThat(printed).containsOnlyOnce("no kcore").anyMatch(line -> line.contains("f0")));
        assertThat(lines.subList(0, lines.indexOf("no kcore"))).noneMatch(line -> line.contains("f0"));
    }

    @Test
    void warnsAFollowerOfNothingThatEndedBeforeItsRange() {
        List<Batch> run = kernel().fact(0, new Feature(Feature.KCORE, false, "refused"))
                .fact(0, new Feature(Feature.TRACEFS, false, "not mounted"))
                .fact(SECOND, new Feature(Feature.TRACEFS, true, null))
                .until(9 * SECOND);
        TimeRange range = new TimeRange(Runs.BOOT_WALL_NS + 5 * SECOND, Long.MAX_VALUE);
        List<Feature> lacked = new ArrayList<>();

        new TimelineQuery(new Growing(List.of(run)), range, false, new Replay.Watcher() {})
                .follow(TimelineEvent::id, _ -> {}, lacked::add);

        assertThat(lacked).extracting(Feature::name).containsExactly(Feature.KCORE);
    }

    /** Its last mark follows a hook too closely to settle it. */
    private static List<Batch> killedRun(String bootId) {
        List<Batch> settled =
                new ArrayList<>(kernel().inventoried().hook(0, 10 * SECOND).until(50 * SECOND));
        settled.set(0, Runs.start(bootId, 0, Runs.BOOT_WALL_NS));
        return join(settled, hooking(1, 60 * SECOND, 60 * SECOND + 1000));
    }

    private static List<Batch> hooking(int function, long timeNs, long markNs) {
        List<Batch> all = kernel().hook(function, timeNs).until(markNs);
        return all.subList(all.size() - 2, all.size());
    }

    private static HookedKernel kernel() {
        return new HookedKernel(3, i -> "f" + i);
    }

    private static List<Batch> join(List<Batch> first, List<Batch> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    private void follow(OutputFormat format, List<List<Batch>> pieces) {
        query(new Growing(pieces))
                .follow(printer(format)::wording, into(lines, format), lacked -> lines.add("no " + lacked.name()));
    }

    private List<String> read(OutputFormat format, List<Batch> batches) {
        List<String> read = new ArrayList<>();
        query(new Growing(List.of(batches))).read(into(read, format));
        return read;
    }

    private static TimelineQuery query(Recording recording) {
        return new TimelineQuery(recording, TimeRange.ALL, false, new Replay.Watcher() {});
    }

    private static TimelinePrinter printer(OutputFormat format) {
        return new TimelinePrinter(new Out(OutputStream.nullOutputStream()), format, false, false);
    }

    private static Consumer<TimelineEvent> into(List<String> list, OutputFormat format) {
        return event -> printer(format)
                .wording(event)
                .lines()
                .filter(line -> !line.startsWith("#"))
                .forEach(list::add);
    }

    /** Any patience runs out at the end of a piece. Only a follower that waits without one gets the next. */
    private final class Growing implements Recording {
        private final Iterator<List<Batch>> pieces;
        private final List<Batch> stored;

        Growing(List<List<Batch>> all) {
            pieces = all.iterator();
            stored = new ArrayList<>(pieces.next());
        }

        @Override
        public Span span() {
            return null;
        }

        @Override
        public long bytes() {
            return 0;
        }

        @Override
        public BatchSource read(Query query) {
            return new BatchSource() {
                private int position;

                @Override
                public Batch next() {
                    if (query.follow() && position == stored.size()) {
                        whileWaiting.add(List.copyOf(lines));
                        stored.addAll(pieces.hasNext() ? pieces.next() : List.of());
                    }
                    return next(Duration.ZERO);
                }

                @Override
                public Batch next(Duration patience) {
                    return position < stored.size() ? stored.get(position++) : null;
                }

                @Override
                public List<Damage> damage() {
                    return List.of();
                }

                @Override
                public double progress() {
                    return 0;
                }

                @Override
                public void close() {}
            };
        }
    }
}
