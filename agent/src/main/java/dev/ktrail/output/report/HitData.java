package dev.ktrail.output.report;

import dev.ktrail.format.Units;
import dev.ktrail.model.calls.HitRates;
import dev.ktrail.model.calls.Latency;
import dev.ktrail.model.calls.ProbeStats;
import dev.ktrail.model.stacks.StackTree;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** The page's data on probe hits: totals, rates and stacks. */
final class HitData {
    private static final int MAX_PROBES = 60;
    private static final int MAX_RATE_LANES = 12;
    private static final int MAX_PROCESSES = 4;
    /** A frame narrower than this part of the whole is under a pixel wide even when zoomed in a little. */
    private static final int FRAME_FRACTION = 5000;

    private static final int MAX_FRAMES = 50_000;

    private final Findings findings;
    private final PageJson json;
    private int frames;
    private boolean framesDropped;

    HitData(Findings findings, PageJson json) {
        this.findings = findings;
        this.json = json;
    }

    long droppedProbes() {
        return Math.max(0, findings.hits.probes().size() - MAX_PROBES);
    }

    void write() {
        json.list("probes", findings.hits.probes().stream().limit(MAX_PROBES).toList(), this::probe);
        rates();
        StackTree.Node root = findings.stacks.root();
        json.array("frames", () -> {
            if (findings.stackCollector.withStack() > 0) {
                frames(root, 0, Math.max(1, root.total() / FRAME_FRACTION));
            }
        });
        json.bool("allFrames", !framesDropped);
    }

    private void probe(ProbeStats stats) {
        json.text("probe", Objects.requireNonNullElse(stats.probe(), "unknown probe"))
                .text("function", stats.name())
                .number("hits", stats.hits());
        Map<String, Long> byName = new HashMap<>();
        stats.processes()
                .forEach(one -> byName.merge(Objects.requireNonNullElse(one.comm(), "unknown"), one.hits(), Long::sum));
        json.list(
                "processes",
                busiest(byName, MAX_PROCESSES),
                name -> json.text("label", name).number("count", byName.get(name)));
        Latency latency = stats.latency();
        if (latency != null) {
            json.text("latency", describe(latency, stats.unmatchedEntries()));
            json.list(
                    "buckets",
                    latency.buckets(),
                    bucket -> json.text(
                                    "label",
                                    Units.formatDuration(bucket.fromNs()) + " to "
                                            + Units.formatDuration(bucket.toNs()))
                            .number("count", bucket.count()));
        }
    }

    private static String describe(Latency latency, long unmatched) {
        return Phrases.count(latency.calls(), "call") + ": median " + Units.formatDuration(latency.percentileNs(50))
                + ", p99 " + Units.formatDuration(latency.percentileNs(99)) + ", longest "
                + Units.formatDuration(latency.maxNs())
                + (unmatched == 0 ? "" : "; " + Phrases.number(unmatched) + " with no return seen");
    }

    private void rates() {
        HitRates rates = findings.rates;
        Map<String, Long> totals = new HashMap<>();
        rates.counts()
                .forEach((probe, counts) ->
                        totals.put(probe, Arrays.stream(counts).sum()));
        json.list(
                "rates",
                busiest(totals, MAX_RATE_LANES),
                probe -> json.text("probe", probe)
                        .time("from", rates.fromWallNs())
                        .number("bucketNs", rates.bucketNs())
                        .text("bucket", Units.formatDuration(rates.bucketNs()))
                        .array(
                                "counts",
                                () -> Arrays.stream(Objects.requireNonNull(
                                                rates.counts().get(probe)))
                                        .forEach(count -> json.number(null, count))));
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
        boolean fits = node.total() >= least && frames++ < MAX_FRAMES;
        framesDropped |= !fits || node.frame().equals(StackTree.TRUNCATED);
        if (fits) {
            json.array(
                    null,
                    () -> json.number(null, depth)
                            .text(null, node.frame().name())
                            .text(null, node.frame().kind().name().toLowerCase(Locale.ROOT))
                            .number(null, node.total()));
            node.children().forEach(child -> frames(child, depth + 1, least));
        }
    }
}
