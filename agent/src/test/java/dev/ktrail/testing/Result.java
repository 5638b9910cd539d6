package dev.ktrail.testing;

import java.util.List;
import java.util.Map;

/** How a command ended. A death by signal N is status 128 + N. */
public record Result(String command, int status, String stdout, String stderr) {
    private static final int SHOWN_CHARS = 4000;

    /** Fails the test, showing the output, unless the status is 0. */
    public Result ok() {
        return expect(0);
    }

    public Result expect(int expectedStatus) {
        if (status != expectedStatus) {
            throw new AssertionError("expected status " + expectedStatus + " from " + this);
        }
        return this;
    }

    public List<String> lines() {
        return stdout.lines().toList();
    }

    /** Stdout as JSON lines; see {@link Json} for the types. */
    public List<Map<String, Object>> json() {
        return Json.lines(stdout);
    }

    /** The JSON lines of one {@code type}. */
    public List<Map<String, Object>> json(String type) {
        return json().stream().filter(line -> type.equals(line.get("type"))).toList();
    }

    @Override
    public String toString() {
        return command + "\nstatus " + status + "\n-- stdout\n" + tail(stdout) + "-- stderr\n" + tail(stderr);
    }

    static String tail(String text) {
        return text.length() <= SHOWN_CHARS ? text : "..." + text.substring(text.length() - SHOWN_CHARS);
    }
}
