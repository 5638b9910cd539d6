package dev.ktrail.perfdata.write;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * Writes one boot's records, given in time order, as a perf.data that perf 6.1 and later read. Each record gains its
 * CPU and loses any excess that the kernel added to its size.
 *
 * <p>The methods that describe state date their record like the one before it. Ahead of the first, that is time 0,
 * which is also how perf marks what it learnt from /proc.
 */
public final class PerfDataWriter {
    /** Perf holds two rounds in memory while it sorts. */
    private static final int ROUND_BYTES = 1 << 20;

    private static final int PROT_READ_EXEC = 5;
    private static final int MAP_PRIVATE = 2;
    private static final int MAX_NAME_CHARS = 4096;

    private final FileChannel file;
    private final ExportedEvents events = new ExportedEvents();
    private final Bytes round = new Bytes();
    private final Bytes out = new Bytes();
    private long written = FileFormat.FILE_HEADER_BYTES;
    private long latestNs;

    /** {@code file} is empty and can seek. A failure to write it is an {@link UncheckedIOException}. */
    public PerfDataWriter(FileChannel file) {
        this.file = file;
    }

    /** The id that an event's samples get in the file. */
    public long idOf(EventDefinition definition) {
        return events.idOf(definition);
    }

    public void sample(PerfRecord sample, long id, int cpu) {
        out.begin(RecordType.SAMPLE, sample.misc()).u64(id).u64(sample.u64(16));
        out.u32(sample.pid()).u32(sample.tid()).u64(sample.timeNs()).u32(cpu).u32(0);
        int rest = PerfRecord.SAMPLE_PREFIX_BYTES;
        ByteBuffer tail =
                ByteBuffer.wrap(sample.copy(rest, sample.size() - rest)).order(ByteOrder.LITTLE_ENDIAN);
        setFormatId(tail, events.attrOf(id));
        append(out.put(tail, 0, tail.limit()).align(), sample.timeNs());
    }

    /** Perf finds a tracepoint's format by the id that starts its payload, so that follows any renumbering. */
    private static void setFormatId(ByteBuffer tail, Attr attr) {
        if (attr.type() == Attr.TYPE_TRACEPOINT && attr.samples(SampleLayout.RAW) && tail.limit() >= Long.BYTES) {
            long chainWords =
                    attr.samples(SampleLayout.CALLCHAIN) ? 1 + Math.clamp(tail.getLong(0), 0, tail.limit()) : 0;
            long payload = chainWords * Long.BYTES + Integer.BYTES;
            if (payload + Short.BYTES <= tail.limit()) {
                tail.putShort((int) payload, (short) attr.config());
            }
        }
    }

    /** A record that is no sample. */
    public void sideBand(PerfRecord record, int cpu) {
        body(record);
        trailer(record.pid(), record.tid(), record.timeNs(), cpu);
    }

    /** A record from before the exported range that later ones depend on. */
    public void state(PerfRecord record) {
        body(record);
        trailer(record.pid(), record.tid(), latestNs, -1);
    }

    public void comm(int pid, int tid, String name) {
        name(out.begin(RecordType.COMM, 0).u32(pid).u32(tid), name);
        trailer(pid, tid, latestNs, -1);
    }

    public void userMapping(int pid, ExistingProcess.Mapping mapping) {
        byte[] id = FileFormat.buildId(mapping.buildId());
        out.begin(RecordType.MMAP2, FileFormat.MISC_USER | (id.length > 0 ? FileFormat.MISC_MMAP_BUILD_ID : 0));
        out.u32(pid).u32(pid).u64(mapping.address()).u64(mapping.length()).u64(mapping.fileOffset());
        out.u32(id.length)
                .put(Arrays.copyOf(id, FileFormat.BUILD_ID_BYTES))
                .u32(PROT_READ_EXEC)
                .u32(MAP_PRIVATE);
        name(out, mapping.path());
        trailer(pid, pid, latestNs, -1);
    }

    /** The kernel image's code, which starts at {@code symbol}. */
    public void kernelMapping(String symbol, long address, long length) {
        mapping(FileFormat.KERNEL_MAP + symbol, address, length, address);
    }

    public void moduleMapping(String module, long address, long length) {
        mapping("[" + module + "]", address, length, 0);
    }

    public void ksymbol(Ksymbol symbol) {
        out.begin(RecordType.KSYMBOL, 0).u64(symbol.address()).u32((int) symbol.length());
        name(out.u16(symbol.kind()).u16(symbol.unregister() ? 1 : 0), symbol.name());
        trailer(0, 0, latestNs, -1);
    }

    /** Perf knows one kind of gap. One of unknown size becomes a loss of 0 records, which still raises its warning. */
    public void lost(Gap gap, long timeNs) {
        out.begin(RecordType.LOST, 0).u64(ExportedEvents.SIDE_BAND_ID).u64(Objects.requireNonNullElse(gap.count(), 0L));
        trailer(0, 0, Math.max(latestNs, timeNs), Objects.requireNonNullElse(gap.cpu(), -1));
    }

    /**
     * Completes the file.
     *
     * @param run its times pair the two clocks at the start of what was written
     * @param pokes whether the kernel reported text pokes
     */
    public void finish(RunStarted run, boolean pokes, List<Gap> gaps) throws IOException {
        endRound();
        new Sections(events, pokes, run, gaps).write(file, written);
    }

    private void mapping(String name, long address, long length, long fileOffset) {
        name(
                out.begin(RecordType.MMAP, FileFormat.MISC_KERNEL)
                        .u32(-1)
                        .u32(0)
                        .u64(address)
                        .u64(length)
                        .u64(fileOffset),
                name);
        trailer(-1, 0, latestNs, -1);
    }

    private void body(PerfRecord record) {
        int from = PerfRecord.HEADER_BYTES;
        out.begin(record.type(), record.misc()).put(record.copy(from, record.bodyEnd() - from));
    }

    private static void name(Bytes record, String name) {
        record.text(name.substring(0, Math.min(name.length(), MAX_NAME_CHARS)));
    }

    private void trailer(int pid, int tid, long timeNs, int cpu) {
        append(out.align().u32(pid).u32(tid).u64(timeNs).u32(cpu).u32(0).u64(ExportedEvents.SIDE_BAND_ID), timeNs);
    }

    private void append(Bytes record, long timeNs) {
        latestNs = Math.max(latestNs, timeNs);
        round.put(record.record().content(), 0, record.size());
        if (round.size() >= ROUND_BYTES) {
            try {
                endRound();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private void endRound() throws IOException {
        round.u32(FileFormat.RECORD_ROUND).u16(0).u16(PerfRecord.HEADER_BYTES).writeTo(file, written);
        written += round.size();
        round.clear();
    }
}
