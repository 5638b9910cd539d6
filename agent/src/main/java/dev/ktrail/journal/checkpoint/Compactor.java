package dev.ktrail.journal.checkpoint;

import java.util.Set;

/** A stream's own rules for what still matters, beyond the latest fact of each key. */
interface Compactor {

    /** Takes every fact and record, in time order. */
    void fold(Kept item);

    /** Tells that everything before {@code markNs} has been folded. */
    default void advance(long markNs) {}

    void collect(Set<Kept> into);
}
