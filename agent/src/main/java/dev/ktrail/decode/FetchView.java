package dev.ktrail.decode;

import dev.ktrail.format.Page;
import dev.ktrail.format.fact.Fetch;
import dev.ktrail.format.perf.PerfRecord;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Reads what the kernel fetched into a sample's payload, and tells it from what a fault left there. */
final class FetchView {
    /** Ends a string that was longer. */
    private static final String CUT = "…";

    private final Sample sample;

    FetchView(Sample sample) {
        this.sample = sample;
    }

    boolean hasNumber(Fetch fetch) {
        Integer witness = fetch.witness();
        if (witness == null || !holds(fetch.offset(), fetch.bytes()) || storedBytes(witness) == 0) {
            return false;
        }
        Fetch.Pointer pointer = fetch.pointer();
        return pointer == null
                || (holds(pointer.offset(), Long.BYTES)
                        && ((u64(pointer.offset()) + pointer.displacement()) & (Page.BYTES - 1)) + fetch.bytes()
                                <= Page.BYTES);
    }

    long number(Fetch fetch) {
        PerfRecord record = sample.record();
        int at = sample.rawOffset() + fetch.offset();
        return switch (fetch.bytes()) {
            case 1 -> record.u8(at);
            case 2 -> record.u16(at);
            case Long.BYTES -> record.u64(at);
            case Integer.BYTES -> record.s32(at);
            default -> 0;
        };
    }

    /** Null if it could not be read. */
    @Nullable
    String text(Fetch fetch) {
        Integer length = fetch.length();
        Integer last = fetch.lastLocation();
        return length != null ? counted(fetch, length) : last != null ? terminated(fetch, last) : null;
    }

    private @Nullable String terminated(Fetch fetch, int last) {
        int stored = storedBytes(fetch.offset());
        if (stored == 0 || !holds(last, Integer.BYTES)) {
            return null;
        }
        int start = start(fetch.offset());
        int length = stored - 1;
        if (length >= fetch.bytes()) {
            // A character array that is full lacks the NUL, and the kernel read on past it.
            boolean array = fetch.bytes() < Page.BYTES - 1;
            return string(start, Math.max(0, fetch.bytes())) + (array ? "" : CUT);
        }
        // A string that is too long to measure gets the room that was meant for those after it.
        boolean cut = claimedBytes(last) == 0 && start(last) == start + stored;
        return string(start, length) + (cut ? CUT : "");
    }

    /** A uprobe fills in zeros for what it cannot read. */
    private @Nullable String counted(Fetch fetch, int lengthOffset) {
        if (!holds(lengthOffset, Long.BYTES) || !holds(fetch.offset(), fetch.bytes()) || u64(lengthOffset) < 0) {
            return null;
        }
        long length = u64(lengthOffset);
        byte[] bytes = sample.record().copy(sample.rawOffset() + fetch.offset(), (int) Math.min(length, fetch.bytes()));
        if (length > 0 && Arrays.equals(bytes, new byte[bytes.length])) {
            return null;
        }
        return new String(bytes, StandardCharsets.UTF_8) + (length > bytes.length ? CUT : "");
    }

    /**
     * A string's size with its NUL; 0 if it faulted. In newer kernels a fault on the way to the string leaves the room
     * that it was offered in place of its size, which shows in that the next string starts at the same place.
     */
    private int storedBytes(int location) {
        if (!holds(location, 2 * Integer.BYTES)) {
            return 0;
        }
        int bytes = claimedBytes(location);
        return start(location + Integer.BYTES) == start(location) + bytes && holds(start(location), bytes) ? bytes : 0;
    }

    private int start(int location) {
        return sample.record().u16(sample.rawOffset() + location);
    }

    private int claimedBytes(int location) {
        return sample.record().u16(sample.rawOffset() + location + Short.BYTES);
    }

    private long u64(int offset) {
        return sample.record().u64(sample.rawOffset() + offset);
    }

    private String string(int offset, int bytes) {
        return sample.record().string(sample.rawOffset() + offset, sample.rawOffset() + offset + bytes);
    }

    private boolean holds(int offset, int bytes) {
        return offset >= 0 && bytes >= 0 && (long) offset + bytes <= sample.rawLength();
    }
}
