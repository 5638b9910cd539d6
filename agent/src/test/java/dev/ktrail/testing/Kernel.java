package dev.ktrail.testing;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The guest kernels. */
public enum Kernel {
    V5_10("5.10"),
    V6_1("6.1"),
    V6_12("6.12"),
    /** Hands every listener but the first a side-band record with an inflated size. */
    V6_1_176("6.1.0-50-amd64"),
    V7_3("7.3");

    private final String rigName;

    Kernel(String rigName) {
        this.rigName = rigName;
    }

    /** Builds a one-file module, a test resource, for this kernel. Returns the .ko, which guests see at that path. */
    public Path module(String resource, String... cflags) {
        Result built = Command.of(rig("module"), rigName, Programs.resource(resource), cflags)
                .timeout(Duration.ofMinutes(10))
                .run();
        return Path.of(built.ok().stdout().strip());
    }

    /** The scripts' name for it. */
    @Override
    public String toString() {
        return rigName;
    }

    /** Whether {@code -Dktrail.kernels=6.1,6.12}, if given, names it. */
    boolean selected() {
        String names = System.getProperty("ktrail.kernels", "");
        return names.isEmpty() || List.of(names.split(",")).contains(rigName);
    }

    static Path rig(String script) {
        return Ktrail.root().resolve("containers/guest").resolve(script);
    }
}
