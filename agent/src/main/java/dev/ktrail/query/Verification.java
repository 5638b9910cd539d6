package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.perfdata.PerfData;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The running kernel's code, compared with what a recording of this boot says.
 *
 * @param at when the scan of the kernel ended
 */
public record Verification(
        Context context,
        KernelText text,
        List<TextMismatch> mismatches,
        Moment at,
        int comparedBytes,
        List<DatedGap> gaps) {
    /** How far past a scan a recording must reach, so that a loss just before the scan is in it too. */
    private static final Duration LEAD = Duration.ofSeconds(1);

    /** A recorder that is stalled for longer counts as stopped. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration POLL = Duration.ofMillis(200);
    private static final int MAX_ATTEMPTS = 3;

    public static Verification of(Path rec, Replay.Watcher watcher) throws InterruptedException {
        if (PerfData.claims(rec)) {
            // Opening refuses what is no perf.data either.
            PerfData.open(rec, null, _ -> {});
            throw new KtrailException("cannot verify: a perf.data does not say which boot it is from, and lacks the"
                    + " pokes since its end; verify a recording of `ktrail record`");
        }
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            LastBaseline last = new LastBaseline();
            end(rec, new Replay.Watcher() {}).scan(last::hear);
            TextBaseline baseline = last.ofBoot(RunningKernel.bootId());
            TextScan scan = RunningKernel.scan(baseline);
            boolean stopped = !awaitRecorder(rec, TimeSpec.now() + LEAD.toNanos());
            Context context = new Context();
            KernelModel model = new KernelModel(context);
            KernelText text = model.text();
            end(rec, watcher).run(context, model);
            if (baseline.equals(text.baseline())) {
                List<TextMismatch> mismatches = text.verify(scan, stopped);
                List<DatedGap> gaps = new ArrayList<>(text.gaps());
                if (stopped) {
                    gaps.add(context.dated(
                            new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, context.nowNs(), null)));
                }
                return new Verification(
                        context,
                        text,
                        mismatches,
                        context.moment(scan.read().toNs()),
                        baseline.text().size(),
                        gaps);
            }
        }
        throw new KtrailException("cannot verify: the recorder keeps restarting; try again once it stays up");
    }

    private static Replay end(Path rec, Replay.Watcher watcher) {
        Recording recording = Journal.open(rec);
        return new Replay(recording, watcher)
                .changesOnly()
                .range(new TimeRange(Recordings.span(recording, false).lastWallNs(), Long.MAX_VALUE));
    }

    /** Returns whether the recording came to reach that time. */
    private static boolean awaitRecorder(Path rec, long wallNs) throws InterruptedException {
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
