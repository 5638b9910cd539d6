package dev.ktrail.ship;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Sample;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.hooks.EventLine;
import dev.ktrail.output.hooks.Words;
import dev.ktrail.output.text.MismatchOutput;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** The line that each kind of message has as its {@code message}. */
final class MessageLines {
    private final Context context;
    private final boolean addresses;
    private final TimeWriter times = TimeWriter.local();

    MessageLines(Context context, boolean addresses) {
        this.context = context;
        this.addresses = addresses;
    }

    /** The timeline has one line for an action on several functions; each message names only its own. */
    @SuppressWarnings("ReferenceEquality") // Two changes of one action can be equal.
    EventLine event(TimelineEvent event) {
        EventLine line = EventLine.of(
                event.detail() instanceof Detail.HookChanged own
                        ? event.showing(change -> change == own.change())
                        : event,
                times);
        if (!addresses && event.detail() instanceof Detail.Mismatch found) {
            String subject = line.subject().replace(MismatchOutput.code(found.mismatch()), "(code)");
            return new EventLine(line.sign(), line.kind(), subject, line.notes(), line.alarms());
        }
        return line;
    }

    /** Has none of the sample's values: as text, those that must not leave the host could not be told apart. */
    EventLine sample(Sample sample) {
        Event event = sample.event();
        String probe = event == null ? "unknown probe" : event.definition().probe();
        String comm = Objects.requireNonNullElse(
                context.processes().comm(sample.record().tid()), "?");
        return new EventLine(
                '.',
                "sample",
                probe,
                List.of("by " + comm + "[" + sample.record().pid() + "]"),
                List.of());
    }

    EventLine gap(DatedGap gap) {
        return new EventLine('!', "gap", GapOutput.describe(gap, times), List.of(), List.of());
    }

    /** What was so before the recorder's start has no event, so this is what tells of it. */
    EventLine inventory(HookState state, int part, int parts) {
        int hooks = state.hooks().size();
        long unexpected = state.hooks().stream()
                .filter(hook -> !hook.uncovered().isEmpty())
                .count();
        List<String> alarms = new ArrayList<>();
        if (unexpected > 0) {
            alarms.add(unexpected + " UNEXPECTED");
        }
        List<String> modules =
                state.unexpectedModules().stream().map(ModuleState::name).toList();
        if (!modules.isEmpty()) {
            alarms.add("module " + Words.some(modules, modules.size()) + " UNEXPECTED");
        }
        if (!state.missingHooks().isEmpty()) {
            alarms.add(state.missingHooks().size() + " required MISSING");
        }
        FtraceState ftrace = state.ftrace();
        if (ftrace != null && ftrace != FtraceState.ENABLED) {
            alarms.add("ftrace " + ftrace.label());
        }
        return new EventLine(
                '.',
                "inventory",
                hooks + (hooks == 1 ? " hook" : " hooks"),
                parts == 1 ? List.of() : List.of("part " + part + " of " + parts),
                alarms);
    }
}
