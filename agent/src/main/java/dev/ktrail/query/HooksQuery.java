package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Recording;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.KernelModel;
import org.jspecify.annotations.Nullable;

/** What is hooked, in a recording or in the running kernel. */
public final class HooksQuery {
    private HooksQuery() {}

    /** @param at null for the recording's end */
    public static HooksAt.Answer recorded(Recording recording, @Nullable TimeSpec at, Replay.Watcher watcher) {
        Recording.Span span = Recordings.span(recording, false);
        KernelModel model = new KernelModel(new Context());
        HooksAt hooks = new HooksAt(model, at == null ? HooksAt.END : at.resolve(span));
        new Replay(recording, watcher)
                .changesOnly()
                .range(hooks.toRead(span.lastWallNs()))
                .run(model, model);
        return hooks.answer();
    }

    public static HooksAt.Answer running() {
        KernelModel model = new KernelModel(new Context());
        HooksAt hooks = new HooksAt(model, HooksAt.END);
        Decoder decoder = new Decoder(model.context(), model);
        Inventory.snapshot().forEach(decoder::accept);
        decoder.finish();
        return hooks.answer();
    }
}
