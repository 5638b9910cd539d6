package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.output.text.MismatchOutput;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** A story as a {@link KernelText} heard it. */
record Played(Context context, KernelText text, List<TextMismatch> mismatches) {

    static Played of(List<Batch> batches) {
        return play(sink -> batches.forEach(sink::accept));
    }

    static Played of(Recording recording, Predicate<Fact> heard) {
        return play(sink -> read(recording, batch -> {
            if (!(batch instanceof Batch.Note note) || heard.test(note.fact())) {
                sink.accept(batch);
            }
        }));
    }

    /** With the hook model, which reads the kernel's lists. */
    static Played withHooks(List<Batch> batches, Consumer<Feature> findings) {
        KernelModel model = new KernelModel(new Context());
        List<TextMismatch> mismatches = new ArrayList<>();
        model.text().onFinding(findings);
        model.observe(new HookObserver() {
            @Override
            public void mismatches(List<TextMismatch> found) {
                mismatches.addAll(found);
            }
        });
        Runs.decode(model.context(), model, batches);
        return new Played(model.context(), model.text(), mismatches);
    }

    static void read(Recording recording, BatchSink sink) {
        try (BatchSource source = recording.read(Recording.Query.everything())) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                sink.accept(batch);
            }
        }
    }

    private static Played play(Consumer<BatchSink> feed) {
        Context context = new Context();
        List<TextMismatch> mismatches = new ArrayList<>();
        KernelText text = new KernelText(context, mismatches::addAll);
        Decoder decoder = new Decoder(context, text);
        feed.accept(decoder);
        decoder.finish();
        return new Played(context, text, mismatches);
    }

    static Played of(KernelStory story) {
        return of(story.batches());
    }

    /** A steady scan, begun a second ago, of a kernel whose baseline is {@link KernelStory#image}. */
    static TextScan scan(KernelStory story, long millis, byte[] live, boolean afterGap) {
        ByteRuns differences = new ByteRuns();
        ByteRuns.compare(KernelStory.TEXT, KernelStory.image(), live, differences::add);
        return new TextScan(
                story.at(millis).since(millis - 1000), differences.build(), new ByteRuns().build(), afterGap, 0);
    }

    List<String> told() {
        return mismatches.stream().map(MismatchOutput::describe).toList();
    }

    /** Unknown bytes end it. */
    String hex(long address, int limit) {
        return HexFormat.of().formatHex(text.readKnown(address, limit));
    }
}
