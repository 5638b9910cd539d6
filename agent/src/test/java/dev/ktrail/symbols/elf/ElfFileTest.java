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
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ElfFileTest {
    @TempDir
    Path directory;

    static Stream<Path> binaries() {
        Path libc = Path.of(Command.of("gcc", "-print-file-name=libc.so.6")
                .run()
                .ok()
                .stdout()
                .strip());
        return Stream.of(
                Binaries.app("-fuse-ld=bfd"),
                Binaries.app("-fuse-ld=gold"),
                Binaries.app("-fuse-ld=lld"),
                Binaries.library(),
                libc);
    }

    @ParameterizedTest
    @MethodSource("binaries")
    void agreesWithReadelf(Path binary) throws IOException {
        List<String> expected = Command.shell("""
                readelf -W --syms --sym-base=10 "$1" | awk '$4 == "FUNC" && $7 != "UND" {
                    old = $8 ~ /@/ && $8 !~ /@@/; sub(/@.*/, "", $8); print $8, $2, $3, (old ? "true" : "false") }'
                """, binary).run().ok().lines();
        assertThat(expected).isNotEmpty();
        assertThat(functions(binary)).isEqualTo(expected);
        try (ElfFile elf = ElfFile.open(binary)) {
            assertThat(Command.of("readelf", "-n", binary).run().stdout())
                    .contains("Build ID: " + elf.buildId().orElseThrow() + "\n");
            assertThat(elf.isGo()).isFalse();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"gnu", "sysv"})
    void findsExportsAndBuildIdWithNoSectionHeaders(String hashStyle) throws IOException {
        Path stripped = Binaries.library("-s", "-Wl,--hash-style=" + hashStyle);
        Path bare = Files.write(directory.resolve("bare"), withoutSections(stripped));
        assertThat(functions(bare)).hasSize(3).isEqualTo(functions(stripped));
        try (ElfFile elf = ElfFile.open(bare)) {
            assertThat(elf.buildId()).isPresent();
        }
    }

    @Test
    void readsUsdtNotesAsReadelfDoes() throws IOException {
        String expected = Command.of("readelf", "-n", Binaries.usdt())
                .run()
                .ok()
                .stdout()
                .replaceAll("Base: \\w+, ", "")
                .replaceAll("\\s+", " ");
        try (ElfFile elf = ElfFile.open(Binaries.usdt())) {
            assertThat(elf.usdtNotes())
                    .hasSize(4)
                    .allSatisfy(note -> assertThat(expected)
                            .contains("Provider: %s Name: %s Location: 0x%016x, Semaphore: 0x%016x Arguments: %s "
                                    .formatted(
                                            note.provider(),
                                            note.name(),
                                            note.address(),
                                            note.semaphore(),
                                            note.arguments())));
        }
    }

    @Test
    void knowsGoWithEveryOptionalMarkStripped() throws IOException {
        try (ElfFile elf = ElfFile.open(Binaries.go("-s -w -buildid="))) {
            assertThat(elf.isGo()).isTrue();
        }
    }

    @Test
    void survivesMutations() throws Exception {
        Path linked = directory.resolve("linked");
        Command.of(
                        "objcopy",
                        "--add-gnu-debuglink=" + Binaries.library(),
                        Binaries.usdt("-Wl,-z,noseparate-code,-rpath,/opt"),
                        linked)
                .run()
                .ok();
        for (byte[] good :
                List.of(Files.readAllBytes(linked), withoutSections(Binaries.library("-s", "-Wl,--hash-style=gnu")))) {
            Mutations.survive(
                    good,
                    2000,
                    MalformedException.class,
                    bytes -> readEverything(Files.write(directory.resolve("mutant"), bytes)));
        }
    }

    private static void readEverything(Path file) throws IOException {
        try (ElfFile elf = ElfFile.open(file)) {
            List<Object> results = new ArrayList<>(List.of(
                    elf.buildId(),
                    elf.debugLink(),
                    elf.isGo(),
                    elf.usdtNotes(),
                    elf.needed(),
                    elf.runPath(),
                    elf.rpath()));
            elf.forEachSymbol(symbol -> results.add(elf.codeOffset(symbol.address())));
            elf.requireLoadable();
            results.add(elf.codeAddress(0x700));
        }
    }

    /** As sstrip leaves a file: e_shoff, e_shnum and e_shstrndx are zero. */
    private static byte[] withoutSections(Path binary) throws IOException {
        byte[] bytes = Files.readAllBytes(binary);
        Arrays.fill(bytes, 40, 48, (byte) 0);
        Arrays.fill(bytes, 60, 64, (byte) 0);
        return bytes;
    }

    private static List<String> functions(Path binary) throws IOException {
        List<String> found = new ArrayList<>();
        try (ElfFile elf = ElfFile.open(binary)) {
            elf.forEachSymbol(symbol -> {
                if (symbol.kind() == ElfSymbol.Kind.FUNCTION) {
                    found.add("%s %016x %d %s"
                            .formatted(symbol.name(), symbol.address(), symbol.size(), symbol.oldVersion()));
                }
            });
        }
        return found;
    }
}
