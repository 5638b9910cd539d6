package dev.ktrail.model.hooks.state;

import java.util.Locale;

/** What happened to a hook. */
public enum Change {
    ADDED,
    CHANGED,
    REMOVED;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
