package dev.ktrail.model.timeline;

import dev.ktrail.decode.Moment;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Origin;
import org.jspecify.annotations.Nullable;

/**
 * One attachment, for as long as it ran one callback.
 *
 * @param hook as it last stood with this attachment; likewise {@code attachment}
 * @param unexpected whether any of the range's rules left it uncovered
 * @param stretch starts when it attached
 * @param redirect the change that gave it this callback; null if it attached with it
 */
public record AttachmentLife(
        Hook hook,
        Attachment attachment,
        boolean unexpected,
        Stretch stretch,
        @Nullable Origin redirect) {
    /** Since when it has run this callback. */
    public Origin start() {
        return redirect != null ? redirect : stretch.start();
    }

    public Moment from() {
        return start().at();
    }

    public Moment to() {
        return stretch.end().at();
    }
}
