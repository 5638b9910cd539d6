package dev.ktrail.output.diff;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.diff.Difference;
import dev.ktrail.model.diff.HookPlace;
import dev.ktrail.model.diff.HookUser;
import dev.ktrail.model.diff.KernelDiff;
import dev.ktrail.model.diff.KernelView;
import dev.ktrail.model.diff.Omission;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The answer of {@code diff} as JSON lines: differences, what was not compared, and the gaps of each side. */
public final class DiffJson {
    private final JsonLine json;

    private DiffJson(Out out) {
        json = new JsonLine(out);
    }

    public static void print(Out out, KernelDiff diff) {
        DiffJson writer = new DiffJson(out);
        diff.differences().forEach(writer::difference);
        diff.omissions().forEach(writer::omission);
        for (KernelView view : diff.sides()) {
            for (DatedGap gap : view.answer().gaps()) {
                GapOutput.fields(writer.json.begin("gap").string("side", label(view.side())), gap)
                        .end();
            }
        }
    }

    private void difference(Difference difference) {
        json.begin("difference").string("what", difference.what().label());
        json.string("change", difference.change().label());
        switch (difference) {
            case Difference.OfKernel kernel -> sides(kernel.a(), kernel.b(), this::kernel);
            case Difference.OfFtrace ftrace ->
                sides(ftrace.a(), ftrace.b(), state -> json.string("state", state.label()));
            case Difference.OfModule module -> {
                json.string("module", module.name());
                sides(module.a(), module.b(), this::module);
            }
            case Difference.OfLivepatch patch -> {
                json.string("patch", patch.name());
                sides(patch.a(), patch.b(), this::livepatch);
            }
            case Difference.OfHook hook -> hook(hook);
        }
        json.end();
    }

    private <T> void sides(@Nullable T a, @Nullable T b, Consumer<T> fields) {
        side("a", a, fields);
        side("b", b, fields);
    }

    private <T> void side(String key, @Nullable T value, Consumer<T> fields) {
        if (value == null) {
            json.unknown(key);
        } else {
            json.beginObject(key);
            fields.accept(value);
            json.endObject();
        }
    }

    private void kernel(RunStarted run) {
        json.string("release", run.kernelRelease()).string("build_id", run.kernelBuildId());
    }

    private void module(ModuleState module) {
        json.string("taint", module.taint()).string("build_id", module.buildId());
        json.string("signer", module.signer()).string("file", module.file()).bool("hidden", module.hidden());
    }

    private void livepatch(Livepatch patch) {
        json.string("state", patch.state().label());
        strings("functions", patch.functionNames());
    }

    private void hook(Difference.OfHook hook) {
        HookPlace place = hook.place();
        boolean userCode = place.kind() == HookPlace.Kind.FILE;
        Mechanism mechanism = hook.mechanism();
        json.string("mechanism", mechanism == null ? null : mechanism.label());
        json.string("function", userCode ? null : place.name()).number("offset", hook.offset());
        json.string("module", place.module()).string("file", userCode ? place.name() : null);
        side("a", hook.a().isEmpty() ? null : hook.a(), this::users);
        side("b", hook.b().isEmpty() ? null : hook.b(), this::users);
    }

    private void users(List<HookUser> users) {
        json.beginArray("users");
        HookUser.counted(users).forEach((user, count) -> {
            json.beginObject(null);
            for (HookUser.Runs.Kind kind : HookUser.Runs.Kind.values()) {
                HookUser.Runs code = user.code();
                json.string(label(kind), code != null && code.kind() == kind ? code.name() : null);
            }
            json.string("owner", user.owner()).bool("returns", user.returns());
            strings("holders", user.holders());
            json.number("attachments", count).endObject();
        });
        json.endArray();
    }

    private void omission(Omission omission) {
        json.begin("not_compared").string("what", omission.what().label()).string("side", label(omission.side()));
        json.string("reason", omission.reason().label());
        strings("names", omission.names());
        json.end();
    }

    private void strings(String key, List<String> values) {
        json.beginArray(key);
        values.forEach(value -> json.string(null, value));
        json.endArray();
    }

    private static String label(Enum<?> value) {
        return value.name().toLowerCase(Locale.ROOT);
    }
}
