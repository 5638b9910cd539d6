package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.Actor;
import dev.ktrail.model.hooks.Change;
import dev.ktrail.model.hooks.Hook;
import dev.ktrail.model.hooks.HookChange;
import dev.ktrail.model.hooks.HookModel;
import dev.ktrail.model.hooks.HookObserver;
import dev.ktrail.model.hooks.Mechanism;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.hooks.HookJson;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Each hook's life as a slice, on a lane for its function and mechanism. A storm's hooks share one slice. */
final class TraceHooks implements Listener, HookObserver {
    /** The most sites that one action may hook and still get a lane each. */
    private static final int MAX_SINGLE = 100;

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
            @Nullable Integer tid) {}

    /** @param removed false if it was still there when the run ended */
    private record Life(Hook hook, long fromNs, long toNs, boolean removed) {}

    private final Context context;
    private final TraceEvents trace;
    private final TraceClock clock;
    private final HookModel model;
    /** Departures, until what is known of them has settled and any storm is over. */
    private final List<HookChange> waiting = new ArrayList<>();
    /** The start of each hook that has outlived an attachment. */
    private final Map<Site, Long> olderNs = new HashMap<>();

    private long lastChangeNs;

    TraceHooks(Context context, TraceEvents trace, TraceClock clock) {
        this.context = context;
        this.trace = trace;
        this.clock = clock;
        this.model = new HookModel(context, this);
    }

    /** The model that tells this of hooks. It must hear the recording first. */
    Listener model() {
        return model;
    }

    @Override
    public void hook(HookChange change) {
        if (change.direction() == Change.REMOVED) {
            waiting.add(change);
            lastChangeNs = context.nowNs();
        }
    }

    @Override
    public void reach(long monoNs, boolean replaying) {
        if (!waiting.isEmpty() && (monoNs - lastChangeNs > HookChange.SETTLE_NS || waiting.size() >= MAX_WAITING)) {
            draw(ended());
        }
    }

    @Override
    public void runFinished() {
        draw(ended());
        List<Life> standing = new ArrayList<>();
        for (Hook hook : model.capture().get().hooks()) {
            standing.add(new Life(hook, startOf(hook), context.nowNs(), false));
        }
        draw(standing);
        olderNs.clear();
    }

    private List<Life> ended() {
        List<Life> lives = new ArrayList<>();
        for (HookChange change : waiting) {
            Hook hook = change.hook();
            if (change.change() == Change.REMOVED) {
                lives.add(new Life(hook, startOf(hook), change.origin().at().monoNs(), true));
            } else {
                olderNs.merge(Site.of(hook), monoNs(change.user().origin().since()), Math::min);
            }
        }
        waiting.clear();
        return lives;
    }

    private long startOf(Hook hook) {
        return Math.min(
                monoNs(hook.since()), Objects.requireNonNullElse(olderNs.remove(Site.of(hook)), Long.MAX_VALUE));
    }

    /** What is older than the run is drawn from the run's start. */
    private long monoNs(@Nullable Moment since) {
        return since == null ? context.run().monoNs() : since.monoNs();
    }

    private void draw(List<Life> lives) {
        Map<Action, List<Life>> byAction = new LinkedHashMap<>();
        for (Life life : lives) {
            if (clock.overlaps(life.fromNs(), life.toNs())) {
                Actor by = life.hook().by();
                Action action =
                        new Action(life.hook().mechanism(), life.hook().callback(), by == null ? null : by.tid());
                byAction.computeIfAbsent(action, _ -> new ArrayList<>()).add(life);
            }
        }
        byAction.forEach((action, members) -> {
            long sites = members.stream()
                    .map(life -> Site.of(life.hook()))
                    .distinct()
                    .count();
            if (sites > MAX_SINGLE) {
                drawStorm(action, members, sites);
            } else {
                members.forEach(this::drawSingle);
            }
        });
    }

    private void drawSingle(Life life) {
        Hook hook = life.hook();
        String name = hook.mechanism().label() + " " + hook.place();
        TraceEvents.Lane lane = trace.lane(TraceEvents.Group.HOOKS, Site.of(hook), name);
        JsonLine args = trace.slice("hook", name, lane, clock.clipped(life.fromNs()), clock.clipped(life.toNs()));
        HookJson.fields(args, hook).bool("removed", life.removed());
        trace.end();
    }

    private void drawStorm(Action action, List<Life> members, long sites) {
        long fromNs = members.stream().mapToLong(Life::fromNs).min().orElseThrow();
        long toNs = members.stream().mapToLong(Life::toNs).max().orElseThrow();
        String mechanism = action.mechanism().label();
        String name = mechanism + " on " + sites + " functions";
        TraceEvents.Lane lane = trace.lane(TraceEvents.Group.HOOKS, members.getFirst(), name);
        trace.slice("hook", name, lane, clock.clipped(fromNs), clock.clipped(toNs))
                .string("mechanism", mechanism)
                .number("count", sites)
                .string("callback", action.callback())
                .bool("removed", members.getFirst().removed());
        trace.end();
    }
}
