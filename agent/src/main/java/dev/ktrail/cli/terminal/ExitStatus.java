package dev.ktrail.cli.terminal;

/** The exit statuses that scripts rely on. */
public final class ExitStatus {
    public static final int DONE = 0;
    public static final int FAILED = 1;
    public static final int USAGE = 2;
    /** Done, but there is damage, unexplained text, a hidden module or a difference. */
    public static final int FOUND_TROUBLE = 3;
    /** {@code record -- COMMAND} returns the command's status, so its own failure needs another. */
    public static final int RECORDER_FAILED = 125;

    private ExitStatus() {}
}
