package dev.ktrail.output.report;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.output.hooks.EventLine;
import java.util.List;
import java.util.stream.Stream;

/** What the page's script draws. Times, durations and states come to it in words, so that it derives none. */
final class PageData {
    private final Findings findings;
    private final ReportScope scope;
    private final PageJson json;

    private PageData(Findings findings, PageJson json) {
        this.findings = findings;
        this.scope = findings.coverage;
        this.json = json;
    }

    static void write(Findings findings, List<BatchSource.Damage> damage, PageJson json) {
        json.object(null, () -> new PageData(findings, json).fields(damage));
    }

    private void fields(List<BatchSource.Damage> damage) {
        json.number("zero", json.zeroMs())
                .bool("dated", scope.dated())
                .bool("oneDay", findings.clock.isOneDay())
                .time("from", scope.fromNs())
                .time("to", scope.toNs());
        new HookData(findings, json).write();
        new CodeData(findings, json).write();
        HitData hits = new HitData(findings, json);
        hits.write();
        json.list("changes", findings.changes.rows(), this::change)
                .list("gaps", scope.gaps(), this::gap)
                .texts("defects", defects(damage));
        json.object(
                "dropped",
                () -> json.number("hooks", findings.hooks.dropped())
                        .number("changes", findings.changes.dropped())
                        .number("alarms", findings.alarms.dropped())
                        .number(
                                "trampolines",
                                findings.code.dropped(findings.end().state()))
                        .number("probes", hits.droppedProbes())
                        .number("gaps", scope.forgottenGaps()));
    }

    private void change(ChangeRows.Row row) {
        EventLine line = row.line();
        json.position("at", row.at().wallNs())
                .text("time", findings.clock.exact(row.at()))
                .bool("alarm", row.alarm())
                .bool("duringGap", row.duringGap())
                .text("sign", String.valueOf(line.sign()))
                .text("kind", line.kind())
                .text("subject", line.subject())
                .texts("notes", line.notes())
                .texts("alarms", line.alarms());
    }

    /** Its words are of the whole gap, and say where the range cuts that. */
    private void gap(DatedGap dated) {
        Gap gap = dated.gap();
        Moment from = dated.from();
        Moment to = dated.to();
        boolean cutEnd = scope.cutsEnd(dated);
        json.position("from", from == null ? Long.MIN_VALUE : from.wallNs())
                .position("to", to == null ? Long.MAX_VALUE : to.wallNs())
                .text("start", from == null ? "unknown" : findings.clock.exact(from))
                .text("end", to != null ? findings.clock.exact(to) : cutEnd ? "not within the range" : "still open")
                .text(
                        "duration",
                        from == null || to == null
                                ? null
                                : Units.formatDuration(Math.max(0, to.wallNs() - from.wallNs())))
                .texts(
                        "cuts",
                        Phrases.present(
                                scope.cutsStart(dated) ? "began before the range" : null,
                                cutEnd ? "goes on after the range" : null))
                .number("lost", gap.count())
                .bool("changes", gap.affects(RecordStream.CHANGES) && gap.probe() == null)
                .bool("hits", gap.affects(RecordStream.SAMPLES))
                .text("cause", Phrases.cause(gap))
                .text("probe", gap.probe())
                .text("scope", Phrases.scope(gap));
    }

    private List<String> defects(List<BatchSource.Damage> damage) {
        return Stream.concat(
                        damage.stream().map(found -> found.file() + ": " + found.problem()),
                        findings.lacked.all().stream()
                                .map(feature -> Phrases.lack(feature)
                                        + (feature.detail() == null ? "" : ": " + feature.detail())))
                .toList();
    }
}
