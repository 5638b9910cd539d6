package dev.ktrail.ship;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.HookJson;
import java.util.ArrayList;
import java.util.List;

/** Everything that is hooked, in as many parts as a broker's message limit demands. */
final class InventoryJson {
    /** A quarter of Kafka's default limit. */
    private static final int PART_BYTES = 256 << 10;

    private final Context context;
    private final HookState state;
    /** Where each part's hooks start, and where the last ends. */
    private final List<Integer> bounds = new ArrayList<>(List.of(0));

    InventoryJson(Context context, HookState state) {
        this.context = context;
        this.state = state;
        int bytes = 0;
        for (int index = 0; index < state.hooks().size(); index++) {
            if (bytes >= PART_BYTES) {
                bounds.add(index);
                bytes = 0;
            }
            Hook hook = state.hooks().get(index);
            bytes += JsonLine.members(json -> HookJson.fields(json, hook)).length;
        }
        bounds.add(state.hooks().size());
    }

    int parts() {
        return bounds.size() - 1;
    }

    /** Part {@code part}, counted from 1. */
    void write(Out out, int part) {
        FtraceState ftrace = state.ftrace();
        JsonLine json = new JsonLine(out).begin("inventory").at(context.now());
        json.string("kernel", context.run().kernelRelease()).string("ftrace", ftrace == null ? null : ftrace.label());
        json.bool("complete", state.listsFunctions() && state.listsKprobes());
        json.number("hook_count", state.hooks().size()).number("part", part).number("parts", parts());
        json.beginArray("hooks");
        for (Hook hook : state.hooks().subList(bounds.get(part - 1), bounds.get(part))) {
            HookJson.fields(json.beginObject(null), hook).endObject();
        }
        json.endArray().beginArray("livepatches");
        state.presentLivepatches()
                .forEach(patch ->
                        HookJson.fields(json.beginObject(null), patch, state).endObject());
        modules(json.endArray());
        json.beginArray("missing");
        state.missingHooks()
                .forEach(rule -> HookJson.fields(json.beginObject(null), rule).endObject());
        json.endArray().beginArray("gaps");
        long now = context.now().wallNs();
        for (DatedGap gap : context.gaps().overlapping(RecordStream.CHANGES, new TimeRange(now + 1, now + 2))) {
            GapOutput.fields(json.beginObject(null), gap).endObject();
        }
        json.endArray().end();
    }

    /** A host has a hundred or so of the kernel's own, which are left out unless they are unexpected. */
    private void modules(JsonLine json) {
        List<ModuleState> modules = state.modules();
        if (modules == null) {
            json.unknown("modules");
            return;
        }
        json.beginArray("modules");
        modules.stream()
                .filter(module -> module.isUnexpected() || !Boolean.TRUE.equals(module.inTree()))
                .forEach(module ->
                        HookJson.fields(json.beginObject(null), module).endObject());
        json.endArray();
    }
}
