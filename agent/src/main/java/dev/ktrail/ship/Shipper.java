package dev.ktrail.ship;

import dev.ktrail.decode.Context;
import dev.ktrail.format.Recording;
import dev.ktrail.query.Follower;
import dev.ktrail.query.Replay;

/** Ships a recording from its cursor on. */
public record Shipper(
        Recording recording, Shipment.Options options, SendWindow window, CursorStore cursors, Replay.Watcher watcher) {
    /** Sends what is there. */
    public void once() {
        Context context = new Context();
        replay().run(context, shipment(context));
    }

    /** Goes on as the recording grows. The cursor tells each pass what the last one delivered. */
    public void follow() {
        Follower follower = new Follower(replay());
        Context context;
        do {
            context = new Context();
        } while (follower.pass(context, shipment(context)));
    }

    private Recording backlog() {
        return new Backlog(recording, cursors);
    }

    private Replay replay() {
        Replay replay = new Replay(backlog(), watcher);
        return options.samples() ? replay : replay.changesOnly();
    }

    private Shipment shipment(Context context) {
        return new Shipment(
                context,
                options,
                Resumption.of(backlog(), cursors.load()),
                window,
                cursor -> window.insist(() -> cursors.save(cursor)));
    }
}
