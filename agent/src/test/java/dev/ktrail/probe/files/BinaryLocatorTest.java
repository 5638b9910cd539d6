package dev.ktrail.probe.files;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.probe.files.BinaryLocator.Located;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BinaryLocatorTest {
    private final Path directory = Scratch.directory("probes");

    /** Where the loader itself finds a library for a program. */
    private static Path ldd(Path program, String soname, String libraryPath) {
        return Path.of(Command.shell("ldd \"$1\" | awk -v name=\"$2\" '$1 == name { print $3 }'", program, soname)
                .env("LD_LIBRARY_PATH", libraryPath)
                .run()
                .ok()
                .stdout()
                .strip());
    }

    @ParameterizedTest
    @ValueSource(strings = {"libc", "c", "libc.so", "libc.so.6"})
    void findsTheSystemsLibcByAnyShortName(String name) {
        assertThat(new BinaryLocator(ResolveOptions.DEFAULTS).locate(name))
                .extracting(Located::path)
                .contains(ldd(Binaries.app(), "libc.so.6", ""));
    }

    @Test
    void findsAProgramInPathAndSaysWhenNothingHasTheName() {
        BinaryLocator locator = new BinaryLocator(ResolveOptions.DEFAULTS);
        assertThat(locator.locate("bash").getFirst().path())
                .hasToString(Command.shell("command -v bash").run().stdout().strip());
        assertThatThrownBy(() -> locator.locate("libnothing")).hasMessageContaining("./libnothing");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-Wl,--enable-new-dtags", "-Wl,--disable-new-dtags"})
    void ordersRunPathAndLibraryPathAsTheLoaderDoes(String tags) {
        Path client = Binaries.copy(Binaries.client(tags), directory.resolve("client"));
        for (String file : List.of("lib/libshared.so.1", "lib/libshared.so.0", "other/libshared.so.1")) {
            Binaries.copy(Binaries.library(), directory.resolve(file));
        }
        for (String libraryPath : List.of("", "/nowhere:" + directory.resolve("other"))) {
            assertThat(new LibrarySearch(FileView.own(), client, libraryPath).find("libshared"))
                    .containsExactly(ldd(client, "libshared.so.1", libraryPath));
        }
    }

    @Test
    void passesOverLinkerScriptsAndIncludesBuildsForNewerCpus() throws IOException {
        Files.writeString(directory.resolve("libshared.so"), "INPUT(libshared.so.1)");
        Path plain = Binaries.copy(Binaries.library(), directory.resolve("libshared.so.1"));
        Path tuned = Binaries.copy(plain, directory.resolve("glibc-hwcaps/x86-64-v3/libshared.so.1"));
        Binaries.copy(plain, directory.resolve("libshared-extra.so.1"));
        assertThat(new LibrarySearch(FileView.own(), null, directory.toString()).find("libshared"))
                .containsExactly(plain, tuned);
    }

    @Test
    void prefersWhatAProcessHasMappedEvenIfItHasBeenReplaced() throws IOException {
        Path library = Binaries.copy(Binaries.library(), directory.resolve("preloaded/libshared.so.1"));
        try (Running process = Command.of("bash", "-c", "echo ready; kill -STOP $$")
                .env("LD_PRELOAD", library)
                .start()) {
            process.awaitStdout("ready");
            ResolveOptions options = new ResolveOptions((int) process.pid(), null, false, false);
            assertThat(new BinaryLocator(options).locate("libshared"))
                    .containsExactly(new Located(FileView.own(), library, null));
            Files.delete(library);
            Binaries.copy(Binaries.library(), library);
            assertThat(new BinaryLocator(options).locate(library.toString()))
                    .extracting(located -> located.deleted() != null)
                    .containsExactly(true, false);
        }
    }

    @Test
    void linksNeverLeadOutOfAnotherRoot() throws IOException {
        Path real = Binaries.copy(Binaries.library(), directory.resolve("usr/lib/real"));
        Files.createSymbolicLink(directory.resolve("lib"), Path.of("/usr/lib"));
        Files.createSymbolicLink(directory.resolve("usr/lib/up"), Path.of("../../../../lib/../lib/real"));
        Files.createSymbolicLink(directory.resolve("loop"), Path.of("/loop"));
        FileView view = new FileView(directory, Path.of("/lib"));
        assertThat(view.open(view.absolute("up"))).isEqualTo(real);
        assertThatThrownBy(() -> view.open(Path.of("/loop"))).isInstanceOf(FileSystemLoopException.class);
    }
}
