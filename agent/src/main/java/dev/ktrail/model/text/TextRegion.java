package dev.ktrail.model.text;

import dev.ktrail.format.perf.TextPoke;
import org.jspecify.annotations.Nullable;

/** The code of the kernel image, a module or a dynamic symbol: what was stored of it, and what was written since. */
final class TextRegion {
    private final @Nullable StoredText stored;
    /** Only what departs from the stored code, so that undoing a change frees its memory. */
    private final SparseBytes written = new SparseBytes();
    /** What pokes replaced, where the stored code does not tell. */
    private final SparseBytes replaced = new SparseBytes();

    private final boolean storedFirst;

    TextRegion() {
        this(null, false);
    }

    /** @param storedFirst whether the stored code is older than every poke; a module's is read after its first ones */
    TextRegion(@Nullable StoredText stored, boolean storedFirst) {
        this.stored = stored;
        this.storedFirst = storedFirst;
    }

    SparseBytes written() {
        return written;
    }

    int get(long address) {
        int value = written.get(address);
        return value != SparseBytes.UNKNOWN ? value : stored(address);
    }

    int stored(long address) {
        return stored == null ? SparseBytes.UNKNOWN : stored.get(address);
    }

    /** The first value that the recording knew there. */
    int original(long address) {
        int value = replaced.has(address) ? replaced.get(address) : storedOriginal(address);
        return value != SparseBytes.UNKNOWN ? value : get(address);
    }

    private int storedOriginal(long address) {
        return storedFirst ? stored(address) : SparseBytes.UNKNOWN;
    }

    void set(long address, int value) {
        written.put(address, value == stored(address) ? SparseBytes.UNKNOWN : value);
    }

    /** A poke with no old side writes new code; one with no new side releases it. */
    void apply(TextPoke poke) {
        byte[] oldBytes = poke.oldBytes();
        byte[] newBytes = poke.newBytes();
        for (int i = 0; i < Math.max(oldBytes.length, newBytes.length); i++) {
            long address = poke.address() + i;
            int value = i < newBytes.length ? newBytes[i] & 0xff : SparseBytes.UNKNOWN;
            if (i >= oldBytes.length || i >= newBytes.length) {
                replaced.remove(address);
            } else if (storedOriginal(address) == SparseBytes.UNKNOWN) {
                int original = replaced.has(address) ? replaced.get(address) : oldBytes[i] & 0xff;
                replaced.put(address, original == value ? SparseBytes.UNKNOWN : original);
            }
            set(address, value);
        }
    }
}
