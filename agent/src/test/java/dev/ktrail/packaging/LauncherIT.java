package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/**
 * The launcher's decisions, in a skeleton checkout whose Maven only notes how it was called. {@link FreshCloneIT} runs
 * the real build.
 */
class LauncherIT {
    private static final String SKELETON = """
            cp -r "$1/ktrail" "$1/scripts" .
            mkdir -p agent/src/main agent/packaging tools
            touch pom.xml agent/pom.xml agent/src/main/A.java agent/src/main/B.java
            : > builds
            chmod 666 builds
            for version in 17 22; do
              mkdir -p jdk$version/bin
              ln -s /bin/true jdk$version/bin/javac
              ln -s /bin/true jdk$version/bin/jlink
              echo "JAVA_VERSION=\\"$version.0.1\\"" > jdk$version/release
            done
            cat > tools/mvn << 'END'
            #!/bin/sh
            echo "$(id -un) $JAVA_HOME" >> builds
            echo chatter
            [ ! -e broken ] || { echo 'A.java: error'; exit 1; }
            mkdir -p agent/target/dist/bin agent/target/dist/lib
            printf '#!/bin/sh\\nprintf "<%%s>" "$(id -un)" "$PWD" "$@"; exit 3' > agent/target/dist/bin/ktrail
            chmod +x agent/target/dist/bin/ktrail
            touch agent/target/dist/lib/classpath
            END
            chmod +x tools/mvn
            find . -exec touch -h -d '1 hour ago' {} +
            """;

    private final Path checkout = Scratch.directory("check out");

    @BeforeEach
    void createSkeleton() {
        inCheckout(SKELETON);
    }

    @Test
    void buildsOnceThenPassesArgumentsFolderAndStatusThrough() throws IOException {
        assertThat(launcher("a b", "*").in(Path.of("/usr")).run().expect(3).stdout())
                .isEqualTo("<root></usr><a b><*>");
        assertThat(launcher().run().expect(3).stderr()).isEmpty();
        assertThat(builds()).containsExactly("root " + checkout.resolve("jdk22"));
    }

    @Test
    void rebuildsAfterAnEditOrADeletion() throws IOException {
        launcher().run().expect(3);
        for (String change : List.of("touch agent/src/main/A.java", "rm agent/src/main/B.java")) {
            inCheckout("find . -exec touch -h -d '1 hour ago' {} +; " + change);
            assertThat(launcher().run().expect(3).stderr()).contains("building");
        }
        assertThat(builds()).hasSize(3);
    }

    @Test
    void passesOverAnOldJavaHome() throws IOException {
        launcher()
                .env("JAVA_HOME", checkout.resolve("jdk17"))
                .env("PATH", path(checkout.resolve("jdk17/bin") + ":"))
                .run()
                .expect(3);
        Path chosen = Path.of(builds().getFirst().substring("root ".length()));
        assertThat(Files.readString(chosen.resolve("release"))).containsPattern("JAVA_VERSION=\"(2[2-9]|[3-9]\\d)");
    }

    @Test
    void buildsAsTheInvokingUserAndRunsAsRoot() throws IOException {
        inCheckout("chown -R nobody .");
        assertThat(launcher().env("SUDO_USER", "nobody").run().expect(3).stdout())
                .startsWith("<root>");
        assertThat(builds()).containsExactly("nobody " + checkout.resolve("jdk22"));
        assertThat(inCheckout("find . -user root").stdout()).isEmpty();
    }

    @Test
    void aFailedBuildIsShownAndRunsNothing() {
        inCheckout("touch broken");
        Result result = launcher().run().expect(1);
        assertThat(result.stdout()).isEmpty();
        assertThat(result.stderr()).contains("A.java: error").endsWith("ktrail: the build failed\n");
    }

    @Test
    void asksThePackageManagerForAJdkThenSaysWhatToInstall() {
        inCheckout("""
                printf '#!/bin/sh\\necho "$*" >> asked; case $* in *install*) exit 100; esac' > tools/apt-get
                chmod +x tools/apt-get
                ln -s /bin/false tools/dpkg-query
                """);
        String withoutJdks = """
                for folder in /usr/lib/jvm /usr/lib64/jvm /usr/java /opt; do
                  [ ! -d $folder ] || mount -t tmpfs none $folder
                done
                exec ./ktrail
                """;
        Result result = Command.of("unshare", "--mount", "sh", "-ec", withoutJdks)
                .in(checkout)
                .env("PATH", path(""))
                .env("HOME", checkout)
                .unset("JAVA_HOME")
                .unset("SUDO_USER")
                .run()
                .expect(1);
        assertThat(checkout.resolve("asked")).content().contains("install openjdk-25-jdk-headless");
        assertThat(result.stderr().lines().toList().getLast()).startsWith("ktrail: install a JDK 22 or later");
    }

    private Command launcher(Object... args) {
        return Command.of(checkout.resolve("ktrail"), args)
                .env("JAVA_HOME", checkout.resolve("jdk22"))
                .env("PATH", path(""))
                .unset("SUDO_USER");
    }

    private String path(String first) {
        return first + checkout.resolve("tools") + ":/usr/bin:/bin";
    }

    private List<String> builds() throws IOException {
        return Files.readAllLines(checkout.resolve("builds"));
    }

    private Result inCheckout(String script) {
        return Command.shell(script, Ktrail.root()).in(checkout).run().ok();
    }
}
