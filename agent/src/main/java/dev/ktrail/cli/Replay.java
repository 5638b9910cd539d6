package dev.ktrail.cli;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.output.Out;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One pass over a recording, as every reading command makes it. The range only saves work: a listener also hears
 * things outside it, and picks what to show.
 */
final class Replay {
    private static final int MAX_DAMAGE_LINES = 20;

    /** A recorder stores a mark every two seconds, however idle it is. */
    private static final Duration SILENCE = Duration.ofSeconds(8);

    private final Recording recording;
    private Set<RecordStream> streams = EnumSet.allOf(RecordStream.class);
    private TimeRange range = TimeRange.ALL;
    private boolean follow;
    private boolean attachments;
    private BooleanSupplier mayGiveUp = () -> false;
    private @Nullable Out streamed;
    private List<BatchSource.Damage> damage = List.of();

    Replay(Recording recording) {
        this.recording = recording;
    }

    Replay changesOnly() {
        streams = EnumSet.of(RecordStream.CHANGES);
        return this;
    }

    Replay range(TimeRange wanted) {
        range = wanted;
        return this;
    }

    /** Waits for more at the end of the recording: for ever, or a short time if it may {@code giveUp} there. */
    Replay following(BooleanSupplier giveUp) {
        follow = true;
        mayGiveUp = giveUp;
        return this;
    }

    /** The listener prints to {@code out} as it goes; it is flushed at the end and, when following, at each mark. */
    Replay printingTo(Out out, boolean following) {
        streamed = out;
        follow = following;
        return this;
    }

    /** As {@link #run(Context, Listener)}, for a model of the hooks and whatever else listens. */
    int run(KernelModel model, Listener listener) {
        attachments = true;
        return run(model.context(), listener);
    }

    /** Reads to the end, reports any damage on stderr, and returns the exit status. */
    int run(Context context, Listener listener) {
        Decoder decoder = new Decoder(context, listener);
        boolean showProgress = Terminal.stderrIsTerminal() && !follow && (streamed == null || Terminal.stdoutIsFile());
        try (BatchSource source = recording.read(
                        new Recording.Query(streams, range.sinceNs(), range.untilNs(), follow, attachments));
                Progress progress = new Progress(showProgress)) {
            for (Batch batch = next(source); batch != null; batch = next(source)) {
                decoder.accept(batch);
                if (follow && batch instanceof Batch.Mark) {
                    flush();
                }
                progress.update(source);
            }
            decoder.finish();
            damage = new ArrayList<>(source.damage());
        } finally {
            flush();
        }
        if (decoder.malformedBatches() > 0) {
            damage.add(new BatchSource.Damage(".", "records or facts are malformed", decoder.malformedBatches()));
        }
        reportDamage();
        return damage.isEmpty() ? ExitStatus.DONE : ExitStatus.FOUND_TROUBLE;
    }

    private @Nullable Batch next(BatchSource source) {
        return mayGiveUp.getAsBoolean() ? source.next(SILENCE) : source.next();
    }

    /** What the last {@link #run} could not read. */
    List<BatchSource.Damage> damage() {
        return damage;
    }

    private void flush() {
        if (streamed != null) {
            streamed.flush();
        }
    }

    private void reportDamage() {
        damage.stream()
                .limit(MAX_DAMAGE_LINES)
                .forEach(found -> Terminal.say("damage in " + found.file() + ": " + found.problem()));
        if (damage.size() > MAX_DAMAGE_LINES) {
            Terminal.say("damage in " + (damage.size() - MAX_DAMAGE_LINES) + " more places");
        }
        if (!damage.isEmpty()) {
            Terminal.say("the recording is damaged; all the rest was read. If it is a copy, copy it again");
        }
    }
}
