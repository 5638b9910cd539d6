package dev.ktrail.perfdata.convert;

import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Rewrites the kernel's records, whatever their event's layout, in the one that {@link PerfRecord} reads. */
final class Transcoder {
    private final EventTable events;
    private final Bytes out = new Bytes();
    private final Stamp stamp = new Stamp();
    private final PerfRecord view = new PerfRecord();
    private long latestNs;
    private boolean untimed;

    Transcoder(EventTable events) {
        this.events = events;
    }

    /** Of the latest record. */
    Stamp stamp() {
        return stamp;
    }

    Bytes bytes() {
        return out;
    }

    PerfRecord view() {
        return view;
    }

    /** Whether any sample had no time, and so was dated one nanosecond after the record before it. */
    boolean sawUntimed() {
        return untimed;
    }

    /** Returns the cookie of its user frames if they are deferred, or else 0. */
    long sample(ByteBuffer in, EventTable.Descriptor from) {
        Attr attr = from.event().attr;
        FileFormat.skip(in, attr.words(SampleLayout.IDENTIFIER), Long.BYTES);
        long ip = attr.samples(SampleLayout.IP) ? in.getLong() : 0;
        stamp.read(in, attr.sampleType(), from.cpu());
        untimed |= !stamp.timed;
        date(stamp.timeNs == 0);
        out.begin(RecordType.SAMPLE, FileFormat.misc(in)).u64(from.event().id).u64(ip);
        long cookie =
                SampleTail.copy(attr, in, out.u32(stamp.pid).u32(stamp.tid).u64(stamp.timeNs));
        end();
        return cookie;
    }

    void sideBand(ByteBuffer in) {
        int bodyEnd = statedBodyEnd(in);
        EventTable.Descriptor from = bodyEnd < 0 ? events.ofTrailer(in) : findForwards(in, bodyEnd);
        Attr attr = from.event().attr;
        if (bodyEnd < 0) {
            bodyEnd = in.limit() - Stamp.trailerBytes(attr);
        }
        FileFormat.skip(in, bodyEnd - PerfRecord.HEADER_BYTES, 1);
        stamp.read(in, Stamp.trailerBytes(attr) == 0 ? 0 : attr.sampleType() & Stamp.TRAILER_FIELDS, from.cpu());
        date(!stamp.timed);
        int misc = FileFormat.misc(in);
        // Before the fix of the inflated size, this bit too could leak from another listener's record.
        if (FileFormat.type(in) == RecordType.MMAP2 && !stamp.synthesised() && !attr.has(Attr.FLAG_BUILD_ID)) {
            misc &= ~FileFormat.MISC_MMAP_BUILD_ID;
        }
        out.begin(FileFormat.type(in), misc)
                .put(in, PerfRecord.HEADER_BYTES, bodyEnd - PerfRecord.HEADER_BYTES)
                .align();
        out.u32(stamp.pid).u32(stamp.tid).u64(stamp.timeNs).u64(from.event().id);
        end();
    }

    /** Where the trailer starts in the three types whose size the kernel may have inflated; otherwise negative. */
    private static int statedBodyEnd(ByteBuffer in) {
        int type = FileFormat.type(in);
        if (type != RecordType.KSYMBOL && type != RecordType.BPF_EVENT && type != RecordType.TEXT_POKE) {
            return -1;
        }
        ByteBuffer body = in.duplicate().order(ByteOrder.LITTLE_ENDIAN);
        FileFormat.skip(body, 2, Long.BYTES);
        if (type == RecordType.TEXT_POKE) {
            return FileFormat.align(20 + body.getChar(16) + body.getChar(18));
        }
        if (type == RecordType.KSYMBOL) {
            FileFormat.text(body);
        }
        return FileFormat.align(body.position());
    }

    /**
     * Stale bytes may follow the trailer, so its length is not known. Each length is tried, and the right one has the
     * id of an event whose trailer is that long.
     */
    private EventTable.Descriptor findForwards(ByteBuffer in, int bodyEnd) {
        int longest = Math.min(in.limit() - bodyEnd, 8 * Long.bitCount(Stamp.TRAILER_FIELDS));
        for (int length = 8; length <= longest; length += 8) {
            EventTable.Descriptor found = events.listedAt(in, bodyEnd + length);
            if (found != null && Stamp.trailerBytes(found.event().attr) == length) {
                return found;
            }
        }
        return events.first();
    }

    private void date(boolean inFileOrder) {
        if (inFileOrder) {
            stamp.timeNs = latestNs + 1;
        }
        latestNs = Math.max(latestNs, stamp.timeNs);
    }

    private void end() {
        if (!view.moveTo(out.align().record().content(), 0) || !view.wellFormed()) {
            throw new BufferUnderflowException();
        }
    }
}
