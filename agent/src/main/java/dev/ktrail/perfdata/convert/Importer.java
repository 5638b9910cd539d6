package dev.ktrail.perfdata.convert;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Turns a file's records, in the file's order, into one run's batches. */
public final class Importer {
    /** How much may wait for the run's start when a file has no rounds, or huge ones. */
    private static final long MAX_BYTES_BEFORE_START = 32 << 20;

    /** How long a thread that sleeps in the kernel may hold up live output, for the sake of its user frames. */
    private static final long LIVE_PATIENCE_NS = 1_000_000_000;

    /** The name of perf's workload until perf is ready and lets it run. */
    private static final String WORKLOAD = "perf-exec";

    private final String file;
    private final Metadata metadata;
    private final Problems problems;
    private final @Nullable KernelContext context;
    private final Batcher batcher;
    private final Transcoder transcoder;
    private final Definitions definitions;
    private final ReportedLoss losses;
    private final RecordedTasks identities;
    private final DeferredChains deferred;
    private final KernelMaps maps = new KernelMaps();
    private final IdleTask idle = new IdleTask();
    private long earliestNs = Long.MAX_VALUE;
    private long latestNs;
    /** The first sign that perf had finished copying the kernel's code. */
    private long readyNs = Long.MAX_VALUE;

    private int workload = -1;
    private long malformed;

    /** @param context null if the kernel's symbols and code are not wanted */
    public Importer(
            String file,
            boolean live,
            Metadata metadata,
            Problems problems,
            @Nullable KernelContext context,
            Batcher batcher) {
        this.file = file;
        this.metadata = metadata;
        this.problems = problems;
        this.context = context;
        this.batcher = batcher;
        this.transcoder = new Transcoder(metadata.events);
        this.definitions = new Definitions(metadata, batcher);
        this.losses = new ReportedLoss(batcher);
        this.identities = new RecordedTasks(batcher);
        this.deferred = new DeferredChains(batcher, live ? LIVE_PATIENCE_NS : Long.MAX_VALUE);
    }

    public long latestNs() {
        return latestNs;
    }

    /** Takes a record of the kernel's. Returns its time, or 0 if it has none or is of no use. */
    public long record(ByteBuffer record, String from) {
        deferred.passed(record.limit());
        try {
            if (!transcode(record)) {
                return 0;
            }
        } catch (BufferUnderflowException | DamagedException e) {
            malformed++;
            problems.add(
                    from, e instanceof DamagedException ? String.valueOf(e.getMessage()) : "a record is malformed");
            return 0;
        }
        Stamp stamp = transcoder.stamp();
        if (!stamp.synthesised()) {
            earliestNs = Math.min(earliestNs, stamp.timeNs);
            latestNs = Math.max(latestNs, stamp.timeNs);
            losses.passed(stamp);
        }
        if (batcher.queuedBytes() > MAX_BYTES_BEFORE_START) {
            start();
        }
        return stamp.timeNs;
    }

    private boolean transcode(ByteBuffer record) {
        switch (FileFormat.type(record)) {
            case RecordType.SAMPLE -> {
                EventTable.Descriptor from = metadata.events.ofSample(record);
                boolean userMode = (FileFormat.misc(record) & FileFormat.MISC_MODE_MASK) == FileFormat.MISC_USER;
                long cookie = transcoder.sample(record, from);
                if (userMode) {
                    idle.sampledInUserMode(transcoder.stamp().pid);
                }
                readyNs = Math.min(readyNs, transcoder.stamp().timeNs);
                emit(definitions.streamOf(from.event()), cookie);
            }
            case FileFormat.RECORD_CALLCHAIN_DEFERRED -> {
                int bodyBytes = sideBand(record).bodyEnd() - PerfRecord.HEADER_BYTES;
                deferred.chain(
                        FileFormat.take(record.position(PerfRecord.HEADER_BYTES), bodyBytes),
                        transcoder.stamp().timeNs);
            }
            case RecordType.KSYMBOL, RecordType.BPF_EVENT, RecordType.TEXT_POKE -> change(sideBand(record));
            case RecordType.MMAP, RecordType.MMAP2 -> mapping(sideBand(record));
            case RecordType.COMM, RecordType.FORK, RecordType.EXIT -> task(sideBand(record));
            case RecordType.LOST, RecordType.LOST_SAMPLES, RecordType.THROTTLE, RecordType.UNTHROTTLE -> {
                PerfRecord loss = sideBand(record);
                if (!metadata.isExport()) {
                    losses.record(loss, transcoder.stamp());
                }
            }
            default -> {
                return false;
            }
        }
        return true;
    }

    private PerfRecord sideBand(ByteBuffer record) {
        transcoder.sideBand(record);
        return transcoder.view();
    }

