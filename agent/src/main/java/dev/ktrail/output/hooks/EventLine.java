package dev.ktrail.output.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.TimeWriter;
import dev.ktrail.output.text.MismatchOutput;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A timeline event in words; nothing in it is escaped.
 *
 * @param sign {@code +} came, {@code -} went, {@code ~} changed, {@code !} needs attention, {@code .} a raw poke
 * @param notes who did it, then the particulars
 * @param alarms what an operator should not miss
 */
public record EventLine(char sign, String kind, String subject, List<String> notes, List<String> alarms) {
    private static final int MAX_SHOWN_BYTES = 8;

    /** The line of an event that {@link TimelineEvent#hasLine has one}. */
    public static EventLine of(TimelineEvent event, TimeWriter times) {
        EventLine line = switch (event.detail()) {
            case Detail.HookChanged changed -> HookLine.of(changed.line());
            case Detail.Storm storm -> storm(storm);
            case Detail.Switch flip -> flip(flip);
            case Detail.TrampolineChanged made -> trampoline(made.created(), made.trampoline());
            case Detail.ModuleLoaded loaded -> module(loaded.module());
            case Detail.ModuleUnloaded module -> line('-', "module", module.name());
            case Detail.Required required ->
                line(
                        required.met() ? '~' : '!',
                        "required",
                        RuleText.brief(required.rule().rule()) + (required.met() ? " is met again" : " is missing"));
            case Detail.ModuleHidden module ->
                line('!', "module", module.name() + " is hidden").note("in the kernel, but not in /proc/modules");
            case Detail.BpfChanged bpf ->
                line(
                                bpf.loaded() ? '+' : '-',
                                "program",
                                bpf.program().name() == null
                                        ? bpf.program().tag()
                                        : bpf.program().name())
                        .note("BPF id " + bpf.program().id());
            case Detail.LivepatchChanged state -> livepatch(state.patch());
            case Detail.FtraceChanged state -> ftrace(state.state());
            case Detail.Mismatch found -> mismatch(found);
            case Detail.Missing missing -> line('!', "gap", GapOutput.describe(missing.gap(), times));
            case Detail.RawPoke raw -> poke(raw.poke());
        };
        if (event.by() != null) {
            line.notes.addFirst("by " + Words.actor(event.by()));
        } else if (event.thread() != null
                && !(event.detail() instanceof Detail.HookChanged changed
                        && changed.change().direction() == Change.ADDED)) {
            line.notes.addFirst("finished by " + Words.actor(event.thread()));
        }
        if (event.origin().duringGap() && !(event.detail() instanceof Detail.Mismatch)) {
            return line.note("during a gap");
        }
        boolean needless = event.detail() instanceof Detail.Mismatch
                || event.detail() instanceof Detail.LivepatchChanged
                || event.detail() instanceof Detail.FtraceChanged
                || event.detail() instanceof Detail.ModuleHidden
                || event.detail() instanceof Detail.Missing
                || (event.by() != null && event.by().inferred());
        return event.evidence() == Evidence.INFERRED && !needless ? line.note("inferred") : line;
    }

    private static EventLine storm(Detail.Storm storm) {
        String subject = storm.mechanism().label() + " on " + storm.count() + " functions";

        return line(sign(storm.direction()), "storm", subject)
                .note(Words.targets(List.of(storm.attachment())))
                .note(storm.durationNs() == 0 ? null : "took " + Units.formatDuration(storm.durationNs()))
                .alarm(
                        Objects.requireNonNullElse(storm.unexpected(), 0) > 0 && storm.direction() != Change.REMOVED,
                        storm.unexpected() + " UNEXPECTED");
    }

