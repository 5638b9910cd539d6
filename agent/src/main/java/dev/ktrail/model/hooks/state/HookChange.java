package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Moment;
import org.jspecify.annotations.Nullable;

/**
 * An attachment joined a site, left it, or was redirected.
 *
 * @param change what happened to the hook, which may have other attachments
 * @param hook as it is afterwards or, if it was removed, as it was
 * @param direction what happened to the attachment
 * @param unexpected whether no rule covers the attachment; null unless rules judge its mechanism
 */
public record HookChange(
        Origin origin,
        Change change,
        Hook hook,
        Change direction,
        Attachment attachment,
        @Nullable Boolean unexpected) {
    public Mechanism mechanism() {
        return hook.mechanism();
    }

    public boolean isUnexpected() {
        return Boolean.TRUE.equals(unexpected);
    }

    /** How long the attachment had been there; null if that is unknown. */
    public @Nullable Long lifetimeNs() {
        Moment since = attachment.origin().since();
        return since == null ? null : origin.monoNs() - since.monoNs();
    }
}
