package dev.ktrail.decode;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import org.jspecify.annotations.Nullable;

/** Turns batches, live or stored, into calls on a listener in time order. */
public final class Decoder implements BatchSink {
    /** Marks normally keep far less waiting. Without them, order gives way before memory does. */
    private static final long MAX_HELD_BYTES =
            Math.min(256L << 20, Runtime.getRuntime().maxMemory() / 3);

    private final Context context;
    private final Listener listener;
    private final Merger merger;
    private boolean running;
    private long reachedNs;
    private long malformedBatches;

    public Decoder(Context context, Listener listener) {
        this.context = context;
        this.listener = listener;
        this.merger = new Merger(new Delivery());
    }

    @Override
    public void accept(Batch batch) {
        prepare(batch).run();
    }

    /**
     * Does the part of {@link #accept} that needs no context, and returns the rest, for which the batch's bytes are not
     * needed. Another thread may do this part, if the decoding thread runs the results in order.
     */
    public Runnable prepare(Batch batch) {
        Merger.Split split = batch instanceof Batch.Records records ? merger.split(records) : null;
        return () -> accept(batch, split);
    }

    private void accept(Batch batch, Merger.@Nullable Split split) {
        if (batch instanceof Batch.Records records && split != null) {
            merger.add(split);
            if (!split.sound()) {
                malformedBatches++;
                Gap gap = damaged(records.stream(), records.cpu(), records.firstNs(), records.lastNs());
                merger.add(records.stream(), records.firstNs(), records.checkpoint(), gap);
            }
        } else if (batch instanceof Batch.Note note) {
            merger.add(note.stream(), note.timeNs(), note.checkpoint(), note.fact());
        } else if (batch instanceof Batch.Mark mark) {
            advance(mark.timeNs());
        } else if (batch instanceof Batch.RunStart start) {
            start(start.run());
        }
        if (merger.heldBytes() > MAX_HELD_BYTES) {
            merger.shrinkTo(MAX_HELD_BYTES / 2);
        }
    }

    /** Releases what no mark has covered yet and ends the run. */
    public void finish() {
        merger.releaseThrough(Long.MAX_VALUE);
        if (running) {
            running = false;
            context.moveTo(reachedNs, RecordStream.CHANGES, -1, false);
            listener.runFinished();
        }
    }

    /** Batches whose checksum held but whose content made no sense. Each left a {@code damaged} gap. */
    public long malformedBatches() {
        return malformedBatches;
    }

    private void advance(long markNs) {
        if (markNs == Long.MIN_VALUE) {
            return;
        }
        merger.releaseThrough(markNs - 1);
        reachedNs = Math.max(reachedNs, markNs);
        context.moveTo(reachedNs, RecordStream.CHANGES, -1, false);
        context.advance(markNs);
        listener.advance(markNs);
    }

    private void start(RunStarted run) {
        boolean restart = running;
        finish();
        RunStarted previous = context.run();
        Moment stopped = context.now();
        running = true;
        reachedNs = run.monoNs();
        context.runStarted(run);
        listener.runStarted(run);
        if (restart) {
            Gap gap = new Gap(
                    Gap.Reason.NOT_RUNNING, null, null, null, null, inThisBoot(stopped, previous), run.monoNs());
            context.fact(gap);
            listener.fact(gap);
        }
    }

    /** A moment of the previous run on the present monotonic clock; negative if it precedes this boot. */
    private @Nullable Long inThisBoot(Moment moment, RunStarted previous) {
        Moment start = context.now();
        if (previous.sameBoot(context.run())) {
            return Math.min(moment.monoNs(), start.monoNs());
        }
        return moment.dated() && start.dated() ? start.monoNs() - Math.max(0, start.wallNs() - moment.wallNs()) : null;
    }

    private static Gap damaged(RecordStream stream, int cpu, long fromNs, long toNs) {
        return new Gap(Gap.Reason.DAMAGED, stream, cpu < 0 ? null : cpu, null, null, fromNs, toNs);
    }

    /** Brings the context up to date, then tells the listener. */
    private final class Delivery implements Merger.Output {
        @Override
        public void record(PerfRecord record, Merger.Entry from) {
            moveTo(from, from.cpu);
            context.record(record);
            listener.record(record);
        }

        @Override
        public void repeats(Repeats repeats) {
            listener.repeats(repeats);
            reachedNs = Math.max(reachedNs, repeats.timeNs());
        }

        @Override
        public void fact(Fact fact, Merger.Entry from) {
            moveTo(from, -1);
            try {
                context.fact(fact);
                listener.fact(fact);
            } catch (DamagedException e) {
                malformedBatches++;
                Gap gap = damaged(from.stream, -1, from.timeNs, from.timeNs);
                context.fact(gap);
                listener.fact(gap);
            }
        }

        private void moveTo(Merger.Entry entry, int cpu) {
            reachedNs = Math.max(reachedNs, entry.timeNs);
            context.moveTo(entry.timeNs, entry.stream, cpu, entry.checkpoint);
        }
    }
}
