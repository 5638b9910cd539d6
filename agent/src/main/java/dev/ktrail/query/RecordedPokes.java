package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FirstReadings;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.inventory.code.RecordedChanges;
import dev.ktrail.journal.Journal;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** The pokes that a recording holds outside the kernel image, from the time of its first readings on. */
final class RecordedPokes implements RecordedChanges {
    /** A recorder that is stalled for longer counts as stopped. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration POLL = Duration.ofMillis(200);

    private final Path rec;
    private final FirstReadings readings;

    RecordedPokes(Path rec, FirstReadings readings) {
        this.rec = rec;
        this.readings = readings;
    }

    @Override
    public News until(long timeNs) throws InterruptedException {
        if (readings.copies().isEmpty()) {
            return new News(List.of(), true);
        }
        long wallOffsetNs = TimeSpec.now() - System.nanoTime();
        boolean running = awaitRecorder(rec, timeNs + wallOffsetNs);
        long sinceNs = readings.asOfNs() - TextScan.SETTLE_NS;
        List<Change> changes = new ArrayList<>();
        List<Gap> gaps = new ArrayList<>();
        Context context = new Context();
        new Replay(Journal.open(rec))
                .changesOnly()
                .range(new TimeRange(sinceNs + wallOffsetNs, Long.MAX_VALUE))
                .run(context, new Listener() {
                    @Override
                    public void runStarted(RunStarted run) {
                        changes.clear();
                        gaps.clear();
                    }

                    @Override
                    public void record(PerfRecord record) {
                        Change change = Change.of(record);
                        if (change != null && !context.kernelSymbols().inImage(change.address())) {
                            changes.add(change);
                        }
                    }

                    @Override
                    public void fact(Fact fact) {
                        if (fact instanceof Gap gap
                                && TextScan.missesPokes(gap)
                                && context.nowNs() >= readings.asOfNs()) {
                            gaps.add(gap);
                        }
                    }
                });
        return new News(changes, running && gaps.isEmpty());
    }

    /** Returns whether the recording came to reach that time. */
    static boolean awaitRecorder(Path rec, long wallNs) throws InterruptedException {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        while (Recordings.span(Journal.open(rec), false).lastWallNs() < wallNs) {
            if (!Journal.isBeingRecorded(rec) || System.nanoTime() - deadlineNs > 0) {
                return false;
            }
            Thread.sleep(POLL);
        }
        return true;
    }
}
