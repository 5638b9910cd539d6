package dev.ktrail.output.report;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.model.timeline.RangeWatch;
import dev.ktrail.model.timeline.Stretch;
import dev.ktrail.model.timeline.Stretch.Ending;
import dev.ktrail.output.hooks.RuleText;
import dev.ktrail.output.hooks.Words;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What was wrong with modules and required hooks at any time in a range, though it may have begun before that. */
final class Alarms extends RangeWatch {
    private static final int MAX_ROWS = 1000;

    enum Fault {
        HIDDEN_MODULE("hidden module"),
        UNEXPECTED_MODULE("unexpected module"),
        MISSING_HOOK("missing hook");

        final String label;

        Fault(String label) {
            this.label = label;
        }
    }

    /** @param subject a module's name, or a required rule */
    record Alarm(Fault fault, String subject, List<String> notes, Stretch stretch) {
        Origin start() {
            return stretch.start();
        }

        /** Such as {@code rootkit, by insmod[7], since 04:28:11}. */
        String describe(PageClock clock) {
            Actor by = start().by();
            return subject + (by == null ? "" : ", by " + Words.actor(by)) + ", " + clock.during(stretch);
        }
    }

    /** @param identity all of what {@code text} may cut short */
    private record Subject(Fault fault, Object identity, String text) {
        static Subject module(Fault fault, String name) {
            return new Subject(fault, name, name);
        }

        static Subject rule(UnmetRule unmet) {
            return new Subject(Fault.MISSING_HOOK, unmet.rule(), RuleText.brief(unmet.rule()));
        }
    }

    private record Raised(Origin start, List<String> notes) {}

    private final Map<Subject, Raised> raised = new LinkedHashMap<>();
    private final Map<String, Origin> loadings = new HashMap<>();
    private final Latest<Alarm> rows = new Latest<>(MAX_ROWS);
    private final Map<Fault, Set<String>> subjects = new EnumMap<>(Fault.class);

    Alarms(KernelModel model, TimeRange range) {
        super(model, range);
        model.observe(this);
    }

    /** Those that stand, then the rest; each oldest first. */
    List<Alarm> rows() {
        return rows.sorted(alarm -> alarm.stretch.start().at().wallNs()).stream()
                .sorted(Comparator.comparing(alarm -> !alarm.stretch.stands()))
                .toList();
    }

    List<Alarm> rows(Fault fault) {
        return rows().stream().filter(alarm -> alarm.fault == fault).toList();
    }

    /** Each once and in order, including those whose rows did not fit. */
    List<String> subjects(Fault fault) {
        return List.copyOf(subjects.getOrDefault(fault, Set.of()));
    }

    long dropped() {
        return rows.dropped();
    }

    @Override
    public void moduleHidden(String name, boolean hidden, Origin origin) {
        set(Subject.module(Fault.HIDDEN_MODULE, name), hidden, origin, List.of());
    }

    @Override
    public void required(UnmetRule rule, boolean met, Origin origin, @Nullable HookChange cause) {
        set(Subject.rule(rule), !met, origin, notes(rule));
    }

    @Override
    public void moduleLoaded(ModuleState module, boolean fileToCome, Origin origin) {
        if (!passed()) {
            loadings.put(module.name(), origin);
            moduleFile(module);
        }
    }

    @Override
    public void moduleFile(ModuleState module) {
        if (!passed() && module.isUnexpected()) {
            unexpected(module, model.context().moment(model.nowNs()));
        }
    }

    @Override
    public void moduleUnloaded(String name, Origin origin) {
        set(Subject.module(Fault.UNEXPECTED_MODULE, name), false, origin, List.of());
        if (!passed()) {
            loadings.remove(name);
        }
    }

    @Override
    protected void survey(HookState state, Moment at) {
        Set<Subject> unfounded = new HashSet<>(raised.keySet());
        unfounded.removeIf(subject -> subject.fault == Fault.HIDDEN_MODULE);
        for (ModuleState module : state.unexpectedModules()) {
            unfounded.remove(unexpected(module, at));
        }
        for (UnmetRule rule : state.missingHooks()) {
            raised.putIfAbsent(Subject.rule(rule), new Raised(Origin.baseline(at), notes(rule)));
            unfounded.remove(Subject.rule(rule));
        }
        unfounded.forEach(subject -> end(subject, Origin.inferred(at, false), Ending.LOST_TRACK));
    }

    /** A new run of the same boot tells which modules came and went meanwhile, but not what hid or was missing. */
    @Override
    protected void restarted(Moment previousEnd, boolean sameBoot) {
        for (Subject subject : List.copyOf(raised.keySet())) {
            if (!sameBoot || subject.fault != Fault.UNEXPECTED_MODULE) {
                end(subject, Origin.inferred(previousEnd, false), Ending.RUN_ENDED);
            }
        }
        if (!sameBoot) {
            loadings.clear();
        }
    }

    @Override
    protected void endAll(Moment at, Ending ending) {
        List.copyOf(raised.keySet()).forEach(subject -> end(subject, Origin.inferred(at, false), ending));
    }

    /** Its verdict may come well after its loading, and its file after that. */
    private Subject unexpected(ModuleState module, Moment now) {
        Subject subject = Subject.module(Fault.UNEXPECTED_MODULE, module.name());
        Origin start = loadings.getOrDefault(module.name(), Origin.baseline(now));
        raised.merge(
                subject, new Raised(start, Words.provenance(module)), (old, next) -> new Raised(old.start, next.notes));
        return subject;
    }

    private static List<String> notes(UnmetRule rule) {
        return List.of("rule " + rule.number() + " of expected_hooks");
    }

    private void set(Subject subject, boolean wrong, Origin origin, List<String> notes) {
        if (passed()) {
            return;
        }
        if (wrong) {
            raised.putIfAbsent(subject, new Raised(origin, notes));
        } else if (replaying()) {
            raised.remove(subject);
        } else {
            end(subject, origin, Ending.ENDED);
        }
    }

    private void end(Subject subject, Origin end, Ending ending) {
        Raised old = raised.remove(subject);
        if (old == null) {
            return;
        }
        Stretch stretch = new Stretch(old.start, end, ending);
        if (stretch.overlaps(range)) {
            rows.add(
                    new Alarm(subject.fault, subject.text, old.notes, stretch),
                    stretch.stands() || subject.fault == Fault.HIDDEN_MODULE);
            subjects.computeIfAbsent(subject.fault, _ -> new TreeSet<>()).add(subject.text);
        }
    }
}
