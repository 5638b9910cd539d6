package dev.ktrail.format;

import org.jspecify.annotations.Nullable;

/** A failure that the user can act on. Its message gives operation, subject, cause and remedy; no trace is shown. */
public class KtrailException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public KtrailException(String message) {
        super(message);
    }

    public KtrailException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}
