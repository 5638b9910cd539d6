package dev.ktrail.model.text;

import dev.ktrail.format.fact.CodeCheck;
import java.util.HexFormat;
import java.util.stream.IntStream;

/** A stretch of kernel code at one moment, beside the first bytes that the recording knew there. */
public final class Code {
    /** In place of a byte's value. */
    public static final int UNKNOWN = SparseBytes.UNKNOWN;

    private final long address;
    private final int[] present;
    private final int[] original;

    Code(long address, int[] present, int[] original) {
        this.address = address;
        this.present = present;
        this.original = original;
    }

    static Code of(CodeCheck.Deviation deviation) {
        return new Code(deviation.from(), values(deviation.found()), values(deviation.expected()));
    }

    private static int[] values(String hex) {
        return IntStream.range(0, hex.length() / 2)
                .map(at -> HexFormat.fromHexDigits(hex, 2 * at, 2 * at + 2))
                .toArray();
    }

    public long address() {
        return address;
    }

    public int length() {
        return present.length;
    }

    /** From 0 to 255, or {@link #UNKNOWN}. */
    public int at(int offset) {
        return present[offset];
    }

    public boolean changed(int offset) {
        return present[offset] != original[offset];
    }

    /** The bytes from {@code offset} up to the first that is unknown, and at most {@code limit} of them. */
    public byte[] known(int offset, int limit) {
        int length = 0;
        while (length < limit && offset + length < present.length && present[offset + length] != UNKNOWN) {
            length++;
        }
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) present[offset + i];
        }
        return bytes;
    }

    /** The code as the recording first knew it. */
    public Code original() {
        return new Code(address, original, original);
    }

    /** This code, with what a mismatch replaced as the only thing that has changed. */
    public Code changedBy(TextMismatch mismatch) {
        int[] before = present.clone();
        int[] after = present.clone();
        for (int i = 0; i < mismatch.oldBytes().length; i++) {
            long offset = mismatch.address() + i - address;
            if (offset >= 0 && offset < before.length) {
                before[(int) offset] = mismatch.oldBytes()[i] & 0xff;
                after[(int) offset] = mismatch.newBytes()[i] & 0xff;
            }
        }
        return new Code(address, after, before);
    }
}
