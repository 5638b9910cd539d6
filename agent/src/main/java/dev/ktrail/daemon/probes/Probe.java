package dev.ktrail.daemon.probes;

import dev.ktrail.capture.EventGroups;
import dev.ktrail.capture.Hits;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.DynamicEvents;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.probe.spec.ProbeKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** One requested probe and its sites. Whenever it is not recording, a gap is open. The control thread owns it. */
final class Probe {
    /** What all probes of a run work with. */
    record Tools(
            EventGroups groups,
            DynamicEvents definitions,
            ProbeResolver resolver,
            ProbeOptions options,
            LongSupplier clock,
            FactSink facts,
            Consumer<String> log) {}

    final Hits hits;
    final Map<String, AttachPoint> sites = new LinkedHashMap<>();

    private final Tools tools;
    private final String label;
    private final Backoff backoff;
    private volatile boolean paused;
    private volatile boolean rateLimited;
    private volatile boolean attached;
    private long maxRate;
    private @Nullable String missing;
    private @Nullable String refused;
    private @Nullable String silenced;
    private long reconciledNs;
    private @Nullable Gap gap;

    Probe(String probe, String label, ProbeKind kind, Tools tools, Runnable onExcess) {
        this.tools = tools;
        this.label = label;
        this.hits = new Hits(probe, onExcess);
        // Reopening the function tracer patches every kernel function twice.
        this.backoff = new Backoff(Duration.ofSeconds(kind == ProbeKind.FTRACE ? 60 : 1));
    }

    /** Any thread may ask. */
    ProbeStatus status() {
        return new ProbeStatus(label, attached, paused, rateLimited, hits.recorded());
    }

    void configure(boolean pause, long hitsPerSecond) {
        paused = pause;
        maxRate = hitsPerSecond;
        rateLimited &= hitsPerSecond != 0;
        hits.limit(hitsPerSecond);
    }

    /** Whether its binary or module is away. */
    boolean detached() {
        return missing != null;
    }

    /** Says that its code changed some time after {@code sinceNs}, and if it cannot be followed, why. */
    void displaced(long sinceNs, @Nullable String problem) {
        if (gap == null) {
            setGap(Gap.Reason.NOT_RUNNING, sinceNs);
        }
        if (problem != null && !problem.equals(missing)) {
            tools.log().accept(hits.probe() + " is detached, and will be attached again when it can be: " + problem);
        }
        missing = problem;
    }

    void found() {
        missing = null;
    }

    void open(AttachPoint site) {
        site.open(tools, hits);
    }

    /** Brings the descriptors and the gap into line with what is wanted now. */
    void reconcile() throws ErrnoException {
        long nowNs = tools.clock().getAsLong();
        if (hits.excessive() && !rateLimited) {
            closeForRate(nowNs);
        } else if (!backoff.waiting(nowNs) || (!rateLimited && refused == null)) {
            if (rateLimited) {
                rateLimited = false;
                hits.limit(maxRate);
            }
            reopen(nowNs);
        }
        noticeSilence(nowNs);
        boolean whole = missing == null && refused == null && silenced == null;
        Gap.Reason reason = paused
                ? Gap.Reason.PAUSED
                : rateLimited ? Gap.Reason.RATE_LIMITED : whole ? null : Gap.Reason.NOT_RUNNING;
        for (AttachPoint site : sites.values()) {
            site.setEnabled(!paused);
        }
        attached = whole && !rateLimited;
        setGap(reason, nowNs);
    }

    /** A switch that was thrown since the last look must not pass for a time without hits. */
    private void noticeSilence(long nowNs) {
        String why = sites.values().stream()
                .findFirst()
                .flatMap(site -> tools.resolver().silence(site.plan()))
                .orElse(null);
        if (why != null && !why.equals(silenced)) {
            tools.log().accept(hits.probe() + " cannot fire: " + why);
            if (gap == null) {
                setGap(Gap.Reason.NOT_RUNNING, reconciledNs == 0 ? nowNs : reconciledNs);
            }
        }
        silenced = why;
        reconciledNs = nowNs;
    }

    /** A disabled probe still traps, so it has to be closed. */
    private void closeForRate(long nowNs) throws ErrnoException {
        rateLimited = true;
        AttachPoint.close(sites.values(), tools);
        tools.log()
                .accept(hits.probe() + " fired more than " + maxRate + " times in a second and is closed for "
                        + Units.formatDuration(backoff.trouble(nowNs)) + "; narrow it, or raise --max-rate");
    }

    private void reopen(long nowNs) throws ErrnoException {
        String failure = null;
        List<AttachPoint> skipped = new ArrayList<>();
        for (AttachPoint site : sites.values()) {
            try {
                if (!site.isOpen() && !site.gone) {
                    open(site);
                }
            } catch (AttachPoint.Refusal refusal) {
                if (refusal.skippable && skipped.size() + 1 < sites.size()) {
                    skipped.add(site);
                } else {
                    failure = refusal.getMessage();
                }
            }
        }
        discard(skipped);
        if (failure != null) {
            backoff.trouble(nowNs);
            if (!failure.equals(refused)) {
                tools.log().accept(failure + " (ktrail will keep trying)");
            }
        }
        refused = failure;
    }

    void discard(Collection<AttachPoint> unwanted) throws ErrnoException {
        if (!unwanted.isEmpty()) {
            AttachPoint.discard(unwanted, tools);
            sites.values().removeAll(new HashSet<>(unwanted));
        }
    }

    /** Call once its sites are discarded. */
    void end() {
        attached = false;
        setGap(null, 0);
    }

    /** A gap ends once the events are enabled, and begins before they are disabled, so that it errs on the long side. */
    private void setGap(Gap.@Nullable Reason reason, long fromNs) {
        if (gap != null && gap.reason() != reason) {
            tools.facts()
                    .publish(RecordStream.SAMPLES, gap.closedAt(tools.clock().getAsLong(), null));
            gap = null;
        }
        if (gap == null && reason != null) {
            gap = new Gap(reason, RecordStream.SAMPLES, null, hits.probe(), null, fromNs, null);
            tools.facts().publish(RecordStream.SAMPLES, gap);
        }
    }
}
