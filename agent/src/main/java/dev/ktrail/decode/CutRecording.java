package dev.ktrail.decode;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A recording as if it had ended at a wall-clock time, that moment included. Once it is decoded, the context and every
 * model are as they were then, which a listener cannot arrange itself: the context is always a step ahead of it.
 */
public final class CutRecording implements Recording {
    /** A gap is noted some time after it began. */
    private static final long LOOK_AHEAD_NS = 5_000_000_000L;

    private final Recording whole;
    private final long cutWallNs;

    public CutRecording(Recording whole, long cutWallNs) {
        this.whole = whole;
        this.cutWallNs = cutWallNs;
    }

    @Override
    public @Nullable Span span() {
        Span span = whole.span();
        return span == null || span.firstWallNs() > cutWallNs
                ? null
                : new Span(span.firstWallNs(), Math.min(span.lastWallNs(), cutWallNs));
    }

    @Override
    public long bytes() {
        return whole.bytes();
    }

    /** Only the state at the cut is wanted, so the query's times are replaced. */
    @Override
    public BatchSource read(Query query) {
        return new Source(whole.read(new Query(query.streams(), cutWallNs, cutWallNs + LOOK_AHEAD_NS, false)));
    }

    private final class Source implements BatchSource {
        private final BatchSource source;
        private final PerfRecord record = new PerfRecord();
        /** The cut on the present run's monotonic clock. */
        private long cutNs;

        private long markNs;
        private boolean running;
        private boolean ended;

        private Source(BatchSource source) {
            this.source = source;
        }

        @Override
        public @Nullable Batch next() {
            while (!ended) {
                Batch batch = source.next();
                if (batch == null) {
                    return null;
                }
                Batch kept = switch (batch) {
                    case Batch.RunStart start -> start(start);
                    case Batch.Records records -> records(records);
                    case Batch.Note note -> note(note);
                    case Batch.Mark mark -> mark(mark);
                };
                if (kept != null) {
                    return kept;
                }
            }
            return null;
        }

        private @Nullable Batch start(Batch.RunStart start) {
            RunStarted run = start.run();
            long wallNs = Objects.requireNonNullElse(run.wallNs(), run.monoNs());
            if (wallNs <= cutWallNs) {
                running = true;
                markNs = run.monoNs();
                cutNs = run.monoNs() + (cutWallNs - wallNs);
                return start;
            }
            ended = true;
            if (!running || markNs > cutNs) {
                return null;
            }
            Gap between = new Gap(Gap.Reason.NOT_RUNNING, null, null, null, null, markNs, cutNs + (wallNs - cutWallNs));
            return new Batch.Note(RecordStream.CHANGES, cutNs, false, between);
        }

        /** Marks stop short of the cut, so that a gap noted later can still be put there. */
        private Batch mark(Batch.Mark mark) {
            markNs = mark.timeNs();
            ended = markNs - cutNs > LOOK_AHEAD_NS;
            return markNs > cutNs ? new Batch.Mark(cutNs) : mark;
        }

        private @Nullable Batch note(Batch.Note note) {
            if (note.timeNs() <= cutNs) {
                if (note.fact() instanceof ClockPair pair) {
                    cutNs = pair.monoNs() + (cutWallNs - pair.wallNs());
                }
                return note;
            }
            return note.fact() instanceof Gap gap && Objects.requireNonNullElse(gap.fromNs(), cutNs) <= cutNs
                    ? new Batch.Note(note.stream(), cutNs, note.checkpoint(), gap)
                    : null;
        }

        private @Nullable Batch records(Batch.Records all) {
            if (all.lastNs() <= cutNs || all.firstNs() > cutNs) {
                return all.lastNs() <= cutNs ? all : null;
            }
            ByteBuffer kept = ByteBuffer.allocate(all.bytes().limit()).order(ByteOrder.LITTLE_ENDIAN);
            int count = 0;
            for (int offset = 0; record.moveTo(all.bytes(), offset); offset += record.size()) {
                if (!record.wellFormed() || record.timeNs() <= cutNs) {
                    kept.put(all.bytes().slice(offset, record.size()));
                    count++;
                }
            }
            return new Batch.Records(
                    all.stream(), all.cpu(), all.firstNs(), cutNs, count, all.checkpoint(), kept.flip());
        }

        @Override
        public List<Damage> damage() {
            return source.damage();
        }

        @Override
        public double progress() {
            return source.progress();
        }

        @Override
        public void close() {
            source.close();
        }
    }
}
