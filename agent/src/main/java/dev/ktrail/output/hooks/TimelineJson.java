package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.text.MismatchOutput;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A timeline event as one JSON line. */
public final class TimelineJson {
    private static final int MAX_FUNCTIONS = 16;

    private TimelineJson() {}

    public static void write(JsonLine json, TimelineEvent event) {
        fields(json.begin(event.detail().type()), event).end();
    }

    /** Adds all but the type to an open object. */
    public static JsonLine fields(JsonLine json, TimelineEvent event) {
        json.string("id", event.id()).at(event.at());
        if (event.detail() instanceof Detail.Missing missing) {
            return GapOutput.fields(json, missing.gap());
        }
        detail(json, event);
        HookJson.actor(json, "by", event.by());
        if (event.thread() != null && !event.thread().equals(event.by())) {
            HookJson.actor(json, "finished_by", event.thread());
        }
        return json.string("evidence", event.evidence().label())
                .bool("during_gap", event.origin().duringGap())
                .bool("supporting", event.supporting());
    }

    private static JsonLine detail(JsonLine json, TimelineEvent event) {
        return switch (event.detail()) {
            case Detail.HookChanged changed -> hook(json, changed.change());
            case Detail.Storm storm -> storm(json, storm);
            case Detail.Switch flip -> flip(json, flip);
            case Detail.TrampolineChanged made ->
                HookJson.code(json, made.trampoline())
                        .time("since", made.trampoline().since());
            case Detail.ModuleLoaded loaded -> HookJson.fields(json, loaded.module());
            case Detail.ModuleUnloaded module -> json.string("module", module.name());
            case Detail.Required required ->
                HookJson.fields(json, required.rule()).string("state", required.met() ? "present" : "missing");
            case Detail.ModuleHidden module -> json.string("module", module.name());
            case Detail.BpfChanged bpf ->
                json.number("program_id", bpf.program().id())
                        .string("tag", bpf.program().tag())
                        .string("name", bpf.program().name());
            case Detail.LivepatchChanged state -> HookJson.fields(json, state.patch());
            case Detail.FtraceChanged state ->
                json.string("state", state.state().label());
            case Detail.Mismatch found -> MismatchOutput.fields(json, found.mismatch());
            case Detail.RawPoke raw -> poke(json, raw.poke());
            case Detail.Missing _ -> json;
        };
    }

    private static JsonLine hook(JsonLine json, HookChange changed) {
        HookJson.site(json, changed.hook())
                .string("user_change", changed.direction().label());
        HookJson.user(json, "user", changed.attachment());
        if (changed.direction() == Change.REMOVED) {
            json.number("duration_ns", changed.lifetimeNs());
        }
        return json.bool("unexpected", changed.unexpected());
    }

    private static JsonLine storm(JsonLine json, Detail.Storm storm) {
        json.string("mechanism", storm.mechanism().label())
                .string("user_change", storm.direction().label())
                .number("count", storm.count())
                .number("duration_ns", storm.durationNs())
                .string("callback", storm.first().callback())
                .string("owner", storm.first().owner())
                .string("program", storm.attachment().program())
                .number("unexpected_count", storm.unexpected());
        return HookJson.strings(json, "functions", firstFew(storm.functions()));
    }

    private static JsonLine flip(JsonLine json, Detail.Switch flip) {
        json.address("address", flip.address()).place(flip.location()).number("count", flip.pokes());
        if (flip.classified()) {
            json.number("jump_labels", flip.jumpLabels())
                    .number("static_calls", flip.staticCalls())
                    .bool("on", flip.on())
                    .number("tracepoint_count", flip.tracepointCount());
            HookJson.strings(json, "tracepoints", flip.tracepoints());
            HookJson.strings(json, "keys", flip.keys());
        }
        return HookJson.strings(json, "functions", firstFew(flip.functions()));
    }

    private static JsonLine poke(JsonLine json, Poke poke) {
        return json.address("address", poke.address())
                .place(poke.location())
                .bytes("old", poke.oldBytes())
                .bytes("new", poke.newBytes())
                .string("kind", poke.kind().label())
                .string("old_target", target(poke.before()))
                .string("new_target", target(poke.after()));
    }

    private static @Nullable String target(Poke.Side side) {
        return side.location() == null ? null : side.location().symbol();
    }

    private static List<String> firstFew(List<String> names) {
        return names.subList(0, Math.min(names.size(), MAX_FUNCTIONS));
    }
}
