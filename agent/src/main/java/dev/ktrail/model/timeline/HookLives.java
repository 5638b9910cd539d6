package dev.ktrail.model.timeline;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.HookModel;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.model.hooks.Origin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Tells of each hook that overlaps a range once its life is over, or its run is. They come in no order of time. */
public final class HookLives {
    private static final int MAX_WAITING = 1 << 18;

    private record Site(@Nullable Long address, String place, Mechanism mechanism) {
        static Site of(Hook hook) {
            return new Site(hook.address(), hook.address() == null ? hook.place() : "", hook.mechanism());
        }
    }

    /** What the hooks of one storm have in common. */
    private record Action(
            Mechanism mechanism,
            @Nullable String callback,
            @Nullable Integer tid,
            @Nullable Boolean unexpected,
            boolean partial) {
        static Action of(HookLife life) {
            Hook hook = life.first();
            Actor by = hook.by();
            return new Action(
                    hook.mechanism(), hook.callback(), by == null ? null : by.tid(), hook.unexpected(), life.partial());
        }
    }

    private final Context context;
    private final TimeRange range;
    private final Consumer<HookLife> lives;
    private final HookModel model;
    /** Departures and redirections, until what is known of them has settled and any storm is over. */
    private final List<HookChange> waiting = new ArrayList<>();
    /** The start of each hook that has outlived an attachment. */
    private final Map<Site, Moment> older = new HashMap<>();

    /** The latest change of callback at each hook. */
    private final Map<Site, Origin> redirected = new HashMap<>();

    private long lastChangeNs;

    public HookLives(Context context, TimeRange range, Consumer<HookLife> lives) {
        this.context = context;
        this.range = range;
        this.lives = lives;
        this.model = new HookModel(context, new Departures());
    }

    /** What feeds this from a decoder. */
    public Listener listener() {
        return Listener.all(model, new Listener() {
            @Override
            public void runFinished() {
                tell(ended());
                tell(model.capture().get().hooks().stream()
                        .map(hook -> life(hook, context.now(), false))
                        .toList());
                older.clear();
                redirected.clear();
            }
        });
    }

    private final class Departures implements HookObserver {
        @Override
        public void hook(HookChange change) {
            if (change.direction() != Change.ADDED) {
                waiting.add(change);
                lastChangeNs = context.nowNs();
            }
        }

        @Override
        public void reach(long monoNs, boolean replaying) {
            if (!waiting.isEmpty() && (monoNs - lastChangeNs > HookChange.SETTLE_NS || waiting.size() >= MAX_WAITING)) {
                tell(ended());
            }
        }
    }

    private List<HookLife> ended() {
        List<HookLife> ended = new ArrayList<>();
        for (HookChange change : waiting) {
            Site site = Site.of(change.hook());
            if (change.change() == Change.REMOVED) {
                ended.add(life(change.hook(), change.origin().at(), true));
                redirected.remove(site);
                continue;
            }
            Hook odd = change.unexpectedDeparture(redirected.get(site));
            if (odd != null) {
                ended.add(new HookLife(
                        List.of(odd), start(odd.since()), change.origin().at(), true, true));
            }
            if (change.direction() == Change.CHANGED) {
                redirected.put(site, change.origin());
            } else {
                older.merge(site, start(change.user().origin().since()), HookLives::earlier);
            }
        }
        waiting.clear();
        return ended;
    }

    private HookLife life(Hook hook, Moment to, boolean removed) {
        Moment from = start(hook.since());
        return new HookLife(
                List.of(hook),
                earlier(from, Objects.requireNonNullElse(older.remove(Site.of(hook)), from)),
                to,
                removed,
                false);
    }

    private Moment start(@Nullable Moment since) {
        return since == null ? context.moment(context.run().monoNs()) : since;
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
        byAction.values().forEach(this::tellAlike);
    }

    /** A site that comes up again starts the next action, so that two storms in a row stay two. */
    private void tellAlike(List<HookLife> alike) {
        Map<Site, HookLife> action = new LinkedHashMap<>();
        for (HookLife life : alike) {
            if (action.containsKey(Site.of(life.first()))) {
                tellAction(List.copyOf(action.values()));
                action = new LinkedHashMap<>();
            }
            action.put(Site.of(life.first()), life);
        }
        tellAction(List.copyOf(action.values()));
    }

    private void tellAction(List<HookLife> members) {
        if (members.size() <= HookRun.MAX_SINGLE) {
            members.forEach(lives);
            return;
        }
        Moment from =
                members.stream().map(HookLife::from).reduce(HookLives::earlier).orElseThrow();
        HookLife last = members.getLast();
        lives.accept(new HookLife(
                members.stream().map(HookLife::first).toList(), from, last.to(), last.removed(), last.partial()));
    }
}
