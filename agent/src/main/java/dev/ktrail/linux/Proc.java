package dev.ktrail.linux;

import dev.ktrail.format.Page;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What /proc says of a process. Any of them may exit at any moment, so whatever cannot be read is null or empty. */
public final class Proc {
    private static final long PF_KTHREAD = 0x00200000;

    private Proc() {}

    /**
     * Fields of /proc/PID/stat.
     *
     * @param foregroundGroup the process group that has the controlling terminal; -1 without a terminal
     * @param startTicks tells a process from a later one with its pid
     */
    public record Stat(
            String comm,
            char state,
            int parentPid,
            int group,
            int foregroundGroup,
            boolean kernelThread,
            int threads,
            long startTicks) {
        /** Whether only the exit status is left. A leader also shows as a zombie while its other threads run. */
        public boolean ended() {
            return (state == 'Z' || state == 'X') && threads <= 1;
        }

        /** How long ago it started, to a hundredth of a second, and counting any time in suspend. */
        public long ageNanos() {
            String uptime = Objects.requireNonNull(read("/proc/uptime"));
            long ticks = Long.parseLong(uptime.substring(0, uptime.indexOf(' ')).replace(".", ""));
            return (ticks - startTicks) * 10_000_000;
        }
    }

    public static int[] pids() {
        return numbersIn("/proc");
    }

    public static int[] tids(int pid) {
        return numbersIn("/proc/" + pid + "/task");
    }

    public static @Nullable Stat stat(int pid, int tid) {
        return stat("/proc", pid, tid);
    }

    public static @Nullable Stat stat(String proc, int pid, int tid) {
        String text = read(proc + "/" + pid + "/task/" + tid + "/stat");
        // A name may hold spaces, parentheses and line breaks, so the fields start after the last parenthesis.
        int nameEnd = text == null ? -1 : text.lastIndexOf(')');
        if (text == null || nameEnd < 0) {
            return null;
        }
        String[] fields = text.substring(nameEnd + 2).split(" ", 21);
        return new Stat(
                text.substring(text.indexOf('(') + 1, nameEnd),
                fields[0].charAt(0),
                Integer.parseInt(fields[1]),
                Integer.parseInt(fields[2]),
                Integer.parseInt(fields[5]),
                (Long.parseLong(fields[6]) & PF_KTHREAD) != 0,
                Integer.parseInt(fields[17]),
                Long.parseLong(fields[19]));
    }

    /** Unlike {@link #stat}, this never waits for a process that is in the middle of an exec. */
    public static @Nullable String comm(int pid, int tid) {
        String text = read("/proc/" + pid + "/task/" + tid + "/comm");
        return text == null || text.isEmpty() ? null : text.substring(0, text.length() - 1);
    }

    public static @Nullable String exe(int pid, int tid) {
        return link("/proc/" + pid + "/task/" + tid + "/exe");
    }

    public static @Nullable Long effectiveUid(int pid, int tid) {
        String ids = status(pid + "/task/" + tid, "Uid");
        return ids == null ? null : Long.valueOf(ids.split("\t", -1)[1]);
    }

    /** The process that a thread belongs to. */
    public static @Nullable Integer processOf(int tid) {
        String pid = status(Integer.toString(tid), "Tgid");
        return pid == null ? null : Integer.valueOf(pid);
    }

    /** The path in the unified hierarchy or, on a host that has none, in systemd's or the first. */
    public static @Nullable String cgroup(int pid, int tid) {
        String text = read("/proc/" + pid + "/task/" + tid + "/cgroup");
        String found = null;
        for (String line : text == null ? new String[0] : text.split("\n", -1)) {
            String[] fields = line.split(":", 3);
            if (fields.length == 3 && (found == null || fields[1].isEmpty() || fields[1].equals("name=systemd"))) {
                found = fields[2];
            }
        }
        return found;
    }

    /** Whether a process maps a file of this inode number. Devices are not compared: overlays report two. */
    public static boolean mapsInode(int pid, long inode) {
        String text = read("/proc/" + pid + "/maps");
        return text != null && text.contains(" " + inode + " ");
    }

    /** This process's open descriptors, the one that listed them included. */
    public static int[] ownDescriptors() {
        return numbersIn("/proc/self/fd");
    }

    /** A small file of /proc or /sys. Bytes that are not UTF-8 become U+FFFD. */
    public static @Nullable String read(String path) {
        byte[] bytes = bytes(path);
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    /** None if the file is unreadable. */
    public static List<String> lines(Path file) {
        String text = read(file.toString());
        return text == null ? List.of() : text.lines().toList();
    }

    /** A directory's entries, sorted; none if it is unreadable. */
    public static List<String> names(Path directory) {
        String[] names = directory.toFile().list();
        if (names == null) {
            return List.of();
        }
        Arrays.sort(names);
        return List.of(names);
    }

    public static byte @Nullable [] bytes(String path) {
        try (InputStream in = new FileInputStream(path)) {
            // A numeric sysctl gives its value to the first read alone, so the buffer must not start small.
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            byte[] buffer = new byte[Page.BYTES];
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                all.write(buffer, 0, length);
            }
            return all.toByteArray();
        } catch (IOException gone) {
            return null;
        }
    }

    static @Nullable String status(String task, String field) {
        String text = read("/proc/" + task + "/status");
        int start = text == null ? -1 : text.indexOf("\n" + field + ":\t");
        if (text == null || start < 0) {
            return null;
        }
        return text.substring(start + field.length() + 3, text.indexOf('\n', start + 1));
    }

    /** Where a symbolic link points. */
    public static @Nullable String link(String path) {
        try {
            return Files.readSymbolicLink(Path.of(path)).toString();
        } catch (IOException gone) {
            return null;
        }
    }

    private static int[] numbersIn(String directory) {
        String[] names = new File(directory).list();
        if (names == null) {
            return new int[0];
        }
        int[] numbers = new int[names.length];
        int count = 0;
        for (String name : names) {
            if (Character.isDigit(name.charAt(0))) {
                numbers[count++] = Integer.parseInt(name);
            }
        }
        return Arrays.copyOf(numbers, count);
    }
}