    private static EventLine flip(Detail.Switch flip) {
        String where = flip.functions().isEmpty()
                ? place(flip.address(), flip.location())
                : Words.some(flip.functions(), flip.functions().size());
        if (!flip.classified()) {
            return line('!', "unclassified", Words.count(flip.pokes(), "poke") + " in " + where);
        }
        String state = flip.on() == null ? "" : flip.on() ? " on" : " off";
        String subject;
        if (!flip.tracepoints().isEmpty()) {
            subject = "tracepoint " + Words.some(flip.tracepoints(), flip.tracepointCount()) + state;
        } else if (!flip.keys().isEmpty()) {
            subject = "static call " + Words.some(flip.keys(), flip.keys().size());
        } else {
            subject = (flip.jumpLabels() > 0 ? "jump label in " : "static call in ") + where;
        }
        return line('~', "switch", subject).note(Words.count(flip.pokes(), "poke"));
    }

    private static EventLine trampoline(boolean created, Trampoline trampoline) {
        return line(created ? '+' : '-', "trampoline", Words.hex(trampoline.address()))
                .note("-> " + TrampolineTable.runs(trampoline));
    }

    private static EventLine module(ModuleState module) {
        EventLine line = line('+', "module", module.name());
        Words.provenance(module).forEach(line::note);
        return line.alarm(module.isUnexpected(), "UNEXPECTED");
    }

    private static EventLine livepatch(Livepatch patch) {
        String state = switch (patch.state()) {
            case ENABLING -> "in transition to enabled";
            case DISABLING -> "in transition to disabled";
            case ENABLED, DISABLED -> Words.state(patch);
        };
        return line(patch.isLost() ? '!' : '~', "patch", patch.name() + " " + state)
                .note(Words.places(patch.functions()));
    }

    private static EventLine ftrace(FtraceState state) {
        return line(state == FtraceState.ENABLED ? '~' : '!', "health", describe(state));
    }

    static String describe(FtraceState state) {
        return switch (state) {
            case ENABLED -> "ftrace is enabled";
            case DISABLED -> "ftrace is off (kernel.ftrace_enabled=0): nothing that rides on it fires";
            case FAILED -> "ftrace has failed and stays down until reboot; see dmesg";
        };
    }

    private static EventLine mismatch(Detail.Mismatch found) {
        boolean alarm = found.mismatch().cause() == TextMismatch.Cause.UNEXPLAINED;
        return line(alarm ? '!' : '~', "mismatch", MismatchOutput.describe(found.mismatch()))
                .note(alarm ? MismatchOutput.target(found.mismatch()) : null)
                .note(found.mismatch().reference() == CodeCheck.Reference.FILE ? "against the vendor's file" : null)
                .note(found.others() == 0 ? null : "and " + found.others() + " more")
                .note(
                        found.mismatch().cause() == TextMismatch.Cause.UNREPORTED
                                ? "this kernel may patch without a record"
                                : null);
    }

    private static EventLine poke(Poke poke) {
        return line('.', "poke", place(poke.address(), poke.location()))
                .note(poke.kind().label())
                .note(code(poke.oldBytes(), poke.before().location()) + " -> "
                        + code(poke.newBytes(), poke.after().location()));
    }

    private static String code(byte[] bytes, @Nullable Location target) {
        if (bytes.length == 0 || bytes.length > MAX_SHOWN_BYTES) {
            return bytes.length == 0 ? "nothing" : bytes.length + " bytes";
        }
        return HexFormat.of().formatHex(bytes) + (target == null ? "" : " <" + target.describe() + ">");
    }

    private static String place(long address, @Nullable Location location) {
        return location == null ? Words.hex(address) : location.describe();
    }

    static char sign(Change change) {
        return switch (change) {
            case ADDED -> '+';
            case CHANGED -> '~';
            case REMOVED -> '-';
        };
    }

    static EventLine line(char sign, String kind, String subject) {
        return new EventLine(sign, kind, subject, new ArrayList<>(), new ArrayList<>());
    }

    EventLine note(@Nullable String note) {
        if (note != null && !note.isEmpty()) {
            notes.add(note);
        }
        return this;
    }

    EventLine alarm(boolean raised, String alarm) {
        if (raised) {
            alarms.add(alarm);
        }
        return this;
    }
}