    private void change(PerfRecord record) {
        if (record.type() == RecordType.KSYMBOL && transcoder.stamp().synthesised() && !batcher.started()) {
            maps.listed(Ksymbol.of(record));
        } else {
            emit(RecordStream.CHANGES, 0);
        }
    }

    private void mapping(PerfRecord record) {
        int mode = record.misc() & FileFormat.MISC_MODE_MASK;
        if (mode == FileFormat.MISC_KERNEL) {
            maps.mapped(Mmap.of(record));
        } else if (mode == FileFormat.MISC_USER && (record.misc() & FileFormat.MISC_MMAP_DATA) == 0) {
            task(record);
        }
    }

    private void task(PerfRecord record) {
        if (record.type() == RecordType.COMM) {
            Comm comm = Comm.of(record);
            if (transcoder.stamp().synthesised()) {
                idle.listed(comm);
            }
            if (comm.name().equals(WORKLOAD) && transcoder.stamp().synthesised()) {
                workload = comm.pid();
            } else if (comm.pid() == workload && comm.exec()) {
                readyNs = Math.min(readyNs, transcoder.stamp().timeNs);
            }
        }
        identities.task(record, transcoder.stamp());
        emit(RecordStream.TASKS, 0);
    }

    /** @param cookie of a sample's deferred frames; 0 if the record is complete */
    private void emit(RecordStream stream, long cookie) {
        if (stream == RecordStream.CHANGES && !transcoder.stamp().synthesised()) {
            identities.change(transcoder.stamp());
        }
        if (cookie == 0) {
            batcher.add(stream, transcoder.stamp(), transcoder.bytes());
        } else {
            deferred.sample(cookie, stream, transcoder.stamp(), transcoder.bytes());
        }
    }

    /** No record that is still to come is older than this. */
    public void mark(long timeNs) {
        if (timeNs < earliestNs) {
            return;
        }
        start();
        identities.settleThrough(timeNs);
        reportMalformed();
        batcher.mark(deferred.settle(timeNs));
    }

    /** @param cut whether records are missing at the end */
    public void finish(boolean cut) {
        start();
        deferred.finish();
        latestNs = Math.max(latestNs, batcher.markNs());
        identities.settleThrough(Long.MAX_VALUE);
        reportMalformed();
        losses.finish(latestNs);
        // Other rings may have had more to say of any time since the last complete round.
        Fact end = cut
                ? new Gap(Gap.Reason.DAMAGED, null, null, null, null, batcher.markNs(), null)
                : new RunEnded("end of perf.data");
        batcher.note(RecordStream.CHANGES, latestNs, end);
        batcher.mark(latestNs + 1);
    }

    private void reportMalformed() {
        if (malformed > 0) {
            long fromNs = batcher.markNs();
            Gap gap = new Gap(Gap.Reason.DAMAGED, null, null, null, malformed, fromNs, Math.max(fromNs, latestNs));
            batcher.note(RecordStream.CHANGES, fromNs, gap);
            malformed = 0;
        }
    }

    private void start() {
        if (batcher.started()) {
            return;
        }
        boolean pokes = metadata.events.any(Attr.FLAG_TEXT_POKE);
        String architecture = metadata.architecture();
        if (pokes && architecture != null && !architecture.equals(FileFormat.ARCHITECTURE)) {
            throw new KtrailException("cannot read " + file + ": its text pokes are " + architecture
                    + " code, and ktrail knows only x86_64; use perf script --show-text-poke-events");
        }
        RunStarted run = metadata.run(earliestNs, maps.buildId);
        List<Fact> facts = new ArrayList<>();
        facts.add(KernelContext.feature(
                Feature.TEXT_POKE, pokes, "text pokes, so no change shows; use perf record --kcore"));
        facts.add(
                KernelContext.feature(Feature.TRACEFS, false, "list of hooked functions, so older hooks may not show"));
        if (transcoder.sawUntimed()) {
            facts.add(KernelContext.feature(
                    Feature.TIMESTAMPS, false, "times, so records are numbered; use perf record -T"));
        }
        // An export names the idle task itself, if its recorder could.
        if (idle.hasPidZero() && !metadata.isExport()) {
            facts.add(ExistingProcess.IDLE);
        }
        if (context != null) {
            ReadTime read = new ReadTime(run.monoNs(), Math.max(run.monoNs(), Math.min(readyNs, latestNs)));
            facts.addAll(context.facts(maps, read, problems));
        }
        definitions.publishAll();
        for (Gap gap : metadata.own(Gap.class)) {
            Long noted = gap.toNs() != null ? gap.toNs() : gap.fromNs();
            batcher.note(RecordStream.CHANGES, noted == null ? 0 : noted, gap);
        }
        batcher.start(run, facts);
    }
}
