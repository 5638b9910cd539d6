package dev.ktrail.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A process's anonymous resident memory, which leaves out mapped files. */
public final class Memory {
    private Memory() {}

    public static long anonymousKib(long pid) throws IOException {
        String status = Files.readString(Path.of("/proc/" + pid + "/status"));
        return Long.parseLong(status.replaceFirst("(?s).*RssAnon:\\s*(\\d+).*", "$1"));
    }

    public static double anonymousMib(long pid) throws IOException {
        return anonymousKib(pid) / 1024.0;
    }
}
