package dev.ktrail.output.report;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.output.hooks.Words;
import java.util.Objects;

/**
 * Whom an attachment belongs to, by what outlasts a process.
 *
 * @param kind such as {@code unit}, {@code container} or {@code module}
 */
record Agent(String kind, String name) {
    static final Agent UNKNOWN = new Agent("unknown", "no maker or holder is known");

    /** The module that has its code comes before any process, and whoever holds it before whoever made it. */
    static Agent of(Attachment attachment) {
        String module = attachment.patch() != null
                ? attachment.patch()
                : attachment.what().callback().inModule() ? attachment.owner() : null;
        if (module != null) {
            return new Agent("module", module);
        }
        Actor holder = attachment.lastHolder();
        Actor actor = holder != null ? holder : attachment.by();
        return actor == null ? UNKNOWN : of(actor);
    }

    private static Agent of(Actor actor) {
        if (actor.own()) {
            return new Agent("recorder", "ktrail itself");
        }
        String container = actor.container();
        if (container != null) {
            return new Agent("container", Words.container(container));
        }
        String unit = actor.unit();
        if (unit != null) {
            return new Agent("unit", unit);
        }
        String exe = actor.exePath();
        return exe != null
                ? new Agent("executable", exe)
                : new Agent("process", Objects.requireNonNullElse(actor.comm(), "?") + "[" + actor.pid() + "]");
    }
}
