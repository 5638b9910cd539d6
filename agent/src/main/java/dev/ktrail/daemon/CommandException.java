package dev.ktrail.daemon;

import dev.ktrail.format.KtrailException;

/** The command to be recorded could not be run. */
public final class CommandException extends KtrailException {
    private static final long serialVersionUID = 1;
    private static final int NOT_EXECUTABLE = 126;
    private static final int NOT_FOUND = 127;

    private final boolean missing;

    CommandException(String command, String problem, boolean missing) {
        super("cannot run '" + command + "': " + problem);
        this.missing = missing;
    }

    /** The exit status that a shell would give. */
    public int status() {
        return missing ? NOT_FOUND : NOT_EXECUTABLE;
    }
}
