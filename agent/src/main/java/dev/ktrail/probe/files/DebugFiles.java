package dev.ktrail.probe.files;

import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Looks for a stripped binary's symbols where gdb does: by build id, by debug link, then in the file itself. */
public final class DebugFiles {
    private static final String GLOBAL = "/usr/lib/debug";

    private DebugFiles() {}

    /** Visits the binary's symbols and its debug file's, and tells whether a full table was among them. */
    public static boolean forEachSymbol(ElfFile binary, FileView view, Path path, Consumer<ElfSymbol> action)
            throws IOException {
        binary.forEachSymbol(action);
        if (binary.hasSymbolTable()) {
            return true;
        }
        // A container's debug files are often installed on the host alone.
        for (FileView place : new LinkedHashSet<>(List.of(view, FileView.own()))) {
            for (String candidate : candidates(binary, view, path)) {
                try (ElfFile debug = ElfFile.open(place.open(Path.of(candidate)))) {
                    if (debug.hasSymbolTable() && belongsTo(debug, binary)) {
                        debug.forEachSymbol(action);
                        return true;
                    }
                } catch (IOException | MalformedException | InvalidPathException unusable) {
                    // Most candidates do not exist.
                }
            }
        }
        try {
            return binary.forEachKeptFunction(action);
        } catch (MalformedException damaged) {
            // The program runs well without .gnu_debugdata, and its exported names still hold.
            return false;
        }
    }

    private static List<String> candidates(ElfFile binary, FileView view, Path path) throws IOException {
        List<String> candidates = new ArrayList<>();
        binary.buildId()
                .ifPresent(id ->
                        candidates.add(GLOBAL + "/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug"));
        Optional<ElfFile.DebugLink> link = binary.debugLink();
        if (link.isPresent()) {
            Path directory = (view.isFile(path) ? view.real(path) : path).getParent();
            for (String prefix : List.of(directory + "/", directory + "/.debug/", GLOBAL + directory + "/")) {
                candidates.add(prefix + link.get().name());
            }
        }
        return candidates;
    }

    /** Another build's addresses would put breakpoints in the middle of instructions. */
    private static boolean belongsTo(ElfFile debug, ElfFile binary) throws IOException {
        Optional<String> buildId = binary.buildId();
        if (buildId.isPresent()) {
            return buildId.equals(debug.buildId());
        }
        Optional<ElfFile.DebugLink> link = binary.debugLink();
        return link.isPresent() && link.get().crc32() == debug.crc32();
    }
}
