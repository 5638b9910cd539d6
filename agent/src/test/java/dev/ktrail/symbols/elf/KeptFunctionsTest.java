package dev.ktrail.symbols.elf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.symbols.Binaries;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.Mutations;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The symbols that stripped files still carry. */
@Tag("slow")
class KeptFunctionsTest {
    @TempDir
    Path directory;

    private static List<String> kept(Path binary) throws IOException {
        List<String> found = new ArrayList<>();
        try (ElfFile elf = ElfFile.open(binary)) {
            elf.forEachKeptFunction(symbol -> found.add(Long.toHexString(symbol.address()) + " " + symbol.name()));
        }
        return found;
    }

    private void assertAgreesWithGoToolNm(Path full) throws IOException {
        Path stripped = directory.resolve("stripped");
        Command.of("strip", "-o", stripped, full).run().ok();
        // Older tables shorten type arguments.
        List<String> expected = Command.shell(
                        "go tool nm \"$1\" | awk '$2 ~ /[Tt]/ && $3 ~ /^(main\\.[^[]*|runtime\\.mallocgc)$/ { print $1, $3 }'",
                        full)
                .run()
                .ok()
                .lines();
        assertThat(expected).hasSizeGreaterThan(8).anyMatch(line -> line.endsWith("main.sum.abi0"));
        assertThat(kept(stripped)).containsAll(expected);
    }

    @Test
    void readsGosTable() throws IOException {
        assertAgreesWithGoToolNm(Binaries.growth(false));
    }

    @Tag("extended")
    @ParameterizedTest
    @CsvSource({
        "false, pie, -linkmode=internal",
        "true,  exe, -linkmode=external",
        "true,  pie, -linkmode=external",
        "true,  pie, -linkmode=external -extldflags=-fuse-ld=lld"
    })
    void readsGosTableWhateverLinkedIt(boolean cgo, String mode, String linking) throws IOException {
        assertAgreesWithGoToolNm(Binaries.growth(cgo, "-buildmode=" + mode, "-ldflags=" + linking));
    }

    @Test
    void readsMiniDebugInfoOfTheSameBuildOnly() throws IOException {
        Path app = Binaries.app();
        assertThat(kept(Binaries.withMiniDebugInfo(app, app)))
                .contains(Long.toHexString(Binaries.objdump(app, "hot").address()) + " hot");
        assertThat(kept(Binaries.withMiniDebugInfo(app, Binaries.app("-DPADDING"))))
                .isEmpty();
    }

    @Test
    void survivesMutations() throws Exception {
        for (Path good : List.of(Binaries.go("-s -w"), Binaries.withMiniDebugInfo(Binaries.app(), Binaries.app()))) {
            Mutations.survive(
                    Files.readAllBytes(good),
                    200,
                    MalformedException.class,
                    bytes -> kept(Files.write(directory.resolve("mutant"), bytes)));
        }
    }
}
