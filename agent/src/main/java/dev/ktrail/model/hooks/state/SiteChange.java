package dev.ktrail.model.hooks.state;

import org.jspecify.annotations.Nullable;

/**
 * One step at one site. An attachment joined, left, or with both was redirected; with neither, only what is known of the
 * site has changed.
 */
public record SiteChange(
        Origin origin,
        SiteState before,
        SiteState after,
        @Nullable Attachment joined,
        @Nullable Attachment left) {}
