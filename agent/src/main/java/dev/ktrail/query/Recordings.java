package dev.ktrail.query;

import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.Journal;
import dev.ktrail.perfdata.PerfData;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What differs between a recording directory and a perf.data. */
public final class Recordings {
    private Recordings() {}

    /** Opens a recording directory, or anything that {@code perf record} writes. */
    public static Recording open(Path path, @Nullable Path kallsyms, Consumer<String> warnings) {
        if (PerfData.claims(path)) {
            return PerfData.open(path, kallsyms, warnings);
        }
        Recording recording = Journal.open(path);
        if (kallsyms != null) {
            throw new UsageException("--kallsyms is for perf.data, and " + path + " has its own symbols; leave it out");
        }
        return recording;
    }

    /** Whether a recorder may fall silent and come back. A perf.data ends when its writer does. */
    public static boolean outlivesItsWriter(Recording recording) {
        return !(recording instanceof PerfData);
    }

    /** The span against which a {@link TimeSpec} resolves. */
    public static Recording.Span span(Recording recording, boolean follow) {
        long now = TimeSpec.now();
        if (follow && recording instanceof PerfData data && data.isPipe()) {
            // Finding its span takes a pass, which would never end.
            return new Recording.Span(now - TimeUnit.DAYS.toNanos(1), now);
        }
        Recording.Span span = recording.span();
        if (span == null) {
            return new Recording.Span(now, now);
        }
        return follow ? new Recording.Span(span.firstWallNs(), now) : span;
    }
}
