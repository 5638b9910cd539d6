package dev.ktrail.output.diff;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.model.diff.Difference;
import dev.ktrail.model.diff.HookUser;
import dev.ktrail.model.diff.KernelDiff;
import dev.ktrail.model.diff.KernelView;
import dev.ktrail.model.hooks.state.Callback;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.Out;
import dev.ktrail.output.Table;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer of {@code diff} for people: a row for each difference, then what was not compared. */
public final class DiffText {
    /** The most hooks that differ in one way and each get a row. */
    private static final int MAX_ALIKE = 100;

    private static final int SHORT_BUILD_ID = 12;

    private record Row(Change change, String what, String name, String detail) {
        Row named(String other) {
            return new Row(change, what, other, detail);
        }
    }

    private DiffText() {}

    /** With {@code all}, every hook gets its row, however many are alike. */
    public static void print(Out out, KernelDiff diff, boolean all) {
        if (!diff.differences().isEmpty()) {
            table(diff.differences(), all).print(out);
        } else if (diff.comparedHooks()) {
            out.line(diff.omissions().isEmpty() ? "no differences" : "no differences in what could be compared");
        }
        OmissionText.lines(diff.omissions()).forEach(line -> out.name(line).put('\n'));
        TimeWriter times = TimeWriter.local();
        for (KernelView view : diff.sides()) {
            for (DatedGap gap : view.answer().gaps()) {
                out.put("gap in " + view.side() + ": ")
                        .name(GapOutput.describe(gap, times))
                        .put('\n');
            }
        }
    }

    private static Table table(List<Difference> differences, boolean all) {
        Map<Row, Integer> alike = new HashMap<>();
        differences.stream()
                .filter(difference -> !all && difference.what() == Difference.What.HOOK)
                .forEach(hook -> alike.merge(row(hook).named(""), 1, Integer::sum));
        alike.values().removeIf(count -> count <= MAX_ALIKE);
        Table table = new Table("CHANGE", "WHAT", "NAME", "DETAIL");
        differences.stream()
                .map(DiffText::row)
                .map(row -> {
                    Integer count = alike.get(row.named(""));
                    return count == null ? row : row.named(count + " functions (--all lists them)");
                })
                .distinct()
                .forEach(row -> table.row(row.change.label(), row.what, row.name, row.detail));
        return table;
    }

    private static Row row(Difference difference) {
        Change change = difference.change();
        String what = difference.what().label();
        return switch (difference) {
            case Difference.OfKernel(RunStarted a, RunStarted b) -> {
                boolean rebuilt = Objects.equals(a.kernelRelease(), b.kernelRelease());
                yield rebuilt
                        ? new Row(change, what, "build", sides(a, b, run -> buildId(run.kernelBuildId())))
                        : new Row(change, what, "release", sides(a, b, run -> String.valueOf(run.kernelRelease())));
            }
            case Difference.OfFtrace ftrace ->
                new Row(
                        change,
                        what,
                        "state",
                        ftrace.a().label() + " -> " + ftrace.b().label());
            case Difference.OfModule module ->
                new Row(change, what, module.name(), sides(module.a(), module.b(), DiffText::module));
            case Difference.OfLivepatch patch ->
                new Row(
                        change,
                        what,
                        patch.name(),
                        sides(patch.a(), patch.b(), one -> livepatch(one, patch.a(), patch.b())));
            case Difference.OfHook hook -> {
                Mechanism mechanism = hook.mechanism();
                yield new Row(
                        change,
                        mechanism == null ? what : mechanism.label() + " " + what,
                        hook.place().describe(hook.offset()),
                        Stream.of(hook.a(), hook.b())
                                .filter(users -> !users.isEmpty())
                                .map(DiffText::users)
                                .collect(Collectors.joining(" -> ")));
            }
        };
    }

    private static <T> String sides(@Nullable T a, @Nullable T b, Function<T, String> describe) {
        return Stream.of(a, b).filter(Objects::nonNull).map(describe).collect(Collectors.joining(" -> "));
    }

    private static String buildId(@Nullable String id) {
        return id == null ? "?" : id.substring(0, Math.min(id.length(), SHORT_BUILD_ID));
    }

    private static String module(ModuleState module) {
        List<String> parts = new ArrayList<>(
                List.of(module.buildId() == null ? "unknown build" : "build " + buildId(module.buildId())));
        String taint = module.taint();
        if (taint != null && !taint.isEmpty()) {
            parts.add("taint " + taint);
        }
        if (module.signer() != null) {
            parts.add("signed by " + module.signer());
        }
        if (module.hidden()) {
            parts.add("HIDDEN");
        }
        return String.join(", ", parts);
    }

    /** The functions that only one side patches come first, since only a few are named. */
    private static String livepatch(Livepatch patch, @Nullable Livepatch a, @Nullable Livepatch b) {
        Map<Boolean, List<Location>> shared = patch.functions().stream()
                .collect(Collectors.partitioningBy(function -> a != null
                        && b != null
                        && a.functions().contains(function)
                        && b.functions().contains(function)));
        List<Location> functions = Stream.of(false, true)
                .flatMap(key -> shared.getOrDefault(key, List.of()).stream())
                .toList();
        return patch.state().label() + ", on " + Words.places(functions);
    }

    private static String users(List<HookUser> users) {
        return HookUser.counted(users).entrySet().stream()
                .map(entry -> user(entry.getKey()) + (entry.getValue() == 1 ? "" : " x" + entry.getValue()))
                .collect(Collectors.joining(", "));
    }

    private static String user(HookUser user) {
        HookUser.Runs code = user.code();
        String name = code == null ? "?" : (code.kind() == HookUser.Runs.Kind.PROGRAM ? "program " : "") + code.name();
        return name
                + (user.owner() == null || user.owner().equals(Callback.KERNEL) ? "" : " [" + user.owner() + "]")
                + (Boolean.TRUE.equals(user.returns()) ? " on return" : "")
                + (user.holders().isEmpty() ? "" : " (" + String.join(" and ", user.holders()) + ")");
    }
}
