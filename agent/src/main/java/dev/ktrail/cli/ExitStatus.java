package dev.ktrail.cli;

/** The exit statuses that scripts rely on. */
final class ExitStatus {
    static final int DONE = 0;
    static final int FAILED = 1;
    static final int USAGE = 2;
    /** Done, but there is damage or unexplained text. */
    static final int FOUND_TROUBLE = 3;
    /** {@code record -- COMMAND} returns the command's status, so its own failure needs another. */
    static final int RECORDER_FAILED = 125;

    private ExitStatus() {}
}
