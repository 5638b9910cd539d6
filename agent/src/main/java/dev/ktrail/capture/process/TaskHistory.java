package dev.ktrail.capture.process;

import dev.ktrail.format.perf.Comm;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TaskChange;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * The latest COMM, FORK and MMAP2 records of all processes, so that one that has already exited can still be named.
 *
 * <p>It is a circular log in which each record is preceded by the position of the previous record whose pid has the
 * same hash. Adding allocates nothing, and a lookup reads one chain. Any thread may call it.
 */
public final class TaskHistory {
    private static final int CHAINS = 1 << 12;
    private static final int LINK_BYTES = Long.BYTES;
    private static final int NONE = -1;

    /** A parsed record: a {@link Comm}, a {@link TaskChange} for a fork, or an {@link Mmap}. */
    record Entry(long timeNs, Record what) {}

    private final ByteBuffer log;
    private final long[] newest = new long[CHAINS];
    private long written;

    /** @param log little-endian, and longer than any record */
    public TaskHistory(ByteBuffer log) {
        this.log = log;
        Arrays.fill(newest, NONE);
    }

    public synchronized void add(int pid, ByteBuffer source, int offset, int size) {
        int at = (int) (written % log.capacity());
        if (LINK_BYTES + size > log.capacity() - at) {
            written += log.capacity() - at;
            at = 0;
        }
        int chain = pid & (CHAINS - 1);
        log.putLong(at, newest[chain]).put(at + LINK_BYTES, source, offset, size);
        newest[chain] = written;
        written += LINK_BYTES + size;
    }

    /** What is remembered of every process that has had this pid, oldest first. */
    List<Entry> of(int pid) {
        List<Entry> entries = new ArrayList<>();
        PerfRecord record = new PerfRecord();
        for (byte[] bytes : copies(pid).reversed()) {
            record.moveTo(ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN), 0);
            Record what = switch (record.type()) {
                case RecordType.COMM -> Comm.of(record);
                case RecordType.FORK -> TaskChange.of(record);
                default -> Mmap.of(record);
            };
            entries.add(new Entry(record.timeNs(), what));
        }
        entries.sort((a, b) -> Long.compare(a.timeNs(), b.timeNs()));
        return entries;
    }

    private synchronized List<byte[]> copies(int pid) {
        List<byte[]> copies = new ArrayList<>();
        long position = newest[pid & (CHAINS - 1)];
        while (position != NONE && position >= written - log.capacity()) {
            int record = (int) (position % log.capacity()) + LINK_BYTES;
            if (log.getInt(record + PerfRecord.HEADER_BYTES) == pid) {
                byte[] copy = new byte[log.getChar(record + 6)];
                log.get(record, copy);
                copies.add(copy);
            }
            position = log.getLong(record - LINK_BYTES);
        }
        return copies;
    }
}
