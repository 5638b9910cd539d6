package dev.ktrail.journal.frame;

import dev.ktrail.format.DamagedException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** The reading side of {@link Delta}. Its work and memory are bounded by the output's size, whatever the input. */
final class DeltaDecoder {
    private final int[] latest = new int[Delta.MAX_WORDS];
    /** The read position in each section. */
    private final int[] cursors = new int[Delta.SECTIONS];

    private final int[] ends = new int[Delta.SECTIONS];
    private long[] words = new long[0];
    private byte[] input = new byte[0];
    private long header;
    private long time;

    /** Fills {@code out}, which may be backed by {@code encoded}, and returns how many bytes that took. */
    int decode(byte[] encoded, int length, ByteBuffer out) {
        int total = out.limit() / Long.BYTES;
        if (words.length < total) {
            words = new long[total + total / 4];
        }
        input = encoded;
        header = time = 0;
        Arrays.fill(latest, -1);
        try {
            findSections(length);
            for (int at = 0; at < total; ) {
                at += next(at, total - at);
            }
        } catch (IndexOutOfBoundsException e) {
            throw malformed();
        }
        if (!Arrays.equals(cursors, ends)) {
            throw malformed();
        }
        out.asLongBuffer().put(words, 0, total);
        return total * Long.BYTES;
    }

    private void findSections(int length) {
        ByteBuffer lengths = ByteBuffer.wrap(input, 0, length).order(ByteOrder.LITTLE_ENDIAN);
        long end = Delta.HEADER_BYTES;
        for (int section = 0; section < Delta.SECTIONS; section++) {
            cursors[section] = (int) end;
            end += Integer.toUnsignedLong(lengths.getInt(section * Integer.BYTES));
            ends[section] = (int) end;
        }
        if (end != length) {
            throw malformed();
        }
    }

    private int next(int at, int room) {
        long[] all = words;
        int mask = input[cursors[Delta.SHAPES]++] & 0xff;
        if ((mask & 1) != 0) {
            header = word(Delta.SHAPES);
            mask--;
        }
        int size = Delta.words(header);
        if (size == 0 || size > room) {
            throw malformed();
        }
        int reference = latest[size];
        latest[size] = at;
        if (reference < 0) {
            Arrays.fill(all, at, at + size, 0);
        } else {
            System.arraycopy(all, reference, all, at, size);
        }
        apply(mask, at, size);
        for (int word = 8; word < size; word += 8) {
            apply(input[cursors[Delta.SHAPES]++] & 0xff, at + word, size - word);
        }
        time += (Delta.unzigzag(varint(Delta.HIGH_TIMES)) << 8) | (input[cursors[Delta.LOW_TIMES]++] & 0xff);
        all[at] = header;
        all[at + Delta.timeWord(header, size)] = time;
        return size;
    }

    private void apply(int mask, int first, int room) {
        for (int bits = mask; bits != 0; bits &= bits - 1) {
            int word = Integer.numberOfTrailingZeros(bits);
            if (word >= room) {
                throw malformed();
            }
            long difference = varint(Delta.VALUES);
            words[first + word] =
                    difference == 0 ? word(Delta.VALUES) : words[first + word] + Delta.unzigzag(difference);
        }
    }

    private long varint(int section) {
        int at = cursors[section];
        byte next = input[at++];
        long value = next & 0x7f;
        for (int shift = 7; next < 0; shift += 7) {
            next = input[at++];
            value |= (next & 0x7fL) << shift;
        }
        cursors[section] = at;
        return value;
    }

    private long word(int section) {
        int at = cursors[section];
        long value = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            value |= (input[at + i] & 0xffL) << (8 * i);
        }
        cursors[section] = at + Long.BYTES;
        return value;
    }

    private static DamagedException malformed() {
        return new DamagedException("a batch's delta coding is malformed");
    }
}
