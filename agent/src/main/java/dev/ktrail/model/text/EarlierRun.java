package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextBaseline;
import java.util.EnumSet;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Compares a new run's baseline with the code that the run before it, in the same boot, last knew. */
public final class EarlierRun implements Function<TextBaseline, Optional<EarlierText>> {
    private final Recording recording;
    private final RunStarted run;
    private final Recording.@Nullable Span earlier;

    /** To be made before {@code run} is written to the recording. The reading is left to {@link #apply}. */
    public EarlierRun(Recording recording, RunStarted run) {
        this.recording = recording;
        this.run = run;
        this.earlier = recording.span();
    }

    /** Empty if there is no such run, or it has no baseline of the same code. */
    @Override
    public Optional<EarlierText> apply(TextBaseline next) {
        ImageText last = earlier == null ? null : replay(earlier.lastWallNs());
        return last != null
                        && last.baseline().address() == next.address()
                        && last.baseline().text().size() == next.text().size()
                ? Optional.of(last.handOver(next))
                : Optional.empty();
    }

    private @Nullable ImageText replay(long endWallNs) {
        Context context = new Context();
        KernelText text = new KernelText(context, _ -> {});
        Decoder decoder = new Decoder(context, text);
        Recording.Query query = new Recording.Query(EnumSet.of(RecordStream.CHANGES), endWallNs, Long.MAX_VALUE, false);
        try (BatchSource source = recording.read(query)) {
            Batch batch = source.next();
            while (batch != null && !(batch instanceof Batch.RunStart start && isThisRun(start.run()))) {
                decoder.accept(batch);
                batch = source.next();
            }
        }
        decoder.finish();
        return context.run().sameBoot(run) ? text.image() : null;
    }

    private boolean isThisRun(RunStarted other) {
        return other.sameBoot(run) && other.monoNs() == run.monoNs();
    }
}
