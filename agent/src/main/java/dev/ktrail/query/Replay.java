package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.model.hooks.KernelModel;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a recording, as every reader makes it. The range only saves work: a listener also hears things outside
 * it, and picks what to show.
 */
public final class Replay {
    /** Whoever waits for a pass. */
    public interface Watcher {
        /** After each batch, unless the pass follows. Another thread may call it, but not during the other two. */
        default void progress(BatchSource source) {}

        /** What was heard should be shown: at the end, however it came, and at each mark when following. */
        default void show() {}

        /** The pass is over, and could not read these. */
        default void ended(List<BatchSource.Damage> damage) {}
    }

    private final Recording recording;
    private final Watcher watcher;
    private Set<RecordStream> streams = EnumSet.allOf(RecordStream.class);
    private TimeRange range = TimeRange.ALL;
    private boolean follow;

    public Replay(Recording recording, Watcher watcher) {
        this.recording = recording;
        this.watcher = watcher;
    }

    /** For a reader that leaves it to a later pass to tell of damage. */
    public Replay(Recording recording) {
        this(recording, new Watcher() {});
    }

    public Replay changesOnly() {
        streams = EnumSet.of(RecordStream.CHANGES);
        return this;
    }

    public Replay range(TimeRange wanted) {
        range = wanted;
        return this;
    }

    /** Whether to wait for more at the end of the recording. A listener that holds things back needs a {@link Follower}. */
    public Replay following(boolean wanted) {
        follow = wanted;
        return this;
    }

    public void run(Context context, Listener listener) {
        decode(context, listener, false, BatchSource::next);
    }

    /** For a model of the hooks, and whatever else listens. */
    public void run(KernelModel model, Listener listener) {
        decode(model.context(), listener, true, BatchSource::next);
    }

    /** Hands on the batches undecoded, for as long as {@code wantsMore} says so. */
    public void scan(Predicate<Batch> wantsMore) {
        try (BatchSource source = open(false)) {
            read(source, BatchSource::next, wantsMore);
        }
    }

    Recording recording() {
        return recording;
    }

    /** @param next takes a batch from the source; null ends the pass */
    void decode(Context context, Listener listener, boolean attachments, Function<BatchSource, @Nullable Batch> next) {
        Decoder decoder = new Decoder(context, listener);
        List<BatchSource.Damage> damage;
        try (BatchSource source = open(attachments)) {
            if (!follow && streams.contains(RecordStream.SAMPLES)) {
                new ReadAhead(decoder).run(wantsMore -> read(source, next, wantsMore));
            } else {
                read(source, next, batch -> {
                    decoder.accept(batch);
                    return true;
                });
            }
            decoder.finish();
            damage = new ArrayList<>(source.damage());
        } finally {
            watcher.show();
        }
        if (decoder.malformedBatches() > 0) {
            damage.add(new BatchSource.Damage(".", "records or facts are malformed", decoder.malformedBatches()));
        }
        watcher.ended(damage);
    }

    private BatchSource open(boolean attachments) {
        return recording.read(new Recording.Query(streams, range.sinceNs(), range.untilNs(), follow, attachments));
    }

    private void read(BatchSource source, Function<BatchSource, @Nullable Batch> next, Predicate<Batch> wantsMore) {
        for (Batch batch = next.apply(source); batch != null && wantsMore.test(batch); batch = next.apply(source)) {
            if (!follow) {
                watcher.progress(source);
            } else if (batch instanceof Batch.Mark) {
                watcher.show();
            }
        }
    }
}
