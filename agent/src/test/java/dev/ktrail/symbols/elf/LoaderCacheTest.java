package dev.ktrail.symbols.elf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.Mutations;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LoaderCacheTest {
    private static final Path CACHE = Path.of("/etc/ld.so.cache");

    @Test
    void agreesWithLdconfig() throws IOException {
        List<String> expected = Command.shell("/sbin/ldconfig -p | awk '/libc6,x86-64/ { print $1, $NF }'")
                .run()
                .ok()
                .lines();
        assertThat(LoaderCache.find(CACHE, _ -> true))
                .isNotEmpty()
                .extracting(entry -> entry.soname() + " " + entry.path())
                .isEqualTo(expected);
    }

    @Test
    void survivesMutations(@TempDir Path directory) throws Exception {
        Mutations.survive(
                Files.readAllBytes(CACHE),
                300,
                MalformedException.class,
                bytes -> LoaderCache.find(Files.write(directory.resolve("cache"), bytes), _ -> true));
    }
}
