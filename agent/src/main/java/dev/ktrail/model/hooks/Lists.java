package dev.ktrail.model.hooks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Moment;
import dev.ktrail.format.fact.HookInventory;
import java.util.Comparator;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Takes in each reading of the kernel's lists at the record time at which that is safe. The work that waits consults no
 * context, so it comes out the same whether a mark or a later record sets it off.
 */
final class Lists {
    /** The kprobe list shows a probe as disabled some time before a kworker restores its instruction. */
    private static final long KWORKER_NS = 1_000_000_000L;

    private static final long REGISTERING_NS = 500_000_000L;

    private record Step(long dueNs, int order, boolean replayed, Runnable work) {}

    private final Context context;
    private final Parts parts;
    private final HookObserver observer;
    private final PriorityQueue<Step> steps =
            new PriorityQueue<>(Comparator.comparingLong(Step::dueNs).thenComparingInt(Step::order));
    private int scheduled;
    private int readings;
    private long recentNs;

    @Nullable
    Moment listedAt;

    boolean listsFunctions;
    boolean listsKprobes;
    boolean missedRecords;

    Lists(Context context, Parts parts, HookObserver observer) {
        this.context = context;
        this.parts = parts;
        this.observer = observer;
    }

    boolean hasBaseline() {
        return readings > 0;
    }

    /** What was seen before a gap says nothing of who made the changes within it. */
    void gap() {
        missedRecords = true;
        recentNs = context.nowNs();
    }

    long nextDueNs() {
        Step next = steps.peek();
        return next == null ? Long.MAX_VALUE : next.dueNs;
    }

    void runNext() {
        Step step = steps.remove();
        observer.reach(step.dueNs, step.replayed);
        step.work.run();
    }

    void add(HookInventory lists) {
        long nowNs = context.nowNs();
        boolean first = !hasBaseline();
        // The baseline cannot wait: the pokes that raced with it correct it by their old bytes.
        long dueNs = first ? nowNs : Math.max(nowNs, Math.min(lists.read().toNs(), Long.MAX_VALUE / 2));
        Origin origin = Origin.listed(context.moment(dueNs), first ? Evidence.BASELINE : Evidence.INFERRED);
        Reading reading = new Reading(lists, ++readings, origin, parts.kernel(), parts.sites());
        Reconciler reconciler = new Reconciler(parts.sites(), parts.trampolines(), parts.modules(), reading, recentNs);
        BpfLinks links = new BpfLinks(lists.bpfLinks(), parts.programs());
        Moment began = context.now();
        // A registration may be under way, and so unlisted, while the lists are read.
        recentNs = Math.max(recentNs, lists.read().fromNs() - REGISTERING_NS);
        if (first) {
            takeIn(reading, reconciler, links, began);
            reconciler.breakpoints(origin);
            // The trampolines' bytes are of the same moment, and may follow.
            schedule(nowNs + 1, observer::baseline);
            return;
        }
        schedule(dueNs, () -> takeIn(reading, reconciler, links, began));
        long armingNs = lists.trigger() == HookInventory.Trigger.GAP ? dueNs : dueNs + KWORKER_NS;
        Origin arming = Origin.listed(context.moment(armingNs), Evidence.INFERRED);
        schedule(armingNs, () -> {
            // A later reading knows better.
            if (reading.number == readings || reading.lists.trigger() == HookInventory.Trigger.GAP) {
                reconciler.breakpoints(arming);
                parts.sites().forget(lists.read().fromNs());
            }
        });
    }

    private void takeIn(Reading reading, Reconciler reconciler, BpfLinks links, Moment began) {
        parts.health().listed(reading.lists, reading.origin);
        reconciler.ftraceSites();
        reconciler.breakpoints(null);
        reading.functions.clear();
        parts.trampolines().forgetHearsay();
        parts.sites().all().forEach(links::explain);
        parts.sites().forget(reading.lists.read().fromNs() - 2 * KWORKER_NS);
        listedAt = began;
        listsFunctions = reading.listsFunctions;
        listsKprobes = reading.kprobes != null;
    }

    private void schedule(long dueNs, Runnable work) {
        steps.add(new Step(dueNs, scheduled++, context.replaying(), work));
    }
}
