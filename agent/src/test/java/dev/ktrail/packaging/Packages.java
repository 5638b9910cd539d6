package dev.ktrail.packaging;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/** The packages of the built distribution, made once a run. */
final class Packages {
    private static final List<String> FILES = Command.of(
                    Ktrail.root().resolve("agent/packaging/make-packages"), Scratch.directory("packages"))
            .env("KTRAIL_DIST", Ktrail.dist())
            .env("GZIP_LEVEL", 1)
            .timeout(Duration.ofMinutes(10))
            .run()
            .ok()
            .lines();

    private Packages() {}

    static Path tarball() {
        return Path.of(FILES.get(0));
    }

    static Path deb() {
        return Path.of(FILES.get(1));
    }

    static Path rpm() {
        return Path.of(FILES.get(2));
    }
}
