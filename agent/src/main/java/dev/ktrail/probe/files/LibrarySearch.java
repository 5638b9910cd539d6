package dev.ktrail.probe.files;

import dev.ktrail.linux.Proc;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.LoaderCache;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds a library in the order of ld.so(8): DT_RPATH, LD_LIBRARY_PATH, DT_RUNPATH, the cache, the system's folders. */
final class LibrarySearch {
    private static final List<String> SYSTEM_DIRECTORIES = List.of(
            "/lib/x86_64-linux-gnu",
            "/usr/lib/x86_64-linux-gnu",
            "/lib64",
            "/usr/lib64",
            "/lib",
            "/usr/local/lib",
            "/usr/lib");
    private static final List<String> CPU_LEVELS = List.of("x86-64-v4", "x86-64-v3", "x86-64-v2");

    private final FileView view;
    private final List<String> directories = new ArrayList<>();
    private final List<String> needed = new ArrayList<>();

    /** {@code program} is the one that loads the library, if known; {@code libraryPath} its LD_LIBRARY_PATH. */
    LibrarySearch(FileView view, @Nullable Path program, String libraryPath) {
        this.view = view;
        if (!libraryPath.isEmpty()) {
            directories.addAll(List.of(libraryPath.split("[:;]", -1)));
        }
        if (program != null) {
            addDirectoriesOf(program);
        }
    }

    private void addDirectoriesOf(Path program) {
        try (ElfFile elf = ElfFile.open(view.open(program))) {
            needed.addAll(elf.needed());
            List<String> runPath = elf.runPath();
            directories.addAll(0, runPath.isEmpty() ? elf.rpath() : List.of());
            directories.addAll(runPath);
            String origin = Objects.toString(view.real(program).getParent());
            directories.replaceAll(
                    directory -> directory.replace("${ORIGIN}", origin).replace("$ORIGIN", origin));
        } catch (IOException | MalformedException notElf) {
            // A script, say: what it runs is unknown, so the general search order has to do.
        }
    }

    /** Accepts the file names that a short name stands for: {@code libc} is libc.so.6 or libc-2.31.so. */
    static Predicate<String> fileNames(String name) {
        String ending = name.contains(".so") ? "" : "(?:-[\\d.]+)?\\.so";
        return Pattern.compile(Pattern.quote(name) + ending + "(?:\\.\\w+)*+").asMatchPredicate();
    }

    /** The library, with any builds for newer CPUs beside it: the loader picks one, so a probe needs them all. */
    List<Path> find(String name) {
        Predicate<String> anyVersion = fileNames(name);
        Predicate<String> wanted = needed.stream()
                .filter(anyVersion)
                .findFirst()
                .<Predicate<String>>map(soname -> soname::equals)
                .orElse(anyVersion);
        return Stream.of(
                        directories.stream().map(directory -> inDirectory(directory, wanted)),
                        Stream.of(wanted).map(this::inCache),
                        SYSTEM_DIRECTORIES.stream().map(directory -> inDirectory(directory, wanted)))
                .flatMap(step -> step)
                .filter(found -> !found.isEmpty())
                .findFirst()
                .orElse(List.of());
    }

    /** Every library that the name fits, wherever the loader looks, and under each of its names. */
    List<Path> every(String name) {
        Predicate<String> wanted = fileNames(name);
        return Stream.concat(
                        Stream.concat(directories.stream(), SYSTEM_DIRECTORIES.stream())
                                .flatMap(directory -> librariesIn(directory, wanted)),
                        cached(wanted).stream()
                                .map(entry -> view.absolute(entry.path()))
                                .filter(this::isLibrary))
                .toList();
    }

    private List<Path> inDirectory(String name, Predicate<String> wanted) {
        // The shortest name is the link that an upgrade turns to the new file.
        return librariesIn(name, wanted)
                .limit(1)
                .flatMap(file -> Stream.concat(
                        Stream.of(file),
                        CPU_LEVELS.stream()
                                .map(level -> file.resolveSibling("glibc-hwcaps/" + level + "/" + file.getFileName()))
                                .filter(this::isLibrary)))
                .toList();
    }

    private Stream<Path> librariesIn(String name, Predicate<String> wanted) {
        try {
            Path directory = view.absolute(name);
            return Proc.names(view.open(directory)).stream()
                    .filter(wanted)
                    .map(directory::resolve)
                    .filter(this::isLibrary);
        } catch (IOException | InvalidPathException absent) {
            return Stream.of();
        }
    }

    private List<LoaderCache.Entry> cached(Predicate<String> wanted) {
        try {
            return LoaderCache.find(view.open(Path.of("/etc/ld.so.cache")), wanted);
        } catch (IOException | MalformedException unusable) {
            return List.of();
        }
    }

    private List<Path> inCache(Predicate<String> wanted) {
        List<LoaderCache.Entry> entries = cached(wanted);
        List<Path> found = new ArrayList<>();
        for (LoaderCache.Entry entry : entries) {
            if (entry.soname().equals(entries.getFirst().soname()) && isLibrary(view.absolute(entry.path()))) {
                found.add(view.absolute(entry.path()));
                if (!entry.cpuSpecific()) {
                    break;
                }
            }
        }
        return found;
    }

    /** The loader passes over 32-bit builds, and libc.so is a linker script. */
    boolean isLibrary(Path path) {
        try {
            ElfFile.open(view.open(path)).close();
            return true;
        } catch (IOException | MalformedException unusable) {
            return false;
        }
    }
}
