package dev.ktrail.model.text;

import java.util.Arrays;

/**
 * A value and 16 flag bits for each of some 8-byte words of memory. Open addressing keeps a storm's 40,000 sites in
 * two megabytes, and the table shrinks again as they go. A word with no flag set is absent.
 */
final class WordMap {
    private static final int MIN_SLOTS = 8;

    private long[] words = new long[MIN_SLOTS];
    private long[] values = new long[MIN_SLOTS];
    private char[] flags = new char[MIN_SLOTS];
    private int size;

    int size() {
        return size;
    }

    int flags(long word) {
        return flags[slot(word)];
    }

    /** Meaningless for an absent word. */
    long value(long word) {
        return values[slot(word)];
    }

    void put(long word, long value, int newFlags) {
        int slot = slot(word);
        if (newFlags == 0) {
            if (flags[slot] != 0) {
                remove(slot);
            }
            return;
        }
        size += flags[slot] == 0 ? 1 : 0;
        words[slot] = word;
        values[slot] = value;
        flags[slot] = (char) newFlags;
        if (size > words.length / 4 * 3) {
            resize(words.length * 2);
        }
    }

    /** Every word, ascending. */
    long[] words() {
        long[] present = new long[size];
        int count = 0;
        for (int slot = 0; slot < words.length; slot++) {
            if (flags[slot] != 0) {
                present[count++] = words[slot];
            }
        }
        Arrays.sort(present);
        return present;
    }

    private int slot(long word) {
        int slot = home(word);
        while (flags[slot] != 0 && words[slot] != word) {
            slot = (slot + 1) & (words.length - 1);
        }
        return slot;
    }

    private int home(long word) {
        return (int) ((word * 0x9e3779b97f4a7c15L) >>> 32) & (words.length - 1);
    }

    /** Moves later entries of the probe sequence up, so that no tombstone is needed. */
    private void remove(int slot) {
        int mask = words.length - 1;
        int hole = slot;
        for (int next = (hole + 1) & mask; flags[next] != 0; next = (next + 1) & mask) {
            if (((next - home(words[next])) & mask) >= ((next - hole) & mask)) {
                words[hole] = words[next];
                values[hole] = values[next];
                flags[hole] = flags[next];
                hole = next;
            }
        }
        flags[hole] = 0;
        size--;
        if (words.length > MIN_SLOTS && size < words.length / 8) {
            resize(words.length / 2);
        }
    }

    private void resize(int slots) {
        long[] oldWords = words;
        long[] oldValues = values;
        char[] oldFlags = flags;
        words = new long[slots];
        values = new long[slots];
        flags = new char[slots];
        for (int old = 0; old < oldWords.length; old++) {
            if (oldFlags[old] != 0) {
                int slot = slot(oldWords[old]);
                words[slot] = oldWords[old];
                values[slot] = oldValues[old];
                flags[slot] = oldFlags[old];
            }
        }
    }
}
