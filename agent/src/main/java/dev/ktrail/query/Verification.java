package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.LoadedModule;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Checked;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.inventory.RunningKernel;
import dev.ktrail.inventory.code.CodeChecker;
import dev.ktrail.inventory.vendor.VendorFiles;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.text.KernelText;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.perfdata.PerfData;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The running kernel's code, compared with the vendor's files and, if there is one, with what a recording of this boot says.
 *
 * @param at when the comparison ended
 * @param doubt why no difference from the recording can be called unexplained; null if one can
 */
public record Verification(
        List<TextMismatch> mismatches,
        List<String> hiddenModules,
        Moment at,
        List<Checked> regions,
        List<DatedGap> gaps,
        @Nullable String doubt) {
    /** How far past a scan a recording must reach, so that a loss just before the scan is in it too. */
    private static final Duration LEAD = Duration.ofSeconds(1);

    private static final int MAX_ATTEMPTS = 3;

    public static Verification ofRunning(VendorFiles.Given files) throws InterruptedException {
        CodeCheck check = check(CodeChecker.alone(RunningKernel.machine(), files));
        Context context = new Context();
        KernelText text = new KernelText(context, _ -> {});
        Decoder decoder = new Decoder(context, text);
        RunningKernel.names().forEach(decoder::accept);
        decoder.finish();
        return new Verification(
                text.verify(check, List.of()), hidden(context), context.now(), check.regions(), List.of(), null);
    }

    public static Verification of(Path rec, VendorFiles.Given files, Replay.Watcher watcher)
            throws InterruptedException {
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
            CodeCheck check = check(CodeChecker.besideRecording(
                    RunningKernel.machine(),
                    files,
                    last.readings(),
                    last.findings(),
                    new RecordedPokes(rec, last.readings())));
            TextScan scan = RunningKernel.scan(baseline);
            boolean stopped = !RecordedPokes.awaitRecorder(rec, TimeSpec.now() + LEAD.toNanos());
            Context context = new Context();
            KernelModel model = new KernelModel(context);
            KernelText text = model.text();
            end(rec, watcher).run(context, model);
            if (baseline.equals(text.baseline())) {
                List<TextMismatch> standing = text.verify(scan, stopped);
                CodeCheck whole = stopped ? check : check.withRegionOf(text.check(), Region.BPF);
                List<DatedGap> gaps = new ArrayList<>(text.gaps());
                if (stopped) {
                    gaps.add(context.dated(
                            new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, context.nowNs(), null)));
                }
                return new Verification(
                        text.verify(whole, standing),
                        hidden(context),
                        context.moment(scan.read().toNs()),
                        whole.regions(),
                        gaps,
                        text.doubt().orElse(null));
            }
        }
        throw new KtrailException("cannot verify: the recorder keeps restarting; try again once it stays up");
    }

    private static CodeCheck check(CodeChecker checker) throws InterruptedException {
        try {
            return checker.check(CodeChecker.Stir.NOTHING, new HeapSweeper());
        } catch (IOException e) {
            throw new KtrailException(String.valueOf(e.getMessage()), e);
        } finally {
            System.gc();
        }
    }

    private static List<String> hidden(Context context) {
        return context.kernelSymbols().modules().stream()
                .filter(LoadedModule::hidden)
                .map(LoadedModule::name)
                .sorted()
                .toList();
    }

    private static Replay end(Path rec, Replay.Watcher watcher) {
        Recording recording = Journal.open(rec);
        return new Replay(recording, watcher)
                .changesOnly()
                .range(new TimeRange(Recordings.span(recording, false).lastWallNs(), Long.MAX_VALUE));
    }
}
