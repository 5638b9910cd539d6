package dev.ktrail.journal.segment;

import dev.ktrail.format.RecordStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One look at a stream's directory.
 *
 * @param segments oldest first
 * @param pruned the latest segment that was pruned
 * @param leftovers pruned, but not yet deleted
 */
public record Listing(List<Segment> segments, @Nullable Segment pruned, List<Segment> leftovers) {
    static final String TOMBSTONE_SUFFIX = ".pruned";

    public static Listing of(Path root, RecordStream stream) throws IOException {
        List<Segment> all = new ArrayList<>();
        Segment pruned = null;
        for (String name : Layout.names(root.resolve(stream.label()))) {
            boolean tombstone = name.endsWith(TOMBSTONE_SUFFIX);
            Segment segment = Segment.parse(
                    root, stream, tombstone ? name.substring(0, name.length() - TOMBSTONE_SUFFIX.length()) : name);
            if (segment != null && !tombstone) {
                all.add(segment);
            } else if (segment != null && (pruned == null || segment.compareTo(pruned) > 0)) {
                pruned = segment;
            }
        }
        Collections.sort(all);
        int gone = 0;
        while (pruned != null && gone < all.size() && all.get(gone).compareTo(pruned) <= 0) {
            gone++;
        }
        return new Listing(all.subList(gone, all.size()), pruned, all.subList(0, gone));
    }

    /** The latest run that left a trace in any stream; 0 if none did. */
    public static long latestRun(Path root) throws IOException {
        long latest = 0;
        for (RecordStream stream : RecordStream.values()) {
            Listing listing = of(root, stream);
            Segment last = listing.segments.isEmpty() ? listing.pruned : listing.segments.getLast();
            latest = Math.max(latest, last == null ? 0 : last.run());
        }
        return latest;
    }

    public boolean isPruned(Segment segment) {
        return pruned != null && segment.compareTo(pruned) <= 0;
    }
}
