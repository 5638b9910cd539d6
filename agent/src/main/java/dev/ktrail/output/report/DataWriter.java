package dev.ktrail.output.report;

import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.model.calls.HitRates;
import dev.ktrail.model.calls.Latency;
import dev.ktrail.model.calls.ProbeStats;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Trampoline;
import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.model.text.Disassembler;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The JSON that the page's script draws from. Times are whole microseconds after {@code zero}, which is in ms. */
final class DataWriter {
    private static final int MAX_PROBES = 60;
    private static final int MAX_RATE_LANES = 12;
    private static final int MAX_PROCESSES = 4;
    /** A frame narrower than this part of the whole is under a pixel wide even when zoomed in a little. */
    private static final int FRAME_FRACTION = 5000;

    private static final int MAX_FRAMES = 50_000;

    private final Findings findings;
    private final Redaction redaction;
    private final JsonLine json;
    private final long zeroMs;
    private int frames;

    DataWriter(Findings findings, Redaction redaction, Out out) {
        this.findings = findings;
        this.redaction = redaction;
        this.json = new JsonLine(out);
        this.zeroMs = Math.floorDiv(findings.coverage.fromNs(), 1_000_000);
    }

    void write(List<BatchSource.Damage> damage) {
        ReportScope coverage = findings.coverage;
        json.beginObject(null).number("zero", zeroMs).bool("dated", coverage.dated());
        json.number("from", time(coverage.fromNs())).number("to", time(coverage.toNs()));
        list("hooks", findings.hooks.rows(), this::hook);
        list("changes", findings.changes.rows(), this::change);
        list("gaps", coverage.gaps(), this::gap);
        list("lacking", coverage.lacking(), this::feature);
        list("damage", damage, found -> text("text", found.file() + ": " + found.problem()));
        list("trampolines", findings.code.rows(findings.end().state()), this::trampoline);
        List<ProbeStats> probes = findings.hits.probes();
        list("probes", probes.subList(0, Math.min(probes.size(), MAX_PROBES)), this::probe);
        rates();
        json.beginArray("frames");
        if (findings.stackCollector.withStack() > 0) {
            frames(findings.stacks.root(), 0, Math.max(1, findings.stacks.root().total() / FRAME_FRACTION));
        }
        json.endArray().beginObject("dropped");
        json.number("hooks", findings.hooks.dropped()).number("changes", findings.changes.dropped());
        json.number("trampolines", findings.code.dropped(findings.end().state()));
        json.number("probes", Math.max(0, probes.size() - MAX_PROBES)).number("gaps", coverage.forgottenGaps());
        json.endObject().endObject();
    }

    private void hook(HookRows.Row row) {
        Hook hook = row.hook();
        texts("places", row.places());
        json.number("count", row.count()).number("unexpected", row.unexpected());
        json.number("from", clipped(row.from())).number("to", clipped(row.to()));
        json.bool("older", row.from().wallNs() < findings.coverage.fromNs());
        text("state", findings.stands(row) ? "in place" : row.removed() ? "removed" : "run ended");
        text("mechanism", hook.mechanism().label());
        text("evidence", hook.evidence().label());
        text("runs", HookRows.runs(hook));
        text("owner", HookRows.owners(hook));
        text("by", HookRows.makers(hook));
        Actor by = hook.by();
        text("process", by == null ? "" : process(by));
        List<String> notes = new ArrayList<>();
        if (row.count() == 1 && hook.onLivepatched()) {
            notes.add("on a livepatched function");
        } else if (row.count() == 1 && !hook.sharedWith().isEmpty()) {
            notes.add("shared with "
                    + hook.sharedWith().stream().map(Mechanism::label).collect(Collectors.joining(", ")));
        }
        String pins = Words.pins(hook.attachments());
        if (pins != null) {
            notes.add(pins);
        }
        if (row.count() == 1 && redaction.showsAddresses() && hook.address() != null) {
            notes.add(Frames.describe(null, hook.address()));
        }
        texts("notes", notes);
    }

    private static String process(Actor by) {
        return Stream.of(by.exe(), by.uid() == null ? null : "uid " + by.uid(), by.cgroup())
                .filter(Objects::nonNull)
                .collect(Collectors.joining(", "));
    }

    private void change(ChangeRows.Row row) {
        json.number("at", clipped(row.at())).bool("alarm", row.alarm());
        text("sign", String.valueOf(row.line().sign()));
        text("kind", row.line().kind());
        text("subject", row.line().subject());
        texts("notes", row.line().notes());
        texts("alarms", row.line().alarms());
    }

    private void gap(DatedGap dated) {
        Gap gap = dated.gap();
        json.number("from", dated.from() == null ? time(findings.coverage.fromNs()) : clipped(dated.from()));
        json.number("to", dated.to() == null ? time(findings.coverage.toNs()) : clipped(dated.to()));
        json.bool("open", dated.to() == null).number("lost", gap.count());
        json.bool("changes", gap.affects(RecordStream.CHANGES) && gap.probe() == null);
        json.bool("hits", gap.affects(RecordStream.SAMPLES));
        text("cause", Phrases.cause(gap));
        text("probe", Objects.requireNonNullElse(gap.probe(), ""));
        text("scope", Phrases.scope(gap));
    }

