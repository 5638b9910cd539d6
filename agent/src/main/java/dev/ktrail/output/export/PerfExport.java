package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.GapsInRange;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recent;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.perfdata.write.PerfDataWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A range of a recording as perf.data. What precedes the range goes in only as state: names, mappings and dynamic
 * symbols. A file has one clock and one kernel layout, so it can hold many runs but only one boot.
 */
public final class PerfExport implements Listener {
    /** Every gap gets a LOST record; so many of the latest also keep their reason. */
    private static final int MAX_DESCRIBED_GAPS = 100_000;

    private final Context context;
    private final TimeRange range;
    private final FileChannel file;
    private final Recent<String, Gap> gaps = new Recent<>(MAX_DESCRIBED_GAPS);
    private final Map<String, Gap> open = new LinkedHashMap<>();
    private final GapsInRange gapsInRange;
    private Boot boot;
    private boolean beyondRange;
    private long undefinedSamples;

    /** What starts over if a boot turns out to lie wholly before the range. */
    private static final class Boot {
        final PerfDataWriter writer;
        final PerfKernelMaps maps;
        final PerEvent<Long> ids;
        RunStarted run = RunStarted.unknown(0);
        boolean reachesRange;
        boolean pokes;

        Boot(Context context, FileChannel file) {
            PerfDataWriter created = new PerfDataWriter(file);
            writer = created;
            maps = new PerfKernelMaps(context, created);
            ids = new PerEvent<>(event -> created.idOf(event.definition()));
        }
    }

    /** {@code file} is empty and can seek. */
    public PerfExport(Context context, TimeRange range, FileChannel file) {
        this.context = context;
        this.range = range;
        this.file = file;
        this.boot = new Boot(context, file);
        this.gapsInRange = new GapsInRange(context, range, this::gap);
    }

    @Override
    public void runStarted(RunStarted run) {
        Moment start = context.now();
        beyondRange |= start.wallNs() >= range.untilNs() && !boot.run.equals(RunStarted.unknown(0));
        boolean rebooted = boot.run.bootId() != null && run.bootId() != null && !boot.run.sameBoot(run);
        if (rebooted && boot.reachesRange && !beyondRange) {
            String time = Instant.EPOCH.plusNanos(start.wallNs()).toString();
            throw new KtrailException("cannot export to perf: the recording spans a reboot, and a perf.data holds one"
                    + " boot; export each side by itself, with --until " + time + " and --since " + time);
        }
        if (rebooted && !beyondRange) {
            startOver();
        }
        if (!boot.reachesRange && !beyondRange) {
            boot.run = run;
        }
        gapsInRange.runStarted(run);
        boot.maps.invalidate();
    }

    @Override
    public void record(PerfRecord record) {
        if (beyondRange) {
            return;
        }
        long wallNs = context.wallNs(record.timeNs());
        Ksymbol symbol = record.type() == RecordType.KSYMBOL ? Ksymbol.of(record) : null;
        if (!context.replaying() && range.contains(wallNs)) {
            enterRange();
            boot.maps.synchronise(symbol);
            gapsInRange.record(record);
            write(record, symbol);
        } else if (symbol != null) {
            boot.maps.invalidate();
        } else if (context.stream() == RecordStream.TASKS && wallNs < range.untilNs() && !isLoss(record)) {
            boot.writer.state(record);
        }
    }

    private void write(PerfRecord record, @Nullable Ksymbol symbol) {
        if (record.type() == RecordType.SAMPLE) {
            Event event = context.events().byId(record.id());
            if (event == null) {
                undefinedSamples++;
            } else {
                boot.writer.sample(record, boot.ids.get(event), context.cpu());
            }
        } else if (!isLoss(record)) {
            boot.writer.sideBand(record, context.cpu());
        }
        if (symbol != null) {
            boot.maps.exported(symbol);
        }
    }

    /** Gaps account for these, and for more. */
    private static boolean isLoss(PerfRecord record) {
        return record.type() == RecordType.LOST || record.type() == RecordType.LOST_SAMPLES;
    }

    @Override
    public void fact(Fact fact) {
        if (beyondRange) {
            return;
        }
        gapsInRange.fact(fact);
        if (context.wallNs(context.nowNs()) >= range.untilNs()) {
            return;
        }
        boot.maps.fact(fact);
        if (fact instanceof ProcessIdentity identity && identity.comm() != null) {
            boot.writer.comm(identity.pid(), identity.tid(), identity.comm());
        } else if (fact instanceof ExistingProcess process) {
            process.tasks().forEach(task -> boot.writer.comm(process.pid(), task.tid(), task.comm()));
            process.mappings().forEach(mapping -> boot.writer.userMapping(process.pid(), mapping));
        } else if (fact instanceof DynamicSymbols
                && range.contains(context.wallNs(context.nowNs()))
                && !context.replaying()) {
            boot.maps.synchronise(null);
        }
    }

    @Override
    public void advance(long monoNs) {
        if (!beyondRange) {
            gapsInRange.advance(monoNs);
        }
    }

    @Override
    public void runFinished() {
        if (!beyondRange && context.wallNs(context.nowNs()) >= range.sinceNs()) {
            enterRange();
            if (context.wallNs(context.nowNs()) < range.untilNs()) {
                boot.maps.synchronise(null);
            }
            boot.pokes |= context.features().stream()
                    .noneMatch(feature ->
                            feature.name().equals(Feature.TEXT_POKE) && Boolean.FALSE.equals(feature.available()));
        }
        open.values().forEach(this::lost);
        open.clear();
    }

    /** Completes the file, once the recording has been read. */
    public void finish() throws IOException {
        List<Gap> described = new ArrayList<>();
        gaps.values().forEach(described::add);
        boot.writer.finish(boot.run, boot.pokes, described);
    }

    public boolean hasKernelSymbols() {
        return boot.maps.hasSymbols();
    }

    /** The recorded kernel's /proc/kallsyms, as perf wants it. */
    public void writeKallsyms(OutputStream out) throws IOException {
        boot.maps.writeKallsyms(out);
    }

    /** How many samples were left out because damage had taken their event's definition. */
    public long undefinedSamples() {
        return undefinedSamples;
    }

    /** Pairs the clocks as they stand at the start of the range, since the wall clock may have been stepped. */
    private void enterRange() {
        if (!boot.reachesRange) {
            boot.reachesRange = true;
            RunStarted run = boot.run;
            Moment start = context.moment(run.monoNs());
            if (start.dated() && start.wallNs() < range.sinceNs()) {
                start = context.moment(Math.min(context.nowNs(), range.sinceNs() - context.wallNs(0)));
            }
            boot.run = new RunStarted(
                    run.host(),
                    run.bootId(),
                    run.kernelRelease(),
                    run.kernelBuildId(),
                    run.recorder(),
                    run.pid(),
                    run.cpus(),
                    start.monoNs(),
                    start.dated() ? start.wallNs() : null);
        }
    }

    /** One that lasts is told twice, and becomes one LOST record when it closes or its run ends. */
    private void gap(DatedGap dated) {
        Gap gap = dated.gap();
        Moment to = dated.to();
        if (to != null && to.wallNs() <= range.sinceNs()) {
            return;
        }
        gaps.put(gap.identity(), gap);
        if (to == null) {
            open.put(gap.identity(), gap);
        } else {
            open.remove(gap.identity());
            lost(gap);
        }
    }

    private void lost(Gap gap) {
        boot.writer.lost(gap, context.nowNs());
    }

    private void startOver() {
        try {
            file.truncate(0);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        gaps.clear();
        boot = new Boot(context, file);
    }
}
