package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Segment;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Predicate;

/** What one stream of a run has stored, so that a gap can say how much of it someone destroyed. */
final class Ledger {
    private final Deque<Entry> entries = new ArrayDeque<>();
    private final Deque<Account> accounts = new ArrayDeque<>();

    /** One segment. */
    private static final class Entry {
        final Segment segment;
        final long startNs;
        int frames;
        long records;
        /** The queue file's length once it is closed. */
        long length = -1;

        Entry(Segment segment, long startNs) {
            this.segment = segment;
            this.startNs = startNs;
        }

        boolean asItWasClosed() {
            return Layout.size(segment.queueFile()) == length;
        }
    }

    /** A fact that must be stored again unless its segment keeps that many frames. */
    private record Account(Entry entry, int frames, Fact fact) {}

    void opened(Segment segment, long startNs) {
        entries.add(new Entry(segment, startNs));
    }

    /** Tells of a batch that has brought the latest segment to {@code frames}. */
    void stored(Batch batch, int frames) {
        Entry entry = entries.getLast();
        entry.frames = frames;
        if (batch instanceof Batch.Records records) {
            entry.records += records.count();
        } else if (batch instanceof Batch.Note note && Losses.mustBeKept(note.fact())) {
            accounts.add(new Account(entry, frames, note.fact()));
            if (accounts.size() > Losses.MAX_HELD) {
                accounts.remove();
            }
        }
    }

    void sealed(Segment segment) {
        for (Entry entry : entries) {
            if (entry.segment.equals(segment)) {
                entry.length = Layout.size(segment.queueFile());
            }
        }
    }

    void forget(Predicate<Segment> pruned) {
        entries.removeIf(entry -> pruned.test(entry.segment));
        accounts.removeIf(account -> pruned.test(account.entry.segment));
    }

    /**
     * Moves what is gone from the stream's end into {@code losses}. It stops at the latest closed segment that is as it
     * was; what is missing before that is damage, which readers see for themselves.
     */
    void audit(Losses losses) throws IOException {
        boolean anchored = false;
        for (var latestFirst = entries.descendingIterator(); latestFirst.hasNext(); ) {
            Entry entry = latestFirst.next();
            if (entry.asItWasClosed()) {
                anchored = true;
            } else if (!anchored || entry.length < 0) {
                salvage(entry, losses);
                if (entry.length == 0) {
                    latestFirst.remove();
                }
            }
        }
    }

    private void salvage(Entry entry, Losses losses) throws IOException {
        Remains remains = Remains.salvage(entry.segment, entry.frames, entry.records);
        if (remains.frames() < entry.frames) {
            Predicate<Account> gone = account -> account.entry == entry && account.frames > remains.frames();
            losses.destroyed(
                    Math.max(entry.startNs, remains.markNs()),
                    entry.records - remains.records(),
                    accounts.stream().filter(gone).map(Account::fact).toList());
            accounts.removeIf(gone);
        }
        entry.frames = remains.frames();
        entry.records = remains.records();
        entry.length = Layout.size(entry.segment.queueFile());
    }
}
