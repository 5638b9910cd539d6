package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What bin/ktrail promises. */
@Tag("slow")
class DistributionIT {
    @TempDir
    Path folder;

    @Test
    void aMovedCopyRunsThroughALinkAndUsesItsClassArchive() {
        Path link = copyAndLink();
        Result result = Command.of(link, "--version")
                .env("KTRAIL_JAVA_OPTS", "-Xlog:class+load")
                .run()
                .ok();
        assertThat(result.stdout())
                .contains("dev.ktrail.cli.Main source: shared objects file")
                .contains("picocli.CommandLine source: shared objects file");
    }

    @Test
    void anUnusableClassArchiveIsIgnoredQuietly() {
        Path link = copyAndLink();
        for (String spoil : new String[] {"touch -d 2001-01-01 *.jar", "echo rubbish > ktrail.jsa"}) {
            Command.shell("cd 'my dist/lib'; " + spoil).in(folder).run().ok();
            Result result = Command.of(link, "--version").run().ok();
            assertThat(result.stdout()).matches("ktrail \\d\\S+\n");
            assertThat(result.stderr()).isEmpty();
        }
    }

    @Test
    void theRecorderIsTheJvmItselfWithOurNativeLibraryAndNoKafka() throws IOException {
        try (Running recorder = Ktrail.start("record", "-o", folder.resolve("rec"))) {
            recorder.awaitRecording();
            Path process = Path.of("/proc/" + recorder.pid());
            assertThat(process.resolve("exe").toRealPath())
                    .isEqualTo(Ktrail.dist().resolve("runtime/bin/java").toRealPath());
            assertThat(Files.readString(process.resolve("cmdline")))
                    .doesNotContain("kafka", "opentelemetry", "databind");
            Path zstd = Ktrail.dist().resolve("lib/native/libzstd-jni.so").toRealPath();
            Await.until(
                    "zstd to be loaded from lib/",
                    () -> Files.readString(process.resolve("maps")).contains(zstd.toString()));
            recorder.stop().ok();
        }
    }

    @Test
    void pathsNeedNotBeAsciiInTheCLocaleAndACommandKeepsItsLocale() {
        String script = """
                name=$(printf 'r\\303\\251c')
                "$1" record -o "$name" --quiet -- sh -c 'echo "${LC_ALL-unset}"'
                test -d "$name"
                LC_ALL=POSIX "$1" record -o "$name" --append --quiet -- sh -c 'echo "$LC_ALL"'
                rm -r "$name"
                """;
        Result result = Command.shell(script, Ktrail.executable())
                .in(folder)
                .env("LANG", "C")
                .unset("LC_ALL")
                .run();
        assertThat(result.ok().lines()).containsExactly("unset", "POSIX");
    }

    @Test
    void recordsAndDecodesOnJdk22WithoutAWarning() {
        Path recording = folder.resolve("rec");
        Result recorded = Ktrail.onJdk22(
                        "record", "-o", recording, "-e", Knock.probe(Knock.program()), "--", Knock.program(), 100)
                .run()
                .ok();
        assertThat(recorded.stderr()).doesNotContain("WARNING", "SLF4J", "OpenJDK");
        Result decoded =
                Ktrail.onJdk22("decode", recording, "--format", "json").run().ok();
        assertThat(decoded.stderr()).isEmpty();
        assertThat(Knock.numbers(decoded.stdout())).isEqualTo(Knock.upTo(100));
    }

    @Test
    void aJavaThatIsTooOldOrMissingIsNamedAndNotStarted() throws IOException {
        Command.shell(
                        "mkdir -p jdk/bin; printf '#!/bin/sh\\necho started' > jdk/bin/java; chmod +x jdk/bin/java; ln -s jdk/bin/java java")
                .in(folder)
                .run()
                .ok();
        Command version = Ktrail.command("--version").env("KTRAIL_JAVA", folder.resolve("java"));
        for (String old : new String[] {"1.8.0_452", "9", "17.0.15", "21"}) {
            Files.writeString(folder.resolve("jdk/release"), "IMPLEMENTOR=\"x\"\nJAVA_VERSION=\"" + old + "\"\n");
            assertThat(version.run().expect(2).stderr()).contains("is Java " + old + ", and ktrail needs 22 or later");
        }
        Files.writeString(folder.resolve("jdk/release"), "JAVA_VERSION=\"22\"\nJAVA_VERSION_DATE=\"2024-03-19\"\n");
        assertThat(version.run().ok().lines()).containsExactly("started");
        assertThat(version.env("KTRAIL_JAVA", folder).run().expect(2).stderr()).contains("is not an executable");
    }

    private Path copyAndLink() {
        Command.shell("cp -RLp \"$1\" 'my dist'; ln -s 'my dist/bin/ktrail' link", Ktrail.dist())
                .in(folder)
                .run()
                .ok();
        return folder.resolve("link");
    }
}
