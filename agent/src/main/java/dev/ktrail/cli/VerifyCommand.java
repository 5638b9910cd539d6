package dev.ktrail.cli;

import dev.ktrail.journal.Journal;
import java.nio.file.Path;
import picocli.CommandLine.Parameters;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.VerifyOutput;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(name = "verify", description = "Compare the running kernel's code with what a recording of this boot says.")
final class VerifyCommand implements Callable<Integer> {
    /** How far past a scan a recording must reach, so that a loss just before the scan is in it too. */
    private static final Duration LEAD = Duration.ofSeconds(1);

    /** A recorder that is stalled for longer counts as stopped. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration POLL = Duration.ofMillis(200);
    private static final int MAX_ATTEMPTS = 3;

    @Parameters(index = "0", paramLabel = "REC", description = "A recording directory.")
    private Path rec = Path.of("");

    @Mixin
    private FormatOption format = new FormatOption();

    /** The recording, read to its end. */
    private final class Reading {
        private final Context context = new Context();
        private final KernelText text = new KernelText(context, _ -> {});
        private final int status;

        private Reading() {
            Recording recording = Journal.open(rec);
            TimeRange end = new TimeRange(RangeOptions.span(recording, false).lastWallNs(), Long.MAX_VALUE);
            status = new Replay(recording).changesOnly().range(end).run(context, text);
        }

        private TextBaseline baseline() {
            String recorded = context.run().bootId();
            if (recorded == null || !recorded.equals(RunningKernel.bootId())) {
                throw new KtrailException("cannot verify: the recording does not end in the running boot, and addresses"
                        + " differ from boot to boot; run verify where it was made, before a reboot");
            }
            TextBaseline baseline = text.baseline();
            if (baseline == null) {
                throw new KtrailException("cannot verify: the recording has no baseline of kernel text: " + why());
            }
            return baseline;
        }

        private String why() {
            for (Feature feature : context.features()) {
                if (feature.name().equals("kcore") && feature.detail() != null) {
                    return feature.detail();
                }
            }
            return "its recorder has not stored one; if it has just started, try again";
        }
    }

    @Override
    public Integer call() throws InterruptedException {
        Reading reading = new Reading();
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            TextBaseline baseline = reading.baseline();
            TextScan scan = RunningKernel.scan(baseline);
            boolean stopped = !Journal.isBeingRecorded(rec);
            List<TextMismatch> found = reading.text.verify(scan, stopped);
            if (found.isEmpty()) {
                return report(reading, scan, found, stopped);
            }
            // The pokes that explain it may have been made, or stored, since the recording was read.
            stopped = !awaitRecorder(reading.context.wallNs(scan.read().toNs()) + LEAD.toNanos());
            reading = new Reading();
            if (baseline.equals(reading.baseline())) {
                return report(reading, scan, reading.text.verify(scan, stopped), stopped);
            }
        }
        throw new KtrailException("cannot verify: the recorder keeps restarting; try again once it stays up");
    }

    /** Returns whether the recording came to reach that time. */
    private boolean awaitRecorder(long wallNs) throws InterruptedException {
        long deadlineNs = System.nanoTime() + PATIENCE.toNanos();
        while (RangeOptions.span(Journal.open(rec), false).lastWallNs() < wallNs) {
            if (!Journal.isBeingRecorded(rec) || System.nanoTime() - deadlineNs > 0) {
                return false;
            }
            Thread.sleep(POLL);
        }
        return true;
    }

    private int report(Reading reading, TextScan scan, List<TextMismatch> found, boolean stopped) {
        Context context = reading.context;
        VerifyOutput output = new VerifyOutput(
                context,
                found,
                context.moment(scan.read().toNs()),
                reading.baseline().text().size());
        List<DatedGap> gaps = new ArrayList<>(reading.text.gaps());
        if (stopped) {
            gaps.add(context.dated(new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, context.nowNs(), null)));
        }
        Out out = Terminal.stdout();
        GapOutput.print(out, format.get(), gaps);
        switch (format.get()) {
            case TEXT -> output.text(out, reading.text, Terminal.colour());
            case JSON -> output.json(out);
        }
        out.flush();
        return output.bytes(TextMismatch.Cause.UNEXPLAINED) > 0 ? ExitStatus.FOUND_TROUBLE : reading.status;
    }
}
