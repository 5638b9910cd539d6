package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.model.text.TextMismatch.Cause;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** The bytes of the kernel image that are still not what pokes made them, each with the value that it should have. */
final class Standing {
    private final TextRegion image;
    private final Map<Cause, SparseBytes> expected = new EnumMap<>(Cause.class);

    Standing(TextRegion image) {
        this.image = image;
    }

    SparseBytes expected(Cause cause) {
        return expected.computeIfAbsent(cause, _ -> new SparseBytes());
    }

    void add(TextMismatch mismatch) {
        for (int i = 0; i < mismatch.oldBytes().length; i++) {
            long address = mismatch.address() + i;
            int found = mismatch.newBytes()[i] & 0xff;
            // A poke may have overwritten it while the verdict waited.
            if (mismatch.oldBytes()[i] != mismatch.newBytes()[i] && image.get(address) == found) {
                add(address, mismatch.oldBytes()[i] & 0xff, mismatch.cause());
            }
        }
    }

    /** An unexplained byte stays so until it is put right, however it changes meanwhile. */
    void add(long address, int oldValue, Cause cause) {
        Cause lasting = expected(Cause.UNEXPLAINED).has(address) ? Cause.UNEXPLAINED : cause;
        int proper = oldValue;
        for (SparseBytes bytes : expected.values()) {
            proper = bytes.has(address) ? bytes.get(address) : proper;
            bytes.remove(address);
        }
        if (image.get(address) != proper) {
            expected(lasting).put(address, proper);
        }
    }

    /** Makes a byte unexplained whatever was believed of it, and returns whether it was not. */
    boolean overrule(long address, int proper) {
        boolean news = !expected(Cause.UNEXPLAINED).has(address);
        poked(address, 1);
        expected(Cause.UNEXPLAINED).put(address, proper);
        return news;
    }

    void poked(long address, int length) {
        for (SparseBytes bytes : expected.values()) {
            for (int i = 0; i < length; i++) {
                bytes.remove(address + i);
            }
        }
    }

    List<TextMismatch> list(Context context) {
        List<TextMismatch> all = new ArrayList<>();
        expected.forEach((cause, bytes) -> {
            Differences differences = new Differences(context, image);
            for (long address : bytes.addresses()) {
                differences.add(address, bytes.get(address), image.get(address), cause);
            }
            differences.mismatches().forEach(found -> all.add(found.settled(found.at(), cause)));
        });
        all.sort(Comparator.comparingLong(TextMismatch::address));
        return all;
    }
}
