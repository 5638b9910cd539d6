package dev.ktrail.testing;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;

/** A guest kernel, by the name that containers/guest/kernel takes: a series of Debian's, or a release. */
public record Kernel(String name) {
    public static final String V5_10 = "5.10";
    public static final String V6_1 = "6.1";
    public static final String V6_12 = "6.12";
    public static final String V7_3 = "7.3";

    /** Hands every listener but the first a side-band record with an inflated size. */
    public static final String V6_1_176 = "6.1.0-50-amd64";

    static final List<String> MATRIX = List.of(V5_10, V6_1, V6_12, V7_3);

    /** For what a test may expect of it. The product goes by no version. */
    public boolean isAtLeast(String series) {
        return Arrays.compare(numbers(name), numbers(series)) >= 0;
    }

    /** Debian keeps the headers of its latest backports only. */
    public boolean hasHeaders() {
        return Files.isDirectory(folder().resolve("usr/src"));
    }

    /** Where its package is unpacked. */
    public Path folder() {
        Result fetched =
                Command.of(rig("kernel"), name).timeout(Duration.ofMinutes(10)).run();
        return Path.of(fetched.ok().stdout().strip());
    }

    /** Builds a one-file module, a test resource, for this kernel. Returns the .ko, which guests see at that path. */
    public Path module(String resource, String... cflags) {
        Result built = Command.of(rig("module"), name, Programs.resource(resource), cflags)
                .timeout(Duration.ofMinutes(10))
                .run();
        return Path.of(built.ok().stdout().strip());
    }

    @Override
    public String toString() {
        return name;
    }

    static Path rig(String script) {
        return Ktrail.root().resolve("containers/guest").resolve(script);
    }

    private static int[] numbers(String name) {
        return Arrays.stream(name.split("\\.", -1))
                .limit(2)
                .mapToInt(Integer::parseInt)
                .toArray();
    }
}
