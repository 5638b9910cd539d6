package dev.ktrail.perfdata.convert;

import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.ByteBuffer;

/** Who wrote the present record, where and when. One is reused for every record. */
final class Stamp {
    static final long TRAILER_FIELDS =
            SampleLayout.TID | SampleLayout.TIME | Attr.ID | Attr.STREAM_ID | Attr.CPU | SampleLayout.IDENTIFIER;

    private static final int MAX_CPUS = 1 << 13;
    /** Beyond any clock, and far enough from overflow. */
    static final long MAX_TIME_NS = 1L << 62;

    int pid;
    int tid;
    int cpu;
    long timeNs;
    /** False if the event records no time. A time of 0 marks what perf made up from /proc. */
    boolean timed;

    static int trailerBytes(Attr attr) {
        return attr.has(Attr.FLAG_SAMPLE_ID_ALL) ? 8 * attr.words(TRAILER_FIELDS) : 0;
    }

    /**
     * Reads the fields from the thread to the CPU, which samples and trailers have in the same order.
     *
     * @param fields the {@code sample_type} bits that are present
     */
    void read(ByteBuffer in, long fields, int ringCpu) {
        boolean threaded = (fields & SampleLayout.TID) != 0;
        pid = threaded ? in.getInt() : -1;
        tid = threaded ? in.getInt() : -1;
        timed = (fields & SampleLayout.TIME) != 0;
        timeNs = timed ? in.getLong() : 0;
        if (timeNs < 0 || timeNs > MAX_TIME_NS) {
            timeNs = 0;
        }
        FileFormat.skip(in, Long.bitCount(fields & (Attr.ADDR | Attr.ID | Attr.STREAM_ID)), Long.BYTES);
        cpu = (fields & Attr.CPU) != 0 ? (int) in.getLong() : ringCpu;
        if (cpu < 0 || cpu >= MAX_CPUS) {
            cpu = -1;
        }
    }

    Stamp copy() {
        Stamp copy = new Stamp();
        copy.pid = pid;
        copy.tid = tid;
        copy.cpu = cpu;
        copy.timeNs = timeNs;
        copy.timed = timed;
        return copy;
    }

    boolean synthesised() {
        return timed && timeNs == 0;
    }
}
