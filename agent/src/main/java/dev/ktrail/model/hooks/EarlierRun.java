package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.EarlierKnowledge;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.EarlierModel;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import java.util.EnumSet;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads what the run before a new one, in the same boot, last knew of the kernel's hooks and code. */
public final class EarlierRun implements EarlierKnowledge {
    private final Recording recording;
    private final RunStarted run;
    private final Recording.@Nullable Span earlier;

    /** Held from the first question to the second. */
    private @Nullable KernelModel model;

    /** To be made before {@code run} is written to the recording. The reading is left to {@link #hooks}. */
    public EarlierRun(Recording recording, RunStarted run) {
        this.recording = recording;
        this.run = run;
        this.earlier = recording.span();
    }

    /** Empty if there is no such run. */
    @Override
    public Optional<EarlierModel> hooks() {
        KernelModel last = earlier == null ? null : replay(earlier.lastWallNs());
        model = last;
        if (last == null) {
            return Optional.empty();
        }
        SavedModel saved = last.save();
        return Optional.of(new EarlierModel(last.context().nowNs(), BlobCodec.encode(saved), saved.livePids()));
    }

    /** Empty also if that run has no baseline of the same code. */
    @Override
    public Optional<EarlierText> text(@Nullable TextBaseline next) {
        KernelModel last = model;
        model = null;
        return last == null || next == null ? Optional.empty() : last.text().handOver(next);
    }

    private @Nullable KernelModel replay(long endWallNs) {
        Context context = new Context();
        KernelModel replayed = new KernelModel(context);
        Decoder decoder = new Decoder(context, replayed);
        Recording.Query query = new Recording.Query(EnumSet.of(RecordStream.CHANGES), endWallNs, Long.MAX_VALUE, false);
        try (BatchSource source = recording.read(query)) {
            Batch batch = source.next();
            while (batch != null && !(batch instanceof Batch.RunStart start && ends(start.run()))) {
                decoder.accept(batch);
                batch = source.next();
            }
        }
        decoder.finish();
        return context.run().sameBoot(run) ? replayed : null;
    }

    private boolean ends(RunStarted other) {
        return other.sameBoot(run) && other.monoNs() == run.monoNs();
    }
}
