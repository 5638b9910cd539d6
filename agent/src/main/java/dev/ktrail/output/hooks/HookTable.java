package dev.ktrail.output.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Evidence;
import dev.ktrail.model.hooks.FtraceState;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.HookState;
import dev.ktrail.model.hooks.Livepatch;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.hooks.Origin;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.Table;
import dev.ktrail.output.TimeWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Prints what is hooked, and the health of ftrace and livepatches. */
public final class HookTable {
    /** The most hooks of one kind and origin that each get a row of text. */
    private static final int MAX_ALIKE = 100;

    private record Kind(
            Mechanism mechanism,
            List<String> users,
            @Nullable Actor by,
            String notes) {}

    private HookTable() {}

    public static void json(Out out, List<Hook> hooks, HookState state) {
        JsonLine json = new JsonLine(out);
        hooks.forEach(hook -> HookJson.fields(json.begin("hook"), hook).end());
        state.presentLivepatches()
                .forEach(patch ->
                        HookJson.fields(json.begin("livepatch"), patch, state).end());
        FtraceState ftrace = state.ftrace();
        if (ftrace != null && ftrace != FtraceState.ENABLED) {
            json.begin("ftrace").string("state", ftrace.label()).end();
        }
    }

    /** With {@code all}, every hook gets a row, however many are alike. */
    public static void text(Out out, List<Hook> hooks, HookState state, boolean all) {
        if (!hooks.isEmpty()) {
            table(hooks, all).print(out);
        }
        health(state).forEach(line -> out.name(line).put('\n'));
    }

    private static Table table(List<Hook> hooks, boolean all) {
        Map<Kind, Integer> counts = new HashMap<>();
        hooks.forEach(hook -> counts.merge(kind(hook), 1, Integer::sum));
        Set<Kind> folded = new HashSet<>();
        TimeWriter times = TimeWriter.local();
        Table table =
                new Table("FUNCTION", "MECHANISM", "COUNT", "CALLBACK", "OWNER", "SINCE", "BY", "NOTES").alignRight(2);
        for (Hook hook : hooks) {
            Kind kind = kind(hook);
            int alike = all ? 1 : counts.getOrDefault(kind, 1);
            if (alike <= MAX_ALIKE || folded.add(kind)) {
                table.row(
                        alike <= MAX_ALIKE ? hook.place() : alike + " functions (--all lists them)",
                        hook.mechanism().label(),
                        Integer.toString(hook.attachments()),
                        String.join(", ", kind.users),
                        each(hook, user -> user.patch() != null ? user.patch() : user.owner()),
                        since(hook.users().getFirst().origin(), times),
                        each(hook, HookTable::by),
                        kind.notes);
            }
        }
        return table;
    }

    private static Kind kind(Hook hook) {
        List<String> users = hook.users().stream()
                .map(user -> user.program() != null ? user.label() : user.callback())
                .map(label -> label != null ? label : hook.route().isBreakpoint() ? "-" : "?")
                .distinct()
                .toList();
        List<String> notes = new ArrayList<>();
        notes.add(hook.route().isBreakpoint() ? hook.route().label() : Words.sharing(hook));
        notes.add(hook.onLivepatched() ? "on a livepatched function" : null);
        notes.add(Boolean.TRUE.equals(hook.unexpected()) ? "UNEXPECTED" : null);
        return new Kind(
                hook.mechanism(),
                users,
                hook.by(),
                notes.stream().filter(Objects::nonNull).collect(Collectors.joining("; ")));
    }

    private static String each(Hook hook, Function<Hook.User, @Nullable String> part) {
        return hook.users().stream()
                .map(user -> Objects.requireNonNullElse(part.apply(user), "?"))
                .distinct()
                .collect(Collectors.joining(", "));
    }

    private static @Nullable String by(Hook.User user) {
        Actor by = user.origin().by();
        if (by != null) {
            return Words.actor(by);
        }
        if (user.holder() != null) {
            return "held by " + Words.actor(user.holder());
        }
        return user.origin().evidence() == Evidence.BASELINE ? "-" : null;
    }

    private static String since(Origin origin, TimeWriter times) {
        return since(origin.since(), origin.evidence(), times);
    }

    static String since(@Nullable Moment since, Evidence evidence, TimeWriter times) {
        return since == null ? "baseline" : times.millis(since) + (evidence == Evidence.INFERRED ? " (inferred)" : "");
    }

    /** A line for each livepatch, and for ftrace unless all is well; not escaped. */
    static List<String> health(HookState state) {
        List<String> lines = new ArrayList<>();
        for (Livepatch patch : state.livepatches()) {
            List<Location> unhooked = state.unhooked(patch);
            lines.add("livepatch " + patch.name() + ": "
                    + (patch.state().inTransition() ? "in transition, " : "")
                    + patch.state().label() + ", "
                    + Words.count(patch.functions().size(), "function")
                    + (unhooked.isEmpty() ? "" : "; not in effect on " + Words.places(unhooked)));
        }
        FtraceState ftrace = state.ftrace();
        if (ftrace != null && ftrace != FtraceState.ENABLED) {
            lines.add(EventLine.describe(ftrace));
        }
        return lines;
    }
}
