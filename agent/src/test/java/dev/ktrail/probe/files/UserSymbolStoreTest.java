package dev.ktrail.probe.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.UserSymbolTable;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.FunctionIndex;
import dev.ktrail.testing.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UserSymbolStoreTest {
    /** Above the kernel's largest pid, so the process is always gone. */
    private static final int GONE = 1 << 23;

    private final List<Feature> features = new ArrayList<>();
    private UserSymbolStore store = new UserSymbolStore(features::add);
    private final List<UserSymbolTable> tables = new ArrayList<>();

    @TempDir
    Path directory;

    private void map(Path file, @Nullable String buildId, long inode) {
        store.store(new Mmap(GONE, GONE, 0x1000, 0x1000, 0, file.toString(), buildId, inode), tables::add);
    }

    private static String buildId(Path binary) {
        return Command.shell("readelf -n \"$1\" | sed -n 's/.*Build ID: //p'", binary)
                .run()
                .ok()
                .stdout()
                .strip();
    }

    private void assertNamesHot(Path binary) throws IOException {
        FunctionIndex index = FunctionIndex.read(tables.getLast().symbols().open());
        assertThat(index.at(Binaries.objdump(binary, "hot").fileOffset() + 1))
                .extracting("name")
                .isEqualTo("hot");
    }

    @ParameterizedTest
    @CsvSource({"1, 1000000", "1000, 1"})
    void saysOnceThatItIsFull(int maxFiles, long maxBytes) {
        store = new UserSymbolStore(features::add, maxFiles, maxBytes);
        map(directory.resolve("absent"), null, 0);
        assertThat(features).isEmpty();

        map(Binaries.app(), null, 0);
        map(Binaries.app("-DPADDING"), null, 0);

        assertThat(tables).hasSize(1);
        assertThat(features)
                .singleElement()
                .extracting(Feature::name, Feature::available)
                .containsExactly("user_symbols", false);
    }

    @Test
    void storesABuildOnceAndNeverAnotherBuildInItsName() throws IOException {
        String id = buildId(Binaries.app());
        map(Binaries.app("-DPADDING"), id, 0);
        assertThat(tables).isEmpty();
        map(Binaries.app(), id, 0);
        map(Binaries.copy(Binaries.app(), directory.resolve("copy")), id, 0);
        assertThat(tables).hasSize(1);
        assertNamesHot(Binaries.app());
    }

    @Test
    void withNoBuildIdGoesByInodeAndNoticesARebuildInPlace() throws IOException {
        Path file = Binaries.copy(Binaries.app(), directory.resolve("app"));
        long inode = (Long) Files.getAttribute(file, "unix:ino");
        map(file, null, inode + 1);
        map(file, null, inode);
        map(file, null, inode);
        assertThat(tables).hasSize(1);
        Files.write(file, Files.readAllBytes(Binaries.app("-DPADDING")));
        map(file, null, inode);
        assertThat(tables).hasSize(2);
        assertNamesHot(file);
    }

    @Test
    void findsADebugFileByBuildIdUnderTheProcesssRoot() throws IOException {
        String id = buildId(Binaries.app());
        Binaries.copy(
                Binaries.app(),
                directory.resolve("usr/lib/debug/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug"));
        Command.of("strip", "-o", directory.resolve("app"), Binaries.app())
                .run()
                .ok();
        List<String> names = new ArrayList<>();
        try (ElfFile stripped = ElfFile.open(directory.resolve("app"))) {
            DebugFiles.forEachSymbol(
                    stripped,
                    new FileView(directory, Path.of("/")),
                    Path.of("/app"),
                    symbol -> names.add(symbol.name()));
        }
        assertThat(names).contains("hot");
    }
}
