package dev.ktrail.model.hooks;

import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.PerfRecord;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores the recorder's model from time to time. Until it does, every checkpoint has to repeat all that came since it last
 * did, so it goes by how much that is.
 */
public final class ModelSaver implements HookObserver {
    /** What a reading weighs, in records. */
    private static final int READING_WEIGHT = 40;

    /** An action that is under way should not be cut in two, unless the kernel never rests. */
    private static final long QUIET_NS = 4_000_000_000L;

    private static final int RESTLESS_FACTOR = 10;
    private static final int WEIGHT = 2000;
    private static final long INTERVAL_NS = 600_000_000_000L;

    /** Checkpoints keep the last seconds before a state in full, so the state that ends a burst is soon repeated. */
    private static final long AFTER_BURST_NS = 25_000_000_000L;

    private final KernelModel model;
    private final Consumer<Fact> facts;
    private final int threshold;
    private @Nullable Blob saved;
    private @Nullable Long missedNs;
    private long savedNs;
    private long changedNs;
    private long weight;
    private boolean stale;
    private boolean hasBaseline;
    private boolean afterBurst;

    public ModelSaver(KernelModel model, Consumer<Fact> facts) {
        this(model, facts, WEIGHT);
    }

    /** @param threshold how many records call for saving */
    public ModelSaver(KernelModel model, Consumer<Fact> facts, int threshold) {
        this.model = model;
        this.facts = facts;
        this.threshold = threshold;
        model.observe(this);
    }

    @Override
    public void runStarted(RunStarted run) {
        savedNs = run.monoNs();
        weight = 0;
        hasBaseline = false;
        missedNs = null;
    }

    @Override
    public void baseline() {
        hasBaseline = true;
    }

    @Override
    public void record(PerfRecord record) {
        changed(1);
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof Gap gap && gap.reason() == Gap.Reason.HANDOFF_FULL && TextScan.missesPokes(gap)) {
            missedNs = model.context().nowNs();
        }
        if (fact instanceof TextScan || fact instanceof ClockPair) {
            weight++;
        } else if (!(fact instanceof ModelState)) {
            changed(fact instanceof HookInventory ? READING_WEIGHT : 1);
        }
    }

    private void changed(int more) {
        weight += more;
        stale = true;
        changedNs = model.context().nowNs();
    }

    @Override
    public void advance(long markNs) {
        boolean due = weight >= threshold
                || (afterBurst && markNs - savedNs >= AFTER_BURST_NS)
                || (weight > 0 && markNs - savedNs >= INTERVAL_NS);
        boolean quiet = markNs - changedNs >= QUIET_NS || weight >= (long) RESTLESS_FACTOR * threshold;
        if (due && quiet && hasBaseline && model.isSettled()) {
            Blob state = saved == null || stale ? BlobCodec.encode(model.save()) : saved;
            facts.accept(new ModelState(markNs, state, missedNs));
            saved = state;
            savedNs = markNs;
            afterBurst = weight >= threshold;
            weight = 0;
            stale = false;
        }
    }
}
