package dev.ktrail.output.report;

import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.Units;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.timeline.Stretch;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The page's data on what lasts a while: attachments, their agents, and alarms. */
final class HookData {
    private final Findings findings;
    private final PageClock clock;
    private final PageJson json;
    private final Map<Agent, Integer> agentNumbers = new HashMap<>();

    HookData(Findings findings, PageJson json) {
        this.findings = findings;
        this.clock = findings.clock;
        this.json = json;
    }

    void write() {
        List<HookRow> rows = findings.hooks.rows();
        Map<Agent, List<HookRow>> byAgent = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> Agent.of(row.attachment()), LinkedHashMap::new, Collectors.toList()));
        List<Map.Entry<Agent, List<HookRow>>> agents = new ArrayList<>(byAgent.entrySet());
        agents.sort(Map.Entry.comparingByValue(Comparator.<List<HookRow>, Boolean>comparing(
                        own -> own.stream().noneMatch(row -> row.life().unexpected()))
                .thenComparing(own -> own.stream().noneMatch(HookRow::stands))));
        agents.forEach(agent -> agentNumbers.put(agent.getKey(), agentNumbers.size()));
        json.list("agents", agents, agent -> agent(agent.getKey(), agent.getValue()))
                .list("hooks", rows, this::hook)
                .list("alarms", findings.alarms.rows(), this::alarm);
    }

    private void agent(Agent agent, List<HookRow> rows) {
        List<Mechanism> mechanisms = rows.stream()
                .map(row -> row.hook().mechanism())
                .distinct()
                .sorted()
                .toList();
        json.text("kind", agent.kind())
                .text("name", agent.name())
                .texts("mechanisms", mechanisms.stream().map(Mechanism::label).toList())
                .number("standing", attachments(rows, HookRow::stands))
                .number("earlier", attachments(rows, row -> !row.stands()))
                .number("inferred", attachments(rows, HookRow::makerIsInferred))
                .number("unexpected", attachments(rows, row -> row.life().unexpected()));
    }

    private static long attachments(List<HookRow> rows, Predicate<HookRow> which) {
        return rows.stream().filter(which).mapToLong(HookRow::attachments).sum();
    }

    private void hook(HookRow row) {
        Attachment attachment = row.attachment();
        Actor actor = attachment.by() != null ? attachment.by() : attachment.lastHolder();
        json.texts("places", row.places())
                .number("sites", row.sites())
                .number("agent", agentNumbers.get(Agent.of(attachment)))
                .bool("unexpected", row.life().unexpected())
                .text("mechanism", row.hook().mechanism().label())
                .text("runs", row.runs())
                .text("owner", attachment.owner())
                .text("by", row.maker())
                .text("process", actor == null ? null : process(actor))
                .texts("notes", notes(row));
        stretch(row.life().stretch(), row.life().from(), "in place", "removed", row.durations());
    }

    private static String process(Actor actor) {
        return String.join(
                ", ", Phrases.present(actor.exe(), actor.uid() == null ? null : "uid " + actor.uid(), actor.cgroup()));
    }

    private List<String> notes(HookRow row) {
        Origin redirect = row.life().redirect();
        String redirected = redirect == null
                ? null
                : "redirected here " + clock.exact(redirect.at())
                        + (redirect.by() == null ? "" : " by " + Words.actor(redirect.by()));
        if (row.isStorm()) {
            return Phrases.present("the times are those of its storm", redirected);
        }
        Hook hook = row.hook();
        Attachment attachment = row.attachment();
        Actor holder = attachment.holder();
        boolean handedOn = holder != null && attachment.by() != null && !holder.isProcess(attachment.by());
        return Phrases.present(
                row.attachments() > 1 ? row.attachments() + " like attachments" : null,
                attachment.event() == null ? null : "tracefs " + attachment.event(),
                hook.onLivepatched() ? "on a livepatched function" : null,
                holder != null && handedOn ? "held by " + Words.actor(holder) : null,
                Words.pins(List.of(attachment)),
                redirected,
                json.redaction().showsAddresses() && hook.address() != null
                        ? Frames.describe(null, hook.address())
                        : null);
    }

    private void alarm(Alarms.Alarm alarm) {
        Stretch stretch = alarm.stretch();
        LongSummaryStatistics durations = new LongSummaryStatistics();
        Long durationNs = stretch.durationNs();
        if (durationNs != null) {
            durations.accept(durationNs);
        }
        Actor by = stretch.start().by();
        json.text("kind", alarm.fault().label)
                .text("subject", alarm.subject())
                .texts("notes", alarm.notes())
                .text("by", by == null ? null : Words.actor(by));
        stretch(stretch, stretch.start().at(), "still so", "ended", durations);
    }

    /** @param from where its bar starts */
    private void stretch(Stretch stretch, Moment from, String standing, String ended, LongSummaryStatistics durations) {
        ReportScope scope = findings.coverage;
        Origin start = stretch.start();
        Origin end = stretch.end();
        boolean early = start.at().wallNs() < scope.fromNs();
        json.position("from", from.wallNs())
                .position("to", end.at().wallNs())
                .bool("cutStart", !start.dated() || from.wallNs() < scope.fromNs())
                .bool("stands", stretch.stands())
                .text("since", (start.dated() ? "" : "before ") + clock.exact(start.at()))
                .texts("sinceNotes", Phrases.present(doubt(start), early && start.dated() ? "before the range" : null));
        String at = clock.exact(end.at());
        json.text(
                "state",
                switch (stretch.ending()) {
                    case STANDS -> end.at().wallNs() < scope.toNs() ? standing + " at " + at : standing;
                    case ENDED -> ended + " " + at;
                    case REDIRECTED -> "redirected " + at;
                    case LOST_TRACK, RUN_ENDED -> "not known after " + at;
                });
        json.texts(
                "stateNotes",
                switch (stretch.ending()) {
                    case STANDS, LOST_TRACK -> List.of();
                    case RUN_ENDED -> List.of("the run ended");
                    case ENDED, REDIRECTED ->
                        Phrases.present(
                                doubt(end),
                                after(stretch, durations),
                                end.by() == null ? null : "by " + Words.actor(end.by()));
                });
    }

    /** Why its time is not the time of the change itself; null if it is. */
    private static @Nullable String doubt(Origin origin) {
        if (origin.duringGap()) {
            return "during a gap";
        }
        return origin.dated() && origin.evidence() == Evidence.INFERRED ? "or earlier" : null;
    }

    private static @Nullable String after(Stretch stretch, LongSummaryStatistics durations) {
        if (durations.getCount() == 0) {
            return null;
        }
        String shortest = Units.formatDuration(durations.getMin());
        String longest = Units.formatDuration(durations.getMax());
        boolean exactStart = stretch.start().evidence() == Evidence.OBSERVED;
        boolean exactEnd = stretch.end().evidence() == Evidence.OBSERVED;
        String bound = exactStart ? (exactEnd ? "" : "at most ") : (exactEnd ? "at least " : "about ");
        return "after " + bound + (shortest.equals(longest) ? longest : shortest + " to " + longest);
    }
}
