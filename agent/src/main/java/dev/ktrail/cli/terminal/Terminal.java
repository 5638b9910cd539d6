package dev.ktrail.cli.terminal;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Proc;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.Severity;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.stream.Collectors;

/** The standard streams. It asks /proc what they are, since reading commands make no native calls. */
public final class Terminal {
    private static final int STDOUT = 1;
    private static final int STDERR = 2;

    /** Whoever read our output has gone, as {@code head} does. The command ends quietly. */
    public static final class ReaderGone extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private Terminal() {}

    /** A new buffer on stdout; the caller flushes it. */
    public static Out stdout() {
        return new Out(new Stdout());
    }

    public static boolean stdoutIsTerminal() {
        return isTerminal(STDOUT);
    }

    /** Whether results go to a file, and so neither they nor a pager share the screen with stderr. */
    public static boolean stdoutIsFile() {
        return target(STDOUT).startsWith("/") && !stdoutIsTerminal();
    }

    public static boolean stderrIsTerminal() {
        return isTerminal(STDERR);
    }

    /** Whether stdout may be coloured. */
    public static boolean colour() {
        String refused = System.getenv("NO_COLOR");
        return stdoutIsTerminal() && (refused == null || refused.isEmpty()) && !"dumb".equals(System.getenv("TERM"));
    }

    public static boolean stdoutIsJournal() {
        return isJournal(STDOUT);
    }

    public static boolean stderrIsJournal() {
        return isJournal(STDERR);
    }

    /** Writes a warning to stderr. It may span lines, and may quote untrusted names. */
    public static void say(String message) {
        say(Severity.WARNING, message);
    }

    public static void say(Severity severity, String message) {
        System.err.print(diagnostic(severity, message, stderrIsJournal()));
    }

    /** A diagnostic as it goes to stderr. The journal makes an entry of each line, so each gets the priority. */
    public static String diagnostic(Severity severity, String message, boolean journal) {
        String priority = journal ? severity.journalPrefix() : "";
        return ("ktrail: " + message)
                .lines()
                .map(line -> priority + Escapes.forTerminal(line) + "\n")
                .collect(Collectors.joining());
    }

    /** Children inherit JOURNAL_STREAM even when redirected, so its inode is compared; see systemd.exec(5). */
    private static boolean isJournal(int descriptor) {
        String stream = System.getenv("JOURNAL_STREAM");
        return stream != null
                && target(descriptor).equals("socket:[" + stream.substring(stream.indexOf(':') + 1) + "]");
    }

    private static boolean isTerminal(int descriptor) {
        String target = target(descriptor);
        return target.startsWith("/dev/pts/") || target.startsWith("/dev/tty") || target.equals("/dev/console");
    }

    private static String target(int descriptor) {
        return Objects.requireNonNullElse(Proc.link("/proc/self/fd/" + descriptor), "");
    }

    private static final class Stdout extends OutputStream {
        private final FileOutputStream stream = new FileOutputStream(FileDescriptor.out);

        @Override
        public void write(int value) {
            write(new byte[] {(byte) value}, 0, 1);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) {
            try {
                stream.write(bytes, offset, length);
            } catch (IOException e) {
                // The message is in the user's language, so the kind of file decides first.
                String target = target(STDOUT);
                if (target.startsWith("pipe:")
                        || target.startsWith("socket:")
                        || "Broken pipe".equals(e.getMessage())) {
                    throw new ReaderGone();
                }
                throw new KtrailException(
                        "cannot write the output: " + e.getMessage() + "; make room or send it elsewhere", e);
            }
        }
    }
}
