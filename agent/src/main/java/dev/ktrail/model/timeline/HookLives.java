package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Change;
import dev.ktrail.model.hooks.state.Evidence;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.HookChange;
import dev.ktrail.model.hooks.state.Mechanism;
import dev.ktrail.model.hooks.state.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells of each hook that overlaps a range once its life is over, or its run is. They come in no order of time. */
public final class HookLives implements HookObserver {
    private static final int MAX_WAITING = 1 << 18;

    /** What the hooks of one storm have in common. */
    private record Action(
            Mechanism mechanism,
            @Nullable String callback,
            @Nullable Integer tid,
            @Nullable Boolean unexpected) {
        static Action of(HookLife life) {
            Hook hook = life.first();
            Actor by = hook.by();
            return new Action(hook.mechanism(), hook.callback(), by == null ? null : by.tid(), hook.unexpected());
        }
    }

    private final KernelModel model;
    private final TimeRange range;
    private final Consumer<HookLife> lives;

    /** Those that have ended, until any storm is over. */
    private final List<HookLife> waiting = new ArrayList<>();

    /** The start of each hook that has outlived an attachment. */
    private final Map<Hook.Key, Moment> older = new HashMap<>();

    private long lastChangeNs;
    private boolean hasBaseline;

    public HookLives(KernelModel model, TimeRange range, Consumer<HookLife> lives) {
        this.model = model;
        this.range = range;
        this.lives = lives;
        model.observe(this);
    }

    @Override
    public void baseline() {
        hasBaseline = true;
    }

    @Override
    public void hook(HookChange change) {
        // What went while no recorder ran had its life in the run before.
        if (change.direction() == Change.ADDED || (change.origin().duringGap() && !hasBaseline)) {
            return;
        }
        Hook.Key key = change.hook().key();
        Moment now = change.origin().at();
        lastChangeNs = now.monoNs();
        if (change.change() == Change.REMOVED) {
            waiting.add(life(change.hook(), now, true));
        } else if (change.direction() == Change.REMOVED) {
            older.merge(key, start(change.attachment().origin()), HookLives::earlier);
        }
    }

    @Override
    public void reach(long monoNs, boolean replaying) {
        if (!waiting.isEmpty() && (monoNs - lastChangeNs > OpenEvent.PATIENT_NS || waiting.size() >= MAX_WAITING)) {
            tellEnded();
        }
    }

    @Override
    public void runFinished() {
        tellEnded();
        tell(model.state().hooks().stream()
                .map(hook -> life(hook, model.context().now(), false))
                .toList());
        older.clear();
        hasBaseline = false;
    }

    private void tellEnded() {
        tell(waiting);
        waiting.clear();
    }

    private HookLife life(Hook hook, Moment to, boolean removed) {
        Moment from = start(hook.attachments().getFirst().origin());
        return new HookLife(
                List.of(hook), earlier(from, Objects.requireNonNullElse(older.remove(hook.key()), from)), to, removed);
    }

    /** Each run has lives of its own. */
    private Moment start(Origin origin) {
        long runNs = model.context().run().monoNs();
        return origin.evidence() == Evidence.BASELINE || origin.monoNs() < runNs
                ? model.context().moment(runNs)
                : origin.at();
    }

    private static Moment earlier(Moment one, Moment other) {
        return one.monoNs() <= other.monoNs() ? one : other;
    }

    private void tell(List<HookLife> singles) {
        Map<Action, List<HookLife>> byAction = new LinkedHashMap<>();
        for (HookLife life : singles) {
            if (life.from().wallNs() < range.untilNs() && life.to().wallNs() >= range.sinceNs()) {
                byAction.computeIfAbsent(Action.of(life), _ -> new ArrayList<>())
                        .add(life);
            }
        }
        for (List<HookLife> alike : byAction.values()) {
            Storms.gather(alike, life -> life.first().key()).forEach(this::tellAsOne);
        }
    }

    private void tellAsOne(List<HookLife> members) {
        Moment from =
                members.stream().map(HookLife::from).reduce(HookLives::earlier).orElseThrow();
        HookLife last = members.getLast();
        lives.accept(new HookLife(members.stream().map(HookLife::first).toList(), from, last.to(), last.removed()));
    }
}
