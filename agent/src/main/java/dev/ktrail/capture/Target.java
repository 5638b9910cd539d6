package dev.ktrail.capture;

import java.nio.file.Path;

/** Whose probe hits are recorded. Kernel changes are always recorded for the whole machine. */
public sealed interface Target {
    record Everything() implements Target {}

    /** A running process, with all its threads and its present and future descendants. */
    record Running(int pid) implements Target {}

    /** The process that one of the recorder's threads is going to start, from its exec, with its descendants. */
    record Launch(int launcherTid) implements Target {}

    /** The tasks of a cgroup and of those below it. */
    record Cgroup(Path directory) implements Target {}
}
