package dev.ktrail.testing;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The built program, run as a user runs it. Arguments are as for {@link Command}. */
public final class Ktrail {
    private Ktrail() {}

    /** The checkout. */
    public static Path root() {
        return pathProperty("ktrail.root");
    }

    public static Path dist() {
        return pathProperty("ktrail.dist");
    }

    public static Path executable() {
        return dist().resolve("bin/ktrail");
    }

    /** With the optimising compiler off, which halves the CPU time of the short runs that tests make. */
    public static Command command(Object... args) {
        return Command.of(executable(), args).env("KTRAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1");
    }

    /** The same program on JDK 22, the oldest that it supports. */
    public static Command onJdk22(Object... args) {
        Path java = Path.of(
                Command.of(root().resolve("scripts/jdk22")).run().ok().stdout().strip());
        return command(args).env("KTRAIL_JAVA", java);
    }

    public static Result run(Object... args) {
        return command(args).run();
    }

    public static Running start(Object... args) {
        return command(args).start();
    }

    /** Runs a command with {@code --format json}, expects status 0, and returns its lines. */
    public static List<Map<String, Object>> json(Object... args) {
        return run(args, "--format", "json").ok().json();
    }

    private static Path pathProperty(String name) {
        String value = System.getProperty(name);
        if (value == null) {
            throw new IllegalStateException("the system property " + name + " is not set: run this through ./check");
        }
        return Path.of(value).toAbsolutePath().normalize();
    }
}
