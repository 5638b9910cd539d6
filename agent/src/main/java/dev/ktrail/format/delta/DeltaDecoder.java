package dev.ktrail.format.delta;

import dev.ktrail.format.DamagedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The reading side of {@link Delta}. Its work is bounded by the output's size, whatever the input. */
public final class DeltaDecoder {
    /** A stretch stays in the first-level cache. */
    private static final int MAX_REPEATS = 255;

    private static final int GROUP_BYTES = Delta.GROUP * Long.BYTES;

    /** By size in words, where the latest such record starts; -1 if there is none. */
    private final int[] latest = new int[Delta.MAX_WORDS];

    private byte[] input = new byte[0];
    private byte[] output = input;
    private ByteBuffer words = ByteBuffer.wrap(output);

    // The read position in each section.
    private int shapeAt;
    private int lowTimeAt;
    private int highTimeAt;
    private int valueAt;

    private int size;
    private int timeOffset;
    private long time;

    /** Fills {@code into} up to {@code total}, or throws a {@link DamagedException}. */
    public void decode(byte[] encoded, int length, byte[] into, int total) {
        input = encoded;
        output = into;
        words = ByteBuffer.wrap(into, 0, total).order(ByteOrder.LITTLE_ENDIAN);
        time = size = 0;
        Arrays.fill(latest, -1);
        try {
            ByteBuffer lengths = ByteBuffer.wrap(input, 0, length).order(ByteOrder.LITTLE_ENDIAN);
            shapeAt = Delta.HEADER_BYTES;
            int lowTimes = shapeAt + lengths.getInt(0);
            int highTimes = lowTimes + lengths.getInt(4);
            int values = highTimes + lengths.getInt(8);
            lowTimeAt = lowTimes;
            highTimeAt = highTimes;
            valueAt = values;
            boolean adds = values + lengths.getInt(12) == length;
            for (int at = 0; adds && at < total; ) {
                next(at, total - at);
                at += size;
                if (size <= GROUP_BYTES && input[shapeAt] == 0) {
                    at = repeats(at, total);
                }
            }
            if (!adds || shapeAt != lowTimes || lowTimeAt != highTimes || highTimeAt != values || valueAt != length) {
                throw malformed();
            }
        } catch (IndexOutOfBoundsException e) {
            throw malformed();
        }
    }

    private void next(int at, int room) {
        int mask = input[shapeAt++] & 0xff;
        if ((mask & 1) == 0) {
            System.arraycopy(output, at - size, output, at, size);
        } else {
            changeHeader(at);
        }
        if (size == 0 || size > room) {
            throw malformed();
        }
        if (mask > 1) {
            apply(mask & ~1, at, size);
        }
        for (int first = GROUP_BYTES; first < size; first += GROUP_BYTES) {
            apply(input[shapeAt++] & 0xff, at + first, size - first);
        }
        stamp(at);
    }

    /** Decodes a stretch of short records that differ in time alone, by doubling, and returns where it ends. */
    private int repeats(int start, int total) {
        int most = Math.min(MAX_REPEATS, (total - start) / size);
        int count = 0;
        while (count < most && input[shapeAt + count] == 0) {
            count++;
        }
        shapeAt += count;
        int first = start - size;
        int end = start + count * size;
        for (int at = start; at < end; at += at - first) {
            System.arraycopy(output, first, output, at, Math.min(at - first, end - at));
        }
        for (int at = start; at < end; at += size) {
            stamp(at);
        }
        return end;
    }

    private void stamp(int at) {
        long high = input[highTimeAt++];
        if (high < 0) {
            high = varint(highTimeAt - 1);
            highTimeAt = varintEnd(highTimeAt - 1);
        }
        time += (Delta.unzigzag(high) << 8) | (input[lowTimeAt++] & 0xff);
        words.putLong(at + timeOffset, time);
    }

    /** Starts a record whose header is not the previous one's, as a copy of its reference. */
    private void changeHeader(int at) {
        latest[size / Long.BYTES] = at - size;
        long header = word(shapeAt);
        shapeAt += Long.BYTES;
        int count = Delta.words(header);
        size = count * Long.BYTES;
        timeOffset = Delta.timeWord(header, count) * Long.BYTES;
        if (latest[count] >= 0) {
            System.arraycopy(output, latest[count], output, at, size);
        } else {
            Arrays.fill(output, at, at + size, (byte) 0);
        }
        words.putLong(at, header);
    }

    private void apply(int mask, int at, int room) {
        for (int bits = mask; bits != 0; bits &= bits - 1) {
            int offset = Integer.numberOfTrailingZeros(bits) * Long.BYTES;
            if (offset >= room) {
                throw malformed();
            }
            long difference = input[valueAt++];
            if (difference < 0) {
                difference = varint(valueAt - 1);
                valueAt = varintEnd(valueAt - 1);
            }
            if (difference == 0) {
                words.putLong(at + offset, word(valueAt));
                valueAt += Long.BYTES;
            } else {
                words.putLong(at + offset, words.getLong(at + offset) + Delta.unzigzag(difference));
            }
        }
    }

    private long varint(int start) {
        long value = 0;
        for (int at = start, shift = 0; ; at++, shift += 7) {
            value |= (input[at] & 0x7fL) << shift;
            if (input[at] >= 0) {
                return value;
            }
        }
    }

    private int varintEnd(int start) {
        int at = start;
        while (input[at] < 0) {
            at++;
        }
        return at + 1;
    }

    private long word(int at) {
        long value = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            value |= (input[at + i] & 0xffL) << (8 * i);
        }
        return value;
    }

    private static DamagedException malformed() {
        return new DamagedException("a batch's delta coding is malformed");
    }
}
