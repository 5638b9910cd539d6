package dev.ktrail.output.hooks;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.output.JsonLine;
import java.util.HexFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Adds the fields of hooks, trampolines and livepatches to an open object. */
public final class HookJson {
    private static final int ID_DIGITS = 14;

    private HookJson() {}

    public static JsonLine fields(JsonLine json, Hook hook) {
        site(json, hook).string("evidence", hook.evidence().label()).bool("unexpected", hook.unexpected());
        return actor(json, "by", hook.by());
    }

    /** All but who did it and how that is known, which an event tells of its own change. */
    static JsonLine site(JsonLine json, Hook hook) {
        json.address("address", hook.address())
                .string("function", hook.function())
                .number("offset", hook.site().offset())
                .string("module", hook.site().module())
                .string("mechanism", hook.mechanism().label())
                .number("attachments", hook.attachments().size())
                .address("trampoline", hook.trampoline())
                .string("callback", hook.callback())
                .string("owner", hook.owner())
                .time("since", hook.since())
                .string("via", hook.route().label())
                .number("ops_count", hook.opsCount());
        if (hook.mechanism() == Mechanism.UPROBE) {
            json.string("file", hook.site().file());
        }
        strings(
                json,
                "shared_with",
                hook.sharedWith().stream().map(Mechanism::label).toList());
        json.bool("on_livepatched", hook.onLivepatched()).beginArray("users");
        hook.attachments().forEach(user -> user(json, null, user));
        return json.endArray();
    }

    static JsonLine user(JsonLine json, @Nullable String key, Attachment user) {
        json.beginObject(key)
                .string("id", user.id() == 0 ? null : HexFormat.of().toHexDigits(user.id(), ID_DIGITS))
                .string("callback", user.callback())
                .string("owner", user.owner());
        if (user.patch() != null) {
            json.string("patch", user.patch());
        }
        if (user.event() != null) {
            json.string("event", user.event());
        }
        Program program = user.what().program();
        if (program != null) {
            json.string("program", program.name())
                    .number("program_id", program.id())
                    .bool("program_inferred", program.inferred());
            List<String> pins = user.what().custody().pins();
            if (pins == null) {
                json.unknown("pinned");
            } else {
                strings(json, "pinned", pins);
            }
        }
        if (program != null || user.holder() != null) {
            actor(json, "held_by", user.holder());
        }
        json.time("since", user.origin().since())
                .string("evidence", user.origin().evidence().label());
        return actor(json, "by", user.origin().by()).endObject();
    }

    public static JsonLine fields(JsonLine json, Trampoline trampoline) {
        code(json, trampoline)
                .time("since", trampoline.since())
                .string("evidence", trampoline.evidence().label());
        return actor(json, "by", trampoline.by());
    }

    static JsonLine code(JsonLine json, Trampoline trampoline) {
        json.address("address", trampoline.address())
                .number("length", trampoline.length())
                .string("kind", trampoline.bpf() ? "bpf" : "ftrace")
                .string("name", trampoline.name())
                .string("callback", trampoline.callback())
                .string("owner", trampoline.owner())
                .address("ops", trampoline.ops())
                .string("ops_symbol", trampoline.opsSymbol())
                .bool("saves_registers", trampoline.savesRegisters())
                .string("state", trampoline.active() ? "active" : "idle")
                .number("sites", trampoline.sites())
                .number("shared_sites", trampoline.sharedSites());
        return strings(json, "programs", trampoline.programs());
    }

    public static JsonLine fields(JsonLine json, ModuleState module) {
        return json.string("module", module.name())
                .string("taint", module.taint())
                .string("build_id", module.buildId())
                .string("signer", module.signer())
                .string("file", module.file())
                .bool("unexpected", module.unexpected());
    }

    public static JsonLine fields(JsonLine json, UnmetRule rule) {
        return json.number("rule_number", rule.number()).string("rule", RuleText.brief(rule.rule()));
    }

    static JsonLine fields(JsonLine json, Livepatch patch) {
        json.string("patch", patch.name()).string("state", patch.state().label());
        if (patch.replacedBy() != null) {
            json.string("replaced_by", patch.replacedBy());
        }
        return strings(json, "functions", patch.functionNames());
    }

    /** With the functions that it does not divert in {@code state}. */
    public static JsonLine fields(JsonLine json, Livepatch patch, HookState state) {
        Livepatch idle = new Livepatch(patch.name(), patch.state(), state.unhooked(patch));
        return strings(fields(json, patch), "unhooked", idle.functionNames());
    }

    static JsonLine actor(JsonLine json, String key, @Nullable Actor actor) {
        if (actor == null) {
            return json.unknown(key);
        }
        return json.beginObject(key)
                .number("pid", actor.pid())
                .string("comm", actor.comm())
                .string("exe", actor.exe())
                .number("uid", actor.uid())
                .string("cgroup", actor.cgroup())
                .string("unit", actor.unit())
                .string("container", actor.container())
                .number("tid", actor.tid())
                .bool("kernel_thread", actor.kernelThread())
                .bool("own", actor.own())
                .bool("inferred", actor.inferred())
                .bool("exited", actor.exited())
                .endObject();
    }

    static JsonLine strings(JsonLine json, String key, List<String> values) {
        json.beginArray(key);
        values.forEach(value -> json.string(null, value));
        return json.endArray();
    }
}
