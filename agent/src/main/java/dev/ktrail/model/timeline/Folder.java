package dev.ktrail.model.timeline;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.Recent;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.BpfProgram;
import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.Evidence;
import dev.ktrail.model.hooks.FtraceState;
import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.LiveTrampoline;
import dev.ktrail.model.hooks.Livepatch;
import dev.ktrail.model.hooks.Origin;
import dev.ktrail.model.hooks.PokeKind;
import dev.ktrail.model.text.TextMismatch;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Folds changes into events by record time alone. What a checkpoint repeats is folded too, so that an action that spans
 * two segments is the same event from either; it is shown if any part of it is new.
 */
final class Folder implements HookObserver {
    private static final int MAX_RUNS = 256;
    /** The most harmless mismatches of one finding that each get a line. */
    private static final int MAX_SINGLE_MISMATCHES = 8;

    private final Context context;
    private final Counters counters;
    private final boolean raw;
    private final Runnable onBaseline;
    private final Slots slots;
    private final List<Open> open = new ArrayList<>();
    private final Recent<HookRun.Key, HookRun> hookRuns = new Recent<>(MAX_RUNS);
    private final Recent<SwitchRun.Key, SwitchRun> switchRuns = new Recent<>(MAX_RUNS);
    private final Recent<Integer, Long> hookedNs = new Recent<>(MAX_RUNS);
    private long nowNs = Long.MIN_VALUE;
    private boolean replaying;

    Folder(Context context, Counters counters, boolean raw, Consumer<TimelineEvent> events, Runnable onBaseline) {
        this.context = context;
        this.counters = counters;
        this.raw = raw;
        this.onBaseline = onBaseline;
        this.slots = new Slots(events);
    }

    /** Hands on what is decided. */
    void release() {
        slots.release();
    }

    /** Decides everything, as at the end of a run. */
    void finish() {
        reach(Long.MAX_VALUE, false);
        release();
        hookRuns.clear();
        switchRuns.clear();
        hookedNs.clear();
        nowNs = Long.MIN_VALUE;
    }

    @Override
    public void reach(long monoNs, boolean replayed) {
        nowNs = Math.max(nowNs, monoNs);
        replaying = replayed;
        // Any change can bring a deadline forward, so all are asked; few are open at a time.
        for (int index = open.size() - 1; index >= 0; index--) {
            if (open.get(index).deadlineNs() <= nowNs) {
                open.remove(index).seal();
            }
        }
    }

    @Override
    public void baseline() {
        onBaseline.run();
    }

    @Override
    public void poke(Poke poke) {
        if (!replaying) {
            counters.poked(poke.kind());
        }
        if (raw) {
            single(poke.origin(), "", true, new Detail.RawPoke(poke));
        }
        switch (poke.kind()) {
            case JUMP_LABEL, STATIC_CALL, BPF_TAIL_CALL, UNCLASSIFIED -> gather(poke);
            default -> {}
        }
    }

    private void gather(Poke poke) {
        SwitchRun.Key key = new SwitchRun.Key(tid(poke.origin()), poke.kind() != PokeKind.UNCLASSIFIED);
        SwitchRun run = switchRuns.get(key);
        if (run == null || !run.takes(poke, nowNs)) {
            run = new SwitchRun(slots.reserve(), poke, nowNs);
            switchRuns.put(key, run);
            opened(run);
            Long hooked = hookedNs.get(key.tid());
            if (hooked != null && nowNs - hooked < Open.QUIET_NS) {
                run.besideHook();
            }
        }
        run.add(poke, nowNs, replaying);
    }

    @Override
    public void hook(HookChange change) {
        int tid = tid(change.origin());
        HookRun.Key key = new HookRun.Key(tid, change.mechanism(), change.direction());
        HookRun run = hookRuns.get(key);
        if (run == null || !run.takesMore(nowNs)) {
            run = new HookRun(slots, counters, nowNs);
            hookRuns.put(key, run);
            opened(run);
            endOpposite(key);
        }
        run.add(change, nowNs, replaying);
        anchor(tid);
    }

    /** A reading of the lists mixes both directions; a thread's turn from one to the other is a new action. */
    private void endOpposite(HookRun.Key key) {
        if (key.tid() >= 0 && key.direction() != Change.CHANGED) {
            Change opposite = key.direction() == Change.ADDED ? Change.REMOVED : Change.ADDED;
            HookRun other = hookRuns.remove(new HookRun.Key(key.tid(), key.mechanism(), opposite));
            if (other != null) {
                other.end();
            }
        }
    }

    /** The switches that a thread flips around now are part of what it has just done. */
    private void anchor(int tid) {
        hookedNs.put(tid, nowNs);
        SwitchRun run = switchRuns.get(new SwitchRun.Key(tid, true));
        if (run != null) {
            run.besideHook();
        }
    }

    @Override
    public void trampoline(LiveTrampoline trampoline, boolean created, Origin origin) {
        if (!replaying) {
            opened(new TrampolineNews(slots.reserve(), trampoline, created, origin, nowNs));
        }
    }

    @Override
    public void module(String name, boolean loaded, Origin origin) {
        single(origin, name, false, new Detail.ModuleChanged(loaded, name));
        anchor(tid(origin));
    }

    @Override
    public void bpfProgram(BpfProgram program, boolean loaded, Origin origin) {
        single(origin, Long.toString(program.id()), false, new Detail.BpfChanged(loaded, program));
    }

    @Override
    public void livepatch(Livepatch patch, Origin origin) {
        single(origin, patch.name(), false, new Detail.LivepatchChanged(patch));
    }

    @Override
    public void ftrace(FtraceState state, Origin origin) {
        single(origin, state.label(), false, new Detail.FtraceChanged(state));
    }

    @Override
    public void mismatches(List<TextMismatch> found) {
        Map<TextMismatch.Cause, Integer> counts = new EnumMap<>(TextMismatch.Cause.class);
        found.forEach(mismatch -> counts.merge(mismatch.cause(), 1, Integer::sum));
        counts.remove(TextMismatch.Cause.UNEXPLAINED);
        counts.values().removeIf(count -> count <= MAX_SINGLE_MISMATCHES);
        for (TextMismatch mismatch : found) {
            Location location = mismatch.location();
            Integer count = counts.replace(mismatch.cause(), 0);
            Origin origin = new Origin(mismatch.at(), null, null, Evidence.INFERRED);
            Detail detail = new Detail.Mismatch(mismatch, count == null ? 0 : Math.max(0, count - 1));
            slots.add(TimelineEvent.of(
                    origin, location == null ? "" : location.describe(), count != null && count == 0, detail));
        }
    }

    void gap(DatedGap dated) {
        Gap gap = dated.gap();
        String id = context.run().bootId() + ":" + gap.identity() + ":" + (gap.toNs() == null ? "open" : gap.toNs());
        Moment at = dated.to() != null ? dated.to() : dated.from() != null ? dated.from() : context.now();
        slots.add(new TimelineEvent(id, at, null, null, Evidence.OBSERVED, false, new Detail.Missing(dated)));
    }

    private void single(Origin origin, String subject, boolean supporting, Detail detail) {
        if (!replaying) {
            slots.add(TimelineEvent.of(origin, subject, supporting, detail));
        }
    }

    /** Too many at once are decided early, oldest first, which bounds the work for each record. */
    private void opened(Open part) {
        open.add(part);
        if (open.size() > MAX_RUNS) {
            open.removeFirst().seal();
        }
    }

    private static int tid(Origin origin) {
        Actor thread = origin.thread();
        return thread == null ? -1 : thread.tid();
    }
}
