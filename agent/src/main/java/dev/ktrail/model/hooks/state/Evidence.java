package dev.ktrail.model.hooks.state;

import java.util.Locale;

/** How ktrail knows of a change. */
public enum Evidence {
    /** The kernel reported it as it happened. */
    OBSERVED,
    /** It follows from the kernel's lists, and happened at some time before it was found. */
    INFERRED,
    /** It was there when the recorder started. */
    BASELINE;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
