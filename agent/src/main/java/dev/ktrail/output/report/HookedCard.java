package dev.ktrail.output.report;

import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.timeline.Stretch;
import dev.ktrail.output.hooks.Words;
import dev.ktrail.output.report.Card.Tone;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** What is hooked at the end of the range, and what is meant to be and does not work. */
final class HookedCard {
    private static final int MAX_FAULTS_IN_HEADLINE = 2;

    private HookedCard() {}

    static Card of(Findings findings) {
        HookState state = findings.end().state();
        List<String> lines = new ArrayList<>(faults(findings, findings.clock::when));
        List<String> sentences = faults(findings, findings.clock::whenWithZone).stream()
                .limit(MAX_FAULTS_IN_HEADLINE)
                .map(fault -> fault + ".")
                .toList();
        if (!findings.end().gaps().isEmpty()) {
            lines.add("A gap may hide later changes");
        } else if (!state.listsFunctions()) {
            lines.add("Hooks older than the recording may be missing");
        }
        findings.hooks.rows().stream()
                .filter(HookRow::stands)
                .sorted(Comparator.comparingInt(HookedCard::rank))
                .forEach(row -> lines.add(describe(row, findings)));
        Map<String, Long> byMechanism = state.hooks().stream()
                .collect(Collectors.groupingBy(hook -> hook.mechanism().label(), TreeMap::new, Collectors.counting()));
        String caption = byMechanism.entrySet().stream()
                .map(entry -> Phrases.number(entry.getValue()) + " " + entry.getKey())
                .collect(Collectors.joining(", "));
        boolean unknown = state.hooks().isEmpty() && !knowsAll(findings);
        return new Card(
                "Hooked at the end",
                sentences.isEmpty() ? Tone.PLAIN : Tone.WARN,
                unknown ? "None known" : Phrases.number(state.hooks().size()),
                caption,
                lines,
                sentences);
    }

    static boolean knowsAll(Findings findings) {
        return findings.end().state().listsFunctions() && findings.end().gaps().isEmpty();
    }

    /** Such as {@code livepatch fix_1 on vfs_read, by insmod[7], since 04:28:11}. */
    static String describe(HookRow row, Findings findings) {
        String patch = row.attachment().patch();
        String event = row.isStorm() ? null : row.attachment().event();
        String maker = row.maker();
        Stretch stretch = row.life().stretch();
        Origin redirect = row.life().redirect();
        return String.join(
                ", ",
                Phrases.present(
                        row.hook().mechanism().label() + (patch == null ? "" : " " + patch) + " on "
                                + (row.isStorm()
                                        ? Phrases.count(row.sites(), "function")
                                        : row.hook().place()),
                        !row.isStorm() && row.hook().onLivepatched()
                                ? patchedBy(row, findings.end().state())
                                : null,
                        event == null ? null : "tracefs " + event,
                        maker.isEmpty() ? null : (row.attachment().by() == null ? "" : "by ") + maker,
                        redirect == null
                                ? null
                                : "redirected" + (redirect.by() == null ? "" : " by " + Words.actor(redirect.by())),
                        findings.clock.during(new Stretch(row.life().start(), stretch.end(), stretch.ending()))));
    }

    private static String patchedBy(HookRow row, HookState end) {
        Hook hook = row.hook();
        Location function = new Location(hook.function(), 0, hook.site().module());
        List<String> patches = end.presentLivepatches().stream()
                .filter(patch -> row.stands() && patch.functions().contains(function))
                .map(Livepatch::name)
                .toList();
        return patches.isEmpty()
                ? "which was livepatched"
                : "which is livepatched by " + Words.some(patches, patches.size());
    }

    /** Livepatches and what sits on them come first, and the recorder's own probes last. */
    private static int rank(HookRow row) {
        if (row.hook().mechanism() == Mechanism.LIVEPATCH || row.hook().onLivepatched()) {
            return 0;
        }
        return row.attachment().isOwn() ? 2 : 1;
    }

    private static List<String> faults(Findings findings, Function<Origin, String> time) {
        HookState state = findings.end().state();
        List<String> faults = new ArrayList<>();
        FtraceState ftrace = state.ftrace();
        if (ftrace != null && ftrace != FtraceState.ENABLED) {
            faults.add((ftrace == FtraceState.FAILED ? "Ftrace has failed" : "Ftrace is switched off")
                    + since(findings.health.of(ftrace), time));
        }
        for (Livepatch patch : state.livepatches()) {
            List<Location> unhooked = state.unhooked(patch);
            if (patch.isLost() || patch.state().inTransition()) {
                faults.add("Livepatch " + patch.name() + " is " + (patch.isLost() ? "disabled" : "in transition")
                        + since(findings.health.of(patch), time));
            } else if (!unhooked.isEmpty()) {
                faults.add("Livepatch " + patch.name() + " is not in effect on " + Words.places(unhooked));
            }
        }
        return faults;
    }

    private static String since(@Nullable Origin origin, Function<Origin, String> time) {
        return origin == null ? "" : ", since " + time.apply(origin);
    }
}
