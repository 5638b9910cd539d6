package dev.ktrail.cli;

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
    /** A recorder stores a record within a second, and notices a loss within two. */
    private static final Duration STORE_DELAY = Duration.ofSeconds(2);

    private static final int MAX_ATTEMPTS = 3;

    @Mixin
    private RecordingArgument rec = new RecordingArgument();

    @Mixin
    private FormatOption format = new FormatOption();

    /** The recording, read to its end. */
    private final class Reading implements Listener {
        private final Context context = new Context();
        private final KernelText text = new KernelText(context, _ -> {});
        private final int status;
        private boolean ended;

        private Reading() {
            Recording recording = rec.open();
            TimeRange end = new TimeRange(RangeOptions.span(recording, false).lastWallNs(), Long.MAX_VALUE);
            status = new Replay(recording).changesOnly().range(end).run(context, Listener.all(text, this));
        }

        @Override
        public void runStarted(RunStarted run) {
            ended = false;
        }

        @Override
        public void fact(Fact fact) {
            ended |= fact instanceof RunEnded;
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
            List<TextMismatch> found = judge(reading, scan);
            if (found.isEmpty()) {
                return report(reading, scan, found);
            }
            // The pokes that explain it may have been made, or stored, since the recording was read.
            Thread.sleep(recording(reading) ? STORE_DELAY : Duration.ZERO);
            reading = new Reading();
            if (baseline.equals(reading.baseline())) {
                return report(reading, scan, judge(reading, scan));
            }
        }
        throw new KtrailException("cannot verify: the recorder keeps restarting; try again once it stays up");
    }

    private List<TextMismatch> judge(Reading reading, TextScan scan) {
        return reading.text.verify(scan, !recording(reading));
    }

    private boolean recording(Reading reading) {
        Integer pid = reading.context.run().pid();
        return !reading.ended && pid != null && RunningKernel.isRunning(pid);
    }

    private int report(Reading reading, TextScan scan, List<TextMismatch> found) {
        Context context = reading.context;
        VerifyOutput output = new VerifyOutput(
                context,
                found,
                context.moment(scan.read().toNs()),
                reading.baseline().text().size());
        List<DatedGap> gaps = new ArrayList<>(reading.text.gaps());
        if (!recording(reading)) {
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
