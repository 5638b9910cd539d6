package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.model.hooks.HooksAt;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.symbols.FunctionNames;
import org.jspecify.annotations.Nullable;

/** What is hooked, in a recording or in the running kernel. One answers one question. */
public final class HooksQuery {
    private final KernelModel model = new KernelModel(new Context());
    private boolean allSigners;

    /** Judges by these rules, whichever a recording holds. */
    public HooksQuery judgedBy(HostRules rules) {
        model.judgeBy(rules);
        allSigners = rules.namesSigner();
        return this;
    }

    /** @param at null for the recording's end */
    public HooksAt.Answer recorded(Recording recording, @Nullable TimeSpec at, Replay.Watcher watcher) {
        Recording.Span span = Recordings.span(recording, false);
        HooksAt hooks = new HooksAt(model, at == null ? HooksAt.END : at.resolve(span));
        new Replay(recording, watcher)
                .changesOnly()
                .range(hooks.toRead(span.lastWallNs()))
                .run(model, model);
        return hooks.answer();
    }

    public HooksAt.Answer running() {
        HooksAt hooks = new HooksAt(model, HooksAt.END);
        Decoder decoder = new Decoder(model.context(), model);
        Inventory.snapshot(allSigners).forEach(decoder::accept);
        decoder.finish();
        return hooks.answer();
    }

    /** Of the kernel that was asked. */
    public FunctionNames functionNames() {
        return model.context().kernelSymbols().functionNames();
    }
}
