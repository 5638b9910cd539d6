package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.text.TextMismatch.Cause;
import java.util.List;
import java.util.stream.IntStream;

/** The kernel image's code where a baseline gives all of it, and so scans can be judged against it. */
final class ImageText {
    private final Context context;
    private final TextBaseline baseline;
    private final StoredText stored;
    private final TextRegion region;
    private final Standing standing;
    private final RecentPokes recent = new RecentPokes();
    /** Bytes that a scan after a gap could not judge. What is found there later may still date from that gap. */
    private SparseBytes doubtful = new SparseBytes();

    ImageText(Context context, TextBaseline baseline) {
        this.context = context;
        this.baseline = baseline;
        this.stored = new StoredText(baseline.address(), baseline.text());
        this.region = new TextRegion(stored, true);
        this.standing = new Standing(region);
    }

    TextBaseline baseline() {
        return baseline;
    }

    TextRegion region() {
        return region;
    }

    Standing standing() {
        return standing;
    }

    RecentPokes recent() {
        return recent;
    }

    boolean covers(long address) {
        return stored.covers(address);
    }

    /** Applies a poke, and returns where its old bytes were not the model's. */
    List<TextMismatch> poke(TextPoke poke, boolean afterGap) {
        Differences differences = new Differences(context, region);
        // The baseline may already hold a poke that raced with its read.
        boolean judged =
                !context.replaying() && context.nowNs() > baseline.read().toNs() + TextScan.SETTLE_NS;
        for (int i = 0; i < poke.oldBytes().length; i++) {
            long address = poke.address() + i;
            if (judged) {
                differences.add(address, region.get(address), poke.oldBytes()[i] & 0xff, cause(address, afterGap));
            }
            doubtful.remove(address);
        }
        region.apply(poke);
        recent.add(poke.address(), poke.newBytes().length, context.nowNs());
        standing.poked(poke.address(), poke.newBytes().length);
        return differences.mismatches();
    }

    /**
     * Takes the scan's word for every byte that held still, and returns those on which the model was wrong.
     *
     * @throws DamagedException if the scan is unreadable
     */
    List<TextMismatch> scan(TextScan scan, boolean afterGap) {
        SparseBytes seen = bytes(scan.differences());
        SparseBytes unsteady = bytes(scan.unsteady());
        SparseBytes stillDoubtful = new SparseBytes();
        Differences differences = new Differences(context, region);
        for (long address : disagreements(seen, unsteady)) {
            int found = seen.has(address) ? seen.get(address) : stored.get(address);
            Cause cause = cause(address, afterGap);
            if (!unsteady.has(address)
                    && !recent.pokedSince(address, scan.read().fromNs() - TextScan.SETTLE_NS)) {
                differences.add(address, region.get(address), found, cause);
                region.set(address, found);
            } else if (cause == Cause.DURING_GAP) {
                stillDoubtful.put(address, 0);
            }
        }
        doubtful = stillDoubtful;
        return differences.mismatches();
    }

    /**
     * Returns what changed while no recorder ran, and carries over the alarms of the run before.
     *
     * @param pokedSinceNs bytes poked since then are this run's to explain
     */
    List<TextMismatch> follow(EarlierText earlier, long pokedSinceNs) {
        SparseBytes expected = bytes(earlier.expected());
        for (long address : expected.addresses()) {
            if (covers(address) && !recent.pokedSince(address, pokedSinceNs)) {
                standing.add(address, expected.get(address), Cause.UNEXPLAINED);
            }
        }
        SparseBytes lastKnown = bytes(earlier.lastKnown());
        Differences differences = new Differences(context, region);
        for (long address : lastKnown.addresses()) {
            if (!recent.pokedSince(address, pokedSinceNs)) {
                differences.add(address, lastKnown.get(address), stored.get(address), Cause.DURING_GAP);
            }
        }
        return differences.mismatches();
    }

    /** Takes a file's word for what some bytes should be, if they are still as they were found. Returns whether that is news. */
    boolean impose(long address, byte[] proper, byte[] found) {
        if (IntStream.range(0, found.length).anyMatch(at -> region.get(address + at) != (found[at] & 0xff))) {
            return false;
        }
        boolean news = false;
        for (int at = 0; at < found.length; at++) {
            if (proper[at] != found[at]) {
                news |= standing.overrule(address + at, proper[at] & 0xff);
            }
        }
        return news;
    }

    /** What a later run of this boot needs in order to {@link #follow} this one. */
    EarlierText handOver(TextBaseline next) {
        StoredText later = new StoredText(next.address(), next.text());
        SparseBytes lastKnown = new SparseBytes();
        for (int index = 0; index < next.text().chunks(); index++) {
            byte[] before = baseline.text().chunk(index);
            byte[] after = next.text().chunk(index);
            if (before != null && after != null && before.length == after.length) {
                long address = baseline.address() + (long) index * Blob.CHUNK_BYTES;
                ByteRuns.compare(address, after, before, lastKnown::put);
            }
        }
        for (long address : region.written().addresses()) {
            int value = region.get(address);
            lastKnown.put(address, value == later.get(address) ? SparseBytes.UNKNOWN : value);
        }
        return new EarlierText(
                lastKnown.toRuns(), standing.expected(Cause.UNEXPLAINED).toRuns());
    }

    /** Both the scan and the model hold only departures from the baseline, so nothing else need be looked at. */
    private long[] disagreements(SparseBytes seen, SparseBytes unsteady) {
        SparseBytes written = region.written();
        SparseBytes differing = new SparseBytes();
        for (SparseBytes side : List.of(seen, written, unsteady)) {
            for (long address : side.addresses()) {
                if (covers(address) && (seen.get(address) != written.get(address) || unsteady.has(address))) {
                    differing.put(address, 0);
                }
            }
        }
        return differing.addresses();
    }

    private Cause cause(long address, boolean afterGap) {
        return afterGap || doubtful.has(address) ? Cause.DURING_GAP : Cause.UNEXPLAINED;
    }

    private static SparseBytes bytes(Blob runs) {
        SparseBytes bytes = SparseBytes.of(runs);
        if (bytes == null) {
            throw new DamagedException("a scan of kernel text is unreadable");
        }
        return bytes;
    }
}
