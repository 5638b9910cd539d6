package dev.ktrail.model.text;

import dev.ktrail.format.fact.TextScan;

/** When each byte of the kernel image was last poked, for as long as a scan might have raced with that. */
final class RecentPokes {
    private static final long KEEP_NS = TextScan.MAX_AGE_NS + TextScan.SETTLE_NS;

    /** A word's value is the time of its last poke; its flags are the bytes poked lately. */
    private final WordMap words = new WordMap();

    private long nextSweepNs = Long.MIN_VALUE;

    void add(long address, int length, long timeNs) {
        for (int i = 0; i < length; i++) {
            long word = (address + i) >>> 3;
            int earlier = words.value(word) < timeNs - KEEP_NS ? 0 : words.flags(word);
            words.put(word, timeNs, earlier | 1 << ((address + i) & 7));
        }
    }

    boolean pokedSince(long address, long timeNs) {
        long word = address >>> 3;
        return (words.flags(word) & 1 << (address & 7)) != 0 && words.value(word) >= timeNs;
    }

    /** Frees memory. It changes no answer, so it may be called at any pace. */
    void forgetBefore(long nowNs) {
        if (nowNs < nextSweepNs) {
            return;
        }
        nextSweepNs = nowNs + KEEP_NS / 4;
        for (long word : words.words()) {
            if (words.value(word) < nowNs - KEEP_NS) {
                words.put(word, 0, 0);
            }
        }
    }
}
