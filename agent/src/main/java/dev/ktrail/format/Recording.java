package dev.ktrail.format;

import dev.ktrail.format.fact.RunStarted;
import java.util.EnumSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Something that can be read back as batches: a ktrail directory or a perf.data file. */
public interface Recording {

    /** The wall-clock span, found without reading everything; null if nothing is recorded. */
    @Nullable
    Span span();

    /** The space that it takes on disk. */
    long bytes();

    BatchSource read(Query query);

    /** Reads from a position on, whatever the query's times. It may give more, and gives all if that run is gone. */
    default BatchSource read(Query query, Position start) {
        return read(query);
    }

    /** A moment of one run. Unlike a wall-clock time, it names one place even if the clock was set back. */
    record Position(Predicate<RunStarted> run, long monoNs) {}

    /** Nanoseconds since the epoch; both ends are included. */
    record Span(long firstWallNs, long lastWallNs) {}

    /**
     * What a reader needs. A source may give more: the times only let it skip work. Whatever state precedes
     * {@code sinceWallNs} still arrives, as checkpoints or as the original batches. So does every gap that overlaps
     * the range, which takes the end of the run before it and the start of the run after it.
     *
     * @param attachments whether the reader must know who made each attachment, which only the checkpoints of a run
     *     that tracks attachments tell; the changes of any other run then come from its start
     */
    record Query(Set<RecordStream> streams, long sinceWallNs, long untilWallNs, boolean follow, boolean attachments) {
        public Query(Set<RecordStream> streams, long sinceWallNs, long untilWallNs, boolean follow) {
            this(streams, sinceWallNs, untilWallNs, follow, false);
        }

        public static Query everything() {
            return new Query(EnumSet.allOf(RecordStream.class), Long.MIN_VALUE, Long.MAX_VALUE, false);
        }
    }
}
