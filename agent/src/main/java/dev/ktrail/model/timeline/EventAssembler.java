package dev.ktrail.model.timeline;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Recent;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.evidence.BpfProgram;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.FtraceState;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Livepatch;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.ModuleState;
import dev.ktrail.model.hooks.state.Origin;
import dev.ktrail.model.hooks.state.TrampolineCode;
import dev.ktrail.model.hooks.state.UnmetRule;
import dev.ktrail.model.text.TextMismatch;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Folds changes into events by record time alone. What a checkpoint repeats is folded too, so that an action that spans
 * two segments is the same event from either; it is shown if any part of it is new.
 */
final class EventAssembler implements HookObserver {
    private static final int MAX_RUNS = 256;
    /** The most harmless mismatches of one finding that each get a line. */
    private static final int MAX_SINGLE_MISMATCHES = 8;

    private final KernelModel model;
    private final Counters counters;
    private final boolean raw;

    private final EventQueue queue;
    private final List<OpenEvent> open = new ArrayList<>();
    private final Recent<HookRun.Key, HookRun> hookRuns = new Recent<>(MAX_RUNS);
    private final Recent<SwitchRun.Key, SwitchRun> switchRuns = new Recent<>(MAX_RUNS);
    private final Recent<Integer, Long> hookedNs = new Recent<>(MAX_RUNS);
    private final Recent<Long, TrampolineNews> creations = new Recent<>(MAX_RUNS);
    private final Recent<String, ModuleNews> loadings = new Recent<>(MAX_RUNS);
    private long nowNs = Long.MIN_VALUE;
    private boolean replaying;

    EventAssembler(KernelModel model, Counters counters, boolean raw, Consumer<TimelineEvent> events) {
        this.model = model;
        this.counters = counters;
        this.raw = raw;
        this.queue = new EventQueue(events);
    }

    void add(TimelineEvent event) {
        queue.add(event);
    }

    @Override
    public void runFinished() {
        ended();
    }

    /** Decides everything. */
    @Override
    public void ended() {
        reach(Long.MAX_VALUE, false);
        creations.clear();
        loadings.clear();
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
        queue.release();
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
            case JUMP_LABEL, STATIC_CALL, UNCLASSIFIED -> gather(poke);
            case BPF_TAIL_CALL -> {
                if (poke.site() == null) {
                    gather(poke);
                }
            }
            default -> {}
        }
    }

    private void gather(Poke poke) {
        SwitchRun.Key key = new SwitchRun.Key(tid(poke.origin()), poke.kind() != PokeKind.UNCLASSIFIED);
        SwitchRun run = switchRuns.get(key);
        if (run == null || !run.takes(poke, nowNs)) {
            run = new SwitchRun(queue.reserve(), poke, nowNs);
            switchRuns.put(key, run);
            opened(run);
            Long hooked = hookedNs.get(key.tid());
            if (hooked != null && nowNs - hooked < OpenEvent.QUIET_NS) {
                run.besideHook();
            }
        }
        run.add(poke, nowNs, replaying);
    }

    @Override
    public void hook(HookChange change) {
        Origin origin = change.origin();
        Actor actor = origin.by() != null ? origin.by() : origin.thread();
        HookRun.Key key = new HookRun.Key(actor == null ? -1 : actor.pid(), change.mechanism(), change.direction());
        HookRun run = hookRuns.get(key);
        if (run == null || !run.takesMore(nowNs)) {
            run = new HookRun(queue, counters, nowNs);
            hookRuns.put(key, run);
            opened(run);
            if (origin.thread() != null) {
                endOpposite(key);
            }
        }
        run.add(change, nowNs, replaying);
        anchor(tid(origin));
        SwitchRun flips = actor == null ? null : switchRuns.get(new SwitchRun.Key(actor.tid(), true));
        String tracepoint =
                change.mechanism() == Mechanism.TRACEPOINT ? change.hook().function() : null;
        if (flips != null && tracepoint != null) {
            flips.hooked(tracepoint);
        }
    }

    /** A reading of the lists mixes both directions; a thread's turn from one to the other is a new action. */
    private void endOpposite(HookRun.Key key) {
        if (key.direction() != Change.CHANGED) {
            Change opposite = key.direction() == Change.ADDED ? Change.REMOVED : Change.ADDED;
            HookRun other = hookRuns.remove(new HookRun.Key(key.pid(), key.mechanism(), opposite));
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
    public void trampoline(TrampolineCode trampoline, boolean created, Origin origin) {
        TrampolineNews earlier = creations.remove(trampoline.address());
        if (earlier != null) {
            earlier.seal();
        }
        if (!replaying && created) {
            TrampolineNews news = new TrampolineNews(queue.reserve(), model, trampoline, origin);
            creations.put(trampoline.address(), news);
            opened(news);
        } else if (!replaying) {
            queue.add(TrampolineNews.event(model.table(), trampoline, false, origin));
        }
    }

    @Override
    public void moduleLoaded(ModuleState module, boolean fileToCome, Origin origin) {
        if (!replaying) {
            ModuleNews news = new ModuleNews(queue.reserve(), counters, module, origin);
            if (fileToCome) {
                loadings.put(module.name(), news);
                opened(news);
            } else {
                news.seal();
            }
        }
        anchor(tid(origin));
    }

    @Override
    public void moduleFile(ModuleState module) {
        ModuleNews news = loadings.remove(module.name());
        if (news != null) {
            news.complete(module);
        }
    }

    @Override
    public void moduleUnloaded(String name, Origin origin) {
        ModuleNews news = loadings.remove(name);
        if (news != null) {
            news.seal();
        }
        single(origin, name, false, new Detail.ModuleUnloaded(name));
        anchor(tid(origin));
    }

    @Override
    public void required(UnmetRule rule, boolean met, Origin origin, @Nullable HookChange cause) {
        single(origin, Integer.toString(rule.number()), false, new Detail.Required(rule, met, cause));
    }

    @Override
    public void moduleHidden(String name, boolean hidden, Origin origin) {
        if (hidden) {
            single(origin, name, false, new Detail.ModuleHidden(name));
        }
    }

    /** What a tracing program attaches to is the news, and one that never attaches is none. */
    @Override
    public void bpfProgram(BpfProgram program, boolean loaded, boolean notable, Origin origin) {
        single(origin, Long.toString(program.id()), !notable, new Detail.BpfChanged(loaded, program));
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
            Origin origin = Origin.inferred(mismatch.at(), mismatch.cause() == TextMismatch.Cause.DURING_GAP);
            Detail detail = new Detail.Mismatch(mismatch, count == null ? 0 : Math.max(0, count - 1));
            queue.add(TimelineEvent.of(
                    origin, location == null ? "" : location.describe(), count != null && count == 0, detail));
        }
    }

    private void single(Origin origin, String subject, boolean supporting, Detail detail) {
        if (!replaying) {
            queue.add(TimelineEvent.of(origin, subject, supporting, detail));
        }
    }

    /** Too many at once are decided early, oldest first, which bounds the work for each record. */
    private void opened(OpenEvent part) {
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
