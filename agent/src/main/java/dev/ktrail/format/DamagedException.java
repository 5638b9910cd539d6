package dev.ktrail.format;

/** Stored bytes that do not mean what they should. Readers catch it, report it and go on. */
public final class DamagedException extends KtrailException {
    private static final long serialVersionUID = 1;

    public DamagedException(String message) {
        super(message);
    }
}
