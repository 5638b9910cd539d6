package dev.ktrail.format;

/** A wrong command line or configuration: exit status 2. */
public final class UsageException extends KtrailException {
    private static final long serialVersionUID = 1;

    public UsageException(String message) {
        super(message);
    }
}
