package dev.ktrail.decode;

import dev.ktrail.format.RecordStream;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The gaps heard so far, each once, in its latest form. */
public final class Gaps {
    /** Beyond this many, the oldest is forgotten; the totals still include it. */
    private static final int MAX_KEPT = 10_000;

    private final LinkedHashMap<String, DatedGap> gaps = new LinkedHashMap<>();
    private long count;
    private long lostRecords;
    private int run;

    Gaps() {}

    public List<DatedGap> all() {
        return List.copyOf(gaps.values());
    }

    /** The gaps that may have cost {@code stream} something within the range. */
    public List<DatedGap> overlapping(RecordStream stream, TimeRange range) {
        return gaps.values().stream()
                .filter(dated -> dated.gap().affects(stream) && dated.overlaps(range))
                .toList();
    }

    public long count() {
        return count;
    }

    /** The records known to be lost; gaps of unknown size add nothing. */
    public long lostRecords() {
        return lostRecords;
    }

    void add(DatedGap dated) {
        DatedGap earlier = gaps.put(run + ":" + dated.gap().identity(), dated);
        if (earlier == null) {
            count++;
        } else {
            lostRecords -= lost(earlier);
        }
        lostRecords += lost(dated);
        if (gaps.size() > MAX_KEPT) {
            gaps.pollFirstEntry();
        }
    }

    /** A gap that its run left open lasts until the next run starts. */
    void closeAll(Moment end) {
        run++;
        for (Map.Entry<String, DatedGap> entry : gaps.entrySet()) {
            DatedGap dated = entry.getValue();
            if (dated.to() == null) {
                entry.setValue(new DatedGap(dated.gap(), dated.from(), end));
            }
        }
    }

    private static long lost(DatedGap dated) {
        Long lost = dated.gap().count();
        return lost == null ? 0 : lost;
    }
}
