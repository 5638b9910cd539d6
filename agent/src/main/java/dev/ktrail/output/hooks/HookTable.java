package dev.ktrail.output.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Description;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Route;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.Table;
import dev.ktrail.output.TimeWriter;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints what is hooked, and the health of ftrace and livepatches. */
public final class HookTable {
    /** The most rows of one kind and origin that each get a line of text. */
    private static final int MAX_ALIKE = 100;

    /** All that a row says but its site, its count and its time. */
    private record Kind(
            Mechanism mechanism,
            @Nullable String callback,
            @Nullable String owner,
            @Nullable Program program,
            @Nullable String patch,
            @Nullable Actor by,
            Description.Custody custody,
            Route route,
            @Nullable Integer opsCount,
            List<Mechanism> sharedWith,
            boolean onLivepatched,
            boolean unexpected) {}

    /** The attachments of one hook that are of one kind, such as a probe for each CPU. */
    private record Row(Hook hook, Kind kind, List<Attachment> attachments) {}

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

    /** With {@code all}, every site gets its rows, however many are alike. */
    public static void text(Out out, List<Hook> hooks, Predicate<Attachment> shown, HookState state, boolean all) {
        if (!hooks.isEmpty()) {
            table(hooks.stream().flatMap(hook -> rows(hook, shown)).toList(), all)
                    .print(out);
        }
        health(state).forEach(line -> out.name(line).put('\n'));
    }

    private static Stream<Row> rows(Hook hook, Predicate<Attachment> shown) {
        Map<Kind, List<Attachment>> byKind = new LinkedHashMap<>();
        for (Attachment one : hook.attachments().stream().filter(shown).toList()) {
            Actor by = one.by();
            Kind kind = new Kind(
                    hook.mechanism(),
                    one.callback(),
                    one.owner(),
                    one.what().program(),
                    one.patch(),
                    by == null || !by.own()
                            ? by
                            : Objects.requireNonNull(hook.attachments().stream()
                                    .filter(Attachment::isOwn)
                                    .findFirst()
                                    .orElseThrow()
                                    .by()),
                    one.isOwn() ? Description.Custody.UNKNOWN : one.what().custody(),
                    hook.route(),
                    hook.opsCount(),
                    hook.sharedWith(),
                    hook.onLivepatched(),
                    hook.uncovered().contains(one));
            byKind.computeIfAbsent(kind, _ -> new ArrayList<>()).add(one);
        }
        return byKind.entrySet().stream().map(entry -> new Row(hook, entry.getKey(), entry.getValue()));
    }

    private static Table table(List<Row> rows, boolean all) {
        Map<Kind, Integer> counts = new HashMap<>();
        rows.forEach(row -> counts.merge(row.kind, 1, Integer::sum));
        Set<Kind> folded = new HashSet<>();
        TimeWriter times = TimeWriter.local();
        Table table =
                new Table("FUNCTION", "MECHANISM", "COUNT", "CALLBACK", "OWNER", "SINCE", "BY", "NOTES").alignRight(2);
        for (Row row : rows) {
            int alike = all ? 1 : counts.getOrDefault(row.kind, 1);
            Attachment first = row.attachments.getFirst();
            if (alike <= MAX_ALIKE || folded.add(row.kind)) {
                table.row(
                        alike <= MAX_ALIKE ? row.hook.place() : alike + " functions (--all lists them)",
                        row.hook.mechanism().label(),
                        Integer.toString(row.attachments.size()),
                        callback(row.hook, first),
                        Objects.requireNonNullElse(first.patch() != null ? first.patch() : first.owner(), "?"),
                        since(first.origin().since(), first.origin().evidence(), times),
                        by(first),
                        notes(row));
            }
        }
        return table;
    }

    private static String callback(Hook hook, Attachment attachment) {
        Program program = attachment.what().program();
        if (program != null) {
            return Words.program(program) + (program.id() == null ? "" : " (id " + program.id() + ")");
        }
        return Objects.requireNonNullElse(attachment.callback(), hook.route().isBreakpoint() ? "-" : "?");
    }

    /** The time of an inferred attachment already says that it is. */
    private static String by(Attachment attachment) {
        Actor by = attachment.by();
        Actor holder = attachment.holder();
        if (by != null) {
            boolean said =
                    attachment.origin().since() != null && attachment.origin().evidence() == Evidence.INFERRED;
            return (said ? Words.process(by) : Words.actor(by)) + (Boolean.TRUE.equals(by.exited()) ? " (exited)" : "");
        }
        if (holder != null) {
            return "held by " + Words.actor(holder);
        }
        return attachment.origin().evidence() == Evidence.BASELINE ? "-" : "?";
    }

    private static String notes(Row row) {
        Hook hook = row.hook;
        Attachment first = row.attachments.getFirst();
        Actor holder = first.holder();
        String pins = Words.pins(row.attachments);
        return Stream.of(
                        hook.route().isBreakpoint() ? hook.route().label() : Words.sharing(hook),
                        holder != null && first.by() != null && !holder.isProcess(first.by())
                                ? "held by " + Words.actor(holder)
                                : null,
                        pins != null && holder == null ? pins + ", and held by no process" : pins,
                        hook.onLivepatched() ? "on a livepatched function" : null,
                        row.kind.unexpected ? "UNEXPECTED" : null)
                .filter(Objects::nonNull)
                .collect(Collectors.joining("; "));
    }

    static String since(@Nullable Moment since, Evidence evidence, TimeWriter times) {
        if (since == null) {
            return evidence == Evidence.BASELINE ? "baseline" : "?";
        }
        return times.millis(since) + (evidence == Evidence.INFERRED ? " (inferred)" : "");
    }

    /** A line for each livepatch, and for ftrace unless all is well; not escaped. */
    static List<String> health(HookState state) {
        List<String> lines = new ArrayList<>();
        for (Livepatch patch : state.livepatches()) {
            List<Location> unhooked = state.unhooked(patch);
            lines.add("livepatch " + patch.name() + ": "
                    + (patch.state().inTransition() ? "in transition, " : "")
                    + Words.state(patch) + ", "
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
