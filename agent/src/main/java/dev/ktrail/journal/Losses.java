package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunEnded;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** What one stream has failed to store, until a stored gap accounts for it. */
final class Losses {
    static final int MAX_HELD = 4096;

    private final RecordStream stream;
    private final List<Fact> held = new ArrayList<>();

    private final LongConsumer counter;

    private boolean open;
    private @Nullable Gap announced;
    private long fromNs = Long.MIN_VALUE;
    private long records;

    /** {@code counter} is told how many records each loss adds. */
    Losses(RecordStream stream, LongConsumer counter) {
        this.stream = stream;
        this.counter = counter;
    }

    /** Gaps, which are the only account of their records, and the run's end. No checkpoint repeats them all. */
    static boolean mustBeKept(Fact fact) {
        return fact instanceof Gap || fact instanceof RunEnded;
    }

    boolean isOpen() {
        return open;
    }

    /** Starts a gap, unless one is open. Readers tell gaps apart by their starts. */
    void open(long sinceNs) {
        if (!open) {
            open = true;
            fromNs = Math.max(sinceNs, fromNs + 1);
        }
    }

    /** Starts a gap that the stream can tell of while it lasts. */
    Gap announce(long sinceNs) {
        open(sinceNs);
        announced = gap();
        return announced;
    }

    /** Moves the start back over what was stored, but is gone. Earlier segments are told of later. */
    void destroyed(long sinceNs, long count, List<Fact> facts) {
        add(count);
        held.addAll(0, facts);
        fromNs = Math.min(fromNs, sinceNs);
        while (held.stream().anyMatch(this::passesForThisGap)) {
            fromNs++;
        }
    }

    void drop(Batch batch) {
        if (batch instanceof Batch.Records dropped) {
            add(dropped.count());
        } else if (batch instanceof Batch.Note note && mustBeKept(note.fact()) && held.size() < MAX_HELD) {
            held.add(note.fact());
        }
    }

    /** What to store if the loss ends at {@code toNs}. */
    List<Fact> account(long toNs) {
        List<Fact> facts = new ArrayList<>(held);
        if (announced != null && !announced.equals(gap())) {
            facts.add(announced.closedAt(toNs, 0L));
        }
        if (open) {
            facts.add(gap().closedAt(Math.max(fromNs, toNs), records));
        }
        return facts;
    }

    /** Tells that the {@link #account} is stored. */
    void close() {
        open = false;
        announced = null;
        records = 0;
        held.clear();
    }

    private void add(long count) {
        records += count;
        counter.accept(count);
    }

    private boolean passesForThisGap(Fact fact) {
        return fact instanceof Gap other
                && other.toNs() != null
                && other.identity().equals(gap().identity());
    }

    private Gap gap() {
        return new Gap(Gap.Reason.STORE_FAILED, stream, null, null, null, fromNs, null);
    }
}
