package dev.ktrail.perfdata.convert;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file's events, and which of them wrote a record. */
public final class EventTable {
    public static final int MAX_EVENTS = 1 << 15;
    static final int MAX_IDS = 1 << 20;

    /** Fields that stand ahead of a sample's plain id, and behind a trailer's. */
    private static final long BEFORE_ID = SampleLayout.IP | SampleLayout.TID | SampleLayout.TIME | Attr.ADDR;

    private static final long AFTER_ID = Attr.STREAM_ID | Attr.CPU;

    /** One event. Its {@code id} is the only one that its transcoded records carry. */
    static final class Entry {
        final Attr attr;
        final long id;

        @Nullable
        String name;

        /** Where its samples go; null until its definition is out. */
        @Nullable
        RecordStream stream;

        private Entry(Attr attr, long id) {
            this.attr = attr;
            this.id = id;
        }
    }

    /** One of an event's descriptors; {@code cpu} is negative if it follows a thread, or is unknown. */
    record Descriptor(Entry event, int cpu) {}

    private final List<Entry> events = new ArrayList<>();
    private final Map<Long, Descriptor> byId = new HashMap<>();
    private @Nullable Descriptor first;
    private @Nullable Descriptor latest;
    private long latestId;

    public void add(Attr attr, ByteBuffer ids) {
        if (events.size() == MAX_EVENTS || byId.size() + ids.remaining() / Long.BYTES > MAX_IDS) {
            throw new DamagedException(
                    "events exceed the limit of " + MAX_EVENTS + ", or their ids that of " + MAX_IDS);
        }
        Entry event = new Entry(attr, events.size() + 1L);
        Descriptor descriptor = new Descriptor(event, -1);
        if (events.isEmpty()) {
            first = descriptor;
        }
        events.add(event);
        while (ids.remaining() >= Long.BYTES) {
            byId.put(ids.getLong(), descriptor);
        }
        latest = null;
    }

    /** PERF_RECORD_ID_INDEX gives the CPU of records that do not say it: {@code u64 count x u64 id, ring, cpu, tid}. */
    void readIndex(ByteBuffer body) {
        latest = null;
        for (long count = body.getLong(); count > 0; count--) {
            ByteBuffer row = FileFormat.take(body, 4 * Long.BYTES);
            byId.computeIfPresent(row.getLong(0), (_, known) -> new Descriptor(known.event(), row.getInt(16)));
        }
    }

    List<Entry> all() {
        return events;
    }

    boolean any(long flag) {
        return events.stream().anyMatch(event -> event.attr.has(flag));
    }

    private @Nullable Descriptor byId(long id) {
        if (latest == null || id != latestId) {
            latestId = id;
            latest = byId.get(id);
        }
        return latest;
    }

    /** Perf sees to it that all events have their id in one place, so the first one's layout tells where. */
    Descriptor ofSample(ByteBuffer record) {
        Descriptor fallback = first();
        Attr attr = fallback.event().attr;
        if (!attr.samples(SampleLayout.IDENTIFIER | Attr.ID)) {
            return fallback;
        }
        long id = word(record, attr.samples(SampleLayout.IDENTIFIER) ? 8 : 8 + 8 * attr.words(BEFORE_ID));
        Descriptor found = byId(id);
        if (found == null && id != 0 && events.size() > 1) {
            throw new DamagedException("a sample is of no event that the file lists");
        }
        return found == null ? fallback : found;
    }

    /** The writer of a record that is no sample. What perf made up has id 0 and the first event's layout. */
    Descriptor ofTrailer(ByteBuffer record) {
        Descriptor found = listedAt(record, record.limit());
        return found == null ? first() : found;
    }

    /** The descriptor that a trailer names, if one ends at {@code end}. */
    @Nullable
    Descriptor listedAt(ByteBuffer record, int end) {
        Attr attr = first().event().attr;
        if (!attr.has(Attr.FLAG_SAMPLE_ID_ALL) || !attr.samples(SampleLayout.IDENTIFIER | Attr.ID)) {
            return null;
        }
        int behind = attr.samples(SampleLayout.IDENTIFIER) ? 0 : attr.words(AFTER_ID);
        return byId(word(record, end - 8 - 8 * behind));
    }

    Descriptor first() {
        if (first == null) {
            throw new DamagedException("a record comes before any event is described");
        }
        return first;
    }

    private static long word(ByteBuffer record, int offset) {
        if (offset < 8 || offset > record.limit() - Long.BYTES) {
            throw new BufferUnderflowException();
        }
        return record.getLong(offset);
    }
}
