package dev.ktrail.cli;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.text.VerifyOutput;
import dev.ktrail.perfdata.PerfData;
import dev.ktrail.query.TimeSpec;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "verify", description = "Compare the running kernel's code with what a recording of this boot says.")
final class VerifyCommand implements Callable<Integer> {
    /** How far past a scan a recording must reach, so that a loss just before the scan is in it too. */
    private static final Duration LEAD = Duration.ofSeconds(1);

    /** A recorder that is stalled for longer counts as stopped. */
    private static final Duration PATIENCE = Duration.ofSeconds(20);

    private static final Duration POLL = Duration.ofMillis(200);
    private static final int MAX_ATTEMPTS = 3;
    private static final String NOT_YET = "its recorder has not stored one; if it has just started, try again";

    @Parameters(index = "0", paramLabel = "REC", description = "A recording directory.")
    private Path rec = Path.of("");

    @Mixin
    private FormatOption format = new FormatOption();

    @Override
    public Integer call() throws InterruptedException {
        if (PerfData.claims(rec)) {
            // Opening refuses what is no perf.data either.
            PerfData.open(rec, null, _ -> {});
            throw new KtrailException("cannot verify: a perf.data does not say which boot it is from, and lacks the"
                    + " pokes since its end; verify a recording of `ktrail record`");
        }
        for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
            TextBaseline baseline = lastBaseline();
            TextScan scan = RunningKernel.scan(baseline);
            boolean stopped = !awaitRecorder(TimeSpec.now() + LEAD.toNanos());
            Context context = new Context();
            KernelModel model = new KernelModel(context);
            KernelText text = model.text();
            Recording recording = Journal.open(rec);
            int status =
                    new Replay(recording).changesOnly().range(end(recording)).run(context, model);
            if (baseline.equals(text.baseline())) {
                VerifyOutput output = new VerifyOutput(
                        context,
                        text.verify(scan, stopped),
                        context.moment(scan.read().toNs()),
                        baseline.text().size());
                print(context, text, output, stopped);
                return output.bytes(TextMismatch.Cause.UNEXPLAINED) > 0 ? ExitStatus.FOUND_TROUBLE : status;
            }
        }
        throw new KtrailException("cannot verify: the recorder keeps restarting; try again once it stays up");
    }

    /** Decodes no record: the pokes that explain a scan can be read only after it. */
    private TextBaseline lastBaseline() {
        Recording recording = Journal.open(rec);
        String bootId = null;
        TextBaseline baseline = null;
        String why = NOT_YET;
        try (BatchSource source = recording.read(new Recording.Query(
                EnumSet.of(RecordStream.CHANGES), end(recording).sinceNs(), Long.MAX_VALUE, false))) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                Fact fact = batch instanceof Batch.Note note ? note.fact() : null;
                if (batch instanceof Batch.RunStart start) {
                    bootId = start.run().bootId();
                    baseline = null;
                    why = NOT_YET;
                } else if (fact instanceof TextBaseline stored) {
                    baseline = stored;
                } else if (fact instanceof Feature feature && feature.name().equals(Feature.KCORE)) {
                    why = Objects.requireNonNullElse(feature.detail(), NOT_YET);
                }
            }
        }
        if (bootId == null || !bootId.equals(RunningKernel.bootId())) {
            throw new KtrailException("cannot verify: the recording does not end in the running boot, and addresses"
                    + " differ from boot to boot; run verify where it was made, before a reboot");
        }
        if (baseline == null) {
            throw new KtrailException("cannot verify: the recording has no baseline of kernel text: " + why);
        }
        if (!baseline.text().intact()) {
            throw new KtrailException("cannot verify: the baseline of kernel text, blobs/"
                    + baseline.text().name() + ", is missing or damaged; restart the recorder for a new one");
        }
        return baseline;
    }

    private static TimeRange end(Recording recording) {
        return new TimeRange(RangeOptions.span(recording, false).lastWallNs(), Long.MAX_VALUE);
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

    private void print(Context context, KernelText text, VerifyOutput output, boolean stopped) {
        List<DatedGap> gaps = new ArrayList<>(text.gaps());
        if (stopped) {
            gaps.add(context.dated(new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, context.nowNs(), null)));
        }
        Out out = Terminal.stdout();
        GapOutput.print(out, format.get(), gaps);
        switch (format.get()) {
            case TEXT -> output.text(out, text, Terminal.colour());
            case JSON -> output.json(out);
        }
        out.flush();
        text.doubt().ifPresent(doubt -> Terminal.say(doubt + ", so no difference can be called unexplained"));
    }
}
