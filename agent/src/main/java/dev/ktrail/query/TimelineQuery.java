package dev.ktrail.query;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import java.util.Collection;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The timeline of a recording.
 *
 * @param raw whether each poke is an event too
 */
public record TimelineQuery(Recording recording, TimeRange range, boolean raw, Replay.Watcher watcher) {
    /** Returns the features of the last run. */
    public Collection<Feature> read(Consumer<TimelineEvent> events) {
        KernelModel model = model(events);
        replay(false).run(model, model);
        return model.context().features();
    }

    /** The same, for as long as the recording may grow. */
    public Collection<Feature> follow(Function<TimelineEvent, String> wording, Consumer<TimelineEvent> events) {
        KernelModel model = model(events);
        replay(true).following(true).run(model, model);
        return model.context().features();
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
