package dev.ktrail.symbols;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Stream;

/** Turns a glob as people know the name into one for the name that the kernel gives. */
public final class Spellings {
    /** {@code TASK_COMM_LEN}, less the NUL. */
    private static final int COMM_BYTES = 15;

    private Spellings() {}

    /** A module's file may have dashes, and its name never has. In a bracket, a dash is a range. */
    public static String module(String glob) {
        return glob.contains("[") ? glob : glob.replace('-', '_');
    }

    /** As /proc/PID/cgroup has it: from the root of the hierarchy, with no slash at the end. */
    public static String cgroup(String glob) {
        return glob.replaceFirst("^/sys/fs/cgroup(?=/)", "")
                .replaceFirst("^(?=\\w)", "/")
                .replaceFirst("(?<=.)/$", "");
    }

    /** Each glob and, where the kernel would cut such a name short, what it would leave. */
    public static List<Glob> comms(List<String> globs) {
        return globs.stream()
                .flatMap(glob -> {
                    byte[] start = Glob.of(glob).prefix().getBytes(StandardCharsets.UTF_8);
                    return start.length > COMM_BYTES
                            ? Stream.of(glob, new String(start, 0, COMM_BYTES, StandardCharsets.UTF_8))
                            : Stream.of(glob);
                })
                .map(Glob::of)
                .toList();
    }
}
