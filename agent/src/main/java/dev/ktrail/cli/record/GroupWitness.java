package dev.ktrail.cli.record;

import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Tells a SIGINT for the whole process group from one for ktrail alone, by keeping a {@code cat} in the group and
 * looking whether it died too. {@code si_code} would not do: a program that relays Ctrl-C uses kill(2) on the group.
 *
 * <p>The kernel signals a group's newest member first, so the answer is settled before ktrail can ask. The cat ends
 * with its pipe, and so with ktrail. One thread at a time may call.
 */
final class GroupWitness {
    private static final int KILLED_BY_INT = 130;

    /** Children from before the exec, as {@code 2> >(tee log)} makes. */
    private final List<ProcessHandle> inherited =
            ProcessHandle.current().children().toList();

    private @Nullable Process cat = start();

    /** Whether a command runs, and the group's SIGINT has come to it since the last call. False if in doubt. */
    boolean interruptReachedCommand() {
        Process witness = cat;
        if (witness != null && echoes(witness)) {
            return false;
        }
        boolean interrupted = witness != null && reap(witness) == KILLED_BY_INT;
        cat = start();
        return interrupted && ProcessHandle.current().children().anyMatch(this::isCommandInGroup);
    }

    private boolean isCommandInGroup(ProcessHandle child) {
        if (inherited.contains(child) || (cat != null && cat.pid() == child.pid())) {
            return false;
        }
        Proc.Stat self = Proc.stat(Self.pid(), Self.pid());
        Proc.Stat command = Proc.stat((int) child.pid(), (int) child.pid());
        return self != null && command != null && command.group() == self.group();
    }

    private static @Nullable Process start() {
        try {
            return new ProcessBuilder("/bin/sh", "-c", "trap '' HUP QUIT USR1 USR2 TERM; exec cat")
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            return null;
        }
    }

    /** A process with a fatal signal pending never returns to user space. */
    private static boolean echoes(Process witness) {
        try {
            witness.getOutputStream().write('\n');
            witness.getOutputStream().flush();
            return witness.getInputStream().read() >= 0;
        } catch (IOException gone) {
            return false;
        }
    }

    private static int reap(Process witness) {
        int status = witness.onExit().join().exitValue();
        // Closes the pipes.
        witness.destroy();
        return status;
    }
}