    private void feature(Feature feature) {
        text(
                "text",
                feature.name()
                        + (feature.available() == null ? " is unproven" : " was missing")
                        + (feature.detail() == null ? "" : ": " + feature.detail()));
    }

    private void trampoline(KernelCode.Row row) {
        Trampoline trampoline = row.trampoline();
        text("mechanism", trampoline.mechanism().label());
        text(
                "runs",
                trampoline.programs().isEmpty()
                        ? Objects.requireNonNullElse(trampoline.callback(), "unknown callback")
                        : String.join(", ", trampoline.programs()));
        text("owner", Objects.requireNonNullElse(trampoline.owner(), ""));
        text("by", trampoline.by() == null ? "" : Words.actor(trampoline.by()));
        text("address", redaction.showsAddresses() ? Frames.describe(null, trampoline.address()) : "");
        json.number("sites", trampoline.sites())
                .number("shared", trampoline.sharedSites())
                .number("length", trampoline.length());
        json.number(
                "since",
                trampoline.since() == null ? null : time(trampoline.since().wallNs()));
        json.number("freed", row.freed() == null ? null : time(row.freed().wallNs()));
        Disassembly listing = row.listing();
        json.beginArray("code");
        if (listing != null) {
            listing.lines().forEach(line -> instruction(line, listing));
        }
        json.endArray();
    }

    /** {@code [offset, bytes, text, whether it names other code]}. */
    private void instruction(Disassembler.Line line, Disassembly listing) {
        json.beginArray(null).number(null, line.address() - listing.address());
        text(null, redaction.showsAddresses() ? Objects.requireNonNullElse(line.bytes(), "") : "");
        text(null, redaction.instruction(line, listing));
        Location target = line.targetLocation();
        json.bool(null, target != null && !Objects.equals(target.symbol(), listing.name()))
                .endArray();
    }

    private void probe(ProbeStats stats) {
        text("probe", Objects.requireNonNullElse(stats.probe(), "unknown probe"));
        text("function", Objects.requireNonNullElse(stats.name(), ""));
        json.number("hits", stats.hits()).number("unmatched", stats.unmatchedEntries());
        Map<String, Long> byName = new HashMap<>();
        stats.processes()
                .forEach(one -> byName.merge(Objects.requireNonNullElse(one.comm(), "unknown"), one.hits(), Long::sum));
        list("processes", busiest(byName, MAX_PROCESSES), name -> {
            text("name", name);
            json.number("hits", byName.get(name));
        });
        Latency latency = stats.latency();
        if (latency != null) {
            json.beginObject("latency").number("calls", latency.calls()).number("max", latency.maxNs());
            json.number("p50", latency.percentileNs(50)).number("p99", latency.percentileNs(99));
            list(
                    "buckets",
                    latency.buckets(),
                    bucket -> json.number("from", bucket.fromNs())
                            .number("to", bucket.toNs())
                            .number("count", bucket.count()));
            json.endObject();
        }
    }

    private void rates() {
        HitRates rates = findings.rates;
        Map<String, Long> totals = new HashMap<>();
        rates.counts()
                .forEach((probe, counts) ->
                        totals.put(probe, Arrays.stream(counts).sum()));
        list("rates", busiest(totals, MAX_RATE_LANES), probe -> {
            text("probe", probe);
            json.number("from", time(rates.fromWallNs()))
                    .number("bucketNs", rates.bucketNs())
                    .beginArray("counts");
            Arrays.stream(Objects.requireNonNull(rates.counts().get(probe))).forEach(count -> json.number(null, count));
            json.endArray();
        });
    }

    private static List<String> busiest(Map<String, Long> counts, int limit) {
        return counts.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .limit(limit)
                .map(Map.Entry::getKey)
                .toList();
    }

    /** {@code [depth, name, kind, samples]}, each frame ahead of those that it calls. */
    private void frames(StackTree.Node node, int depth, long least) {
        if (node.total() >= least && frames++ < MAX_FRAMES) {
            json.beginArray(null).number(null, depth);
            text(null, node.frame().name());
            text(null, node.frame().kind().name().toLowerCase(Locale.ROOT));
            json.number(null, node.total()).endArray();
            node.children().forEach(child -> frames(child, depth + 1, least));
        }
    }

    private long time(long wallNs) {
        return Math.floorDiv(wallNs, 1000) - zeroMs * 1000;
    }

    private long clipped(Moment moment) {
        return time(Math.clamp(moment.wallNs(), findings.coverage.fromNs(), findings.coverage.toNs()));
    }

    private <T> void list(String key, Collection<T> items, Consumer<T> fields) {
        json.beginArray(key);
        for (T item : items) {
            json.beginObject(null);
            fields.accept(item);
            json.endObject();
        }
        json.endArray();
    }

    private void texts(String key, List<String> values) {
        json.beginArray(key);
        values.forEach(value -> text(null, value));
        json.endArray();
    }

    /** With no {@code <} in it, nothing can end the element that holds the data. */
    private void text(@Nullable String key, String value) {
        json.key(key)
                .put('"')
                .put(Escapes.forJson(redaction.text(value)).replace("<", "\\u003c"))
                .put('"');
    }
}
