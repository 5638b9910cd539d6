package dev.ktrail.output.report;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.AttachmentLife;
import dev.ktrail.output.hooks.Words;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Objects;

/**
 * One attachment's life or, as one, the lives of like attachments at a site or of a storm.
 *
 * @param life the first to start, with the end of the last to end
 * @param places empty for a storm whose names did not fit
 * @param durations in nanoseconds, of the lives that have one
 */
record HookRow(AttachmentLife life, List<String> places, int sites, int attachments, LongSummaryStatistics durations) {
    Hook hook() {
        return life.hook();
    }

    Attachment attachment() {
        return life.attachment();
    }

    boolean stands() {
        return life.stretch().stands();
    }

    boolean isStorm() {
        return sites > 1;
    }

    /** Its patch, program or callback; empty if unknown. */
    String runs() {
        Attachment one = attachment();
        if (one.what().program() != null && one.patch() == null) {
            return Words.program(one.what().program());
        }
        return Objects.requireNonNullElse(
                one.label(), hook().route().isBreakpoint() ? hook().route().label() : "");
    }

    boolean makerIsInferred() {
        Actor by = attachment().by();
        return by != null && by.inferred();
    }

    /** Empty if unknown. */
    String maker() {
        Actor by = attachment().by();
        if (by != null) {
            return by.own() && !by.inferred() ? "ktrail itself" : Words.actor(by);
        }
        Actor holder = attachment().lastHolder();
        return holder == null ? "" : "held by " + Words.actor(holder);
    }
}
