package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.LackedFeatures;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The timeline of a recording.
 *
 * @param raw whether each poke is an event too
 */
public record TimelineQuery(Recording recording, TimeRange range, boolean raw, Replay.Watcher watcher) {
    /** Returns the features that the recorder lacked in the range. */
    public Collection<Feature> read(Consumer<TimelineEvent> events) {
        KernelModel model = model(events);
        LackedFeatures lacked = new LackedFeatures(model.context(), range);
        replay(false).run(model, Listener.all(lacked, model));
        return lacked.all();
    }

    /**
     * The same, for as long as the recording may grow. What is held back when the recorder falls silent is handed on as
     * it stands. It comes again only if a recorder that had merely stalled changes its {@code wording}.
     *
     * @param lacks is told once of each feature that the recorder lacked in the range, as the reading comes to it
     */
    public void follow(
            Function<TimelineEvent, String> wording, Consumer<TimelineEvent> events, Consumer<Feature> lacks) {
        record Told(String id, String wording) {}
        Follower follower = new Follower(replay(true));
        Set<Told> early = new HashSet<>();
        Set<Feature> toldLacks = new HashSet<>();
        while (true) {
            Set<Told> released = new HashSet<>();
            KernelModel model = model(event -> {
                Follower.Stage stage = follower.stage();
                if (stage == Follower.Stage.NEW && early.isEmpty()) {
                    events.accept(event);
                } else if (stage != Follower.Stage.AGAIN) {
                    Told told = new Told(event.id(), wording.apply(event));
                    if (stage == Follower.Stage.ENDING) {
                        released.add(told);
                    }
                    if (!early.remove(told)) {
                        events.accept(event);
                    }
                }
            });
            Listener warner = warner(model.context(), toldLacks, lacks);
            if (!follower.pass(model, Listener.all(warner, model))) {
                return;
            }
            early.clear();
            early.addAll(released);
        }
    }

    /** A live recording has no end to wait for, so this looks at each mark. */
    private Listener warner(Context context, Set<Feature> told, Consumer<Feature> lacks) {
        LackedFeatures lacked = new LackedFeatures(context, range);
        return Listener.all(lacked, new Listener() {
            @Override
            public void advance(long monoNs) {
                warn();
            }

            @Override
            public void runFinished() {
                warn();
            }

            private void warn() {
                lacked.all().stream().filter(told::add).forEach(lacks);
            }
        });
    }

    private KernelModel model(Consumer<TimelineEvent> events) {
        KernelModel model = new KernelModel(new Context());
        new Timeline(model, range, raw, events);
        return model;
    }

    private Replay replay(boolean follow) {
        return new Replay(recording, watcher).changesOnly().range(Timeline.toRead(range, follow));
    }
}
