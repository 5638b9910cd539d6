package dev.ktrail.probe.files;

import dev.ktrail.linux.Proc;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An executable file mapping from {@code /proc/PID/maps}. */
record MappedFile(int pid, long start, long end, long fileOffset, String path, boolean deleted) {
    private static final Pattern LINE = Pattern.compile("(\\w+)-(\\w+) ..x. (\\w+) \\S+ \\d+ +(/.*?)( \\(deleted\\))?");

    /** None for a process that has ended or is closed to us. */
    static List<MappedFile> of(int pid) {
        return Proc.lines(Path.of("/proc/" + pid + "/maps")).stream()
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .map(line -> new MappedFile(
                        pid,
                        Long.parseUnsignedLong(line.group(1), 16),
                        Long.parseUnsignedLong(line.group(2), 16),
                        Long.parseUnsignedLong(line.group(3), 16),
                        line.group(4),
                        line.group(5) != null))
                .toList();
    }

    /** Opens the very file that is mapped, even if it has been deleted. It takes CAP_SYS_ADMIN. */
    static Path link(int pid, long start, long end) {
        return Path.of("/proc/" + pid + "/map_files/" + Long.toHexString(start) + "-" + Long.toHexString(end));
    }

    Path link() {
        return link(pid, start, end);
    }
}
