package dev.ktrail.probe.files;

import dev.ktrail.format.KtrailException;
import dev.ktrail.linux.Proc;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfFile;
import java.io.IOException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the files that the FILE part of a user probe stands for. */
public final class BinaryLocator {
    /**
     * A binary by the name that the traced process knows it by.
     *
     * @param deleted a way to the file that had that name when the process mapped it, if another has it now
     */
    public record Located(
            FileView view, Path path, @Nullable Path deleted) {

        /** How we, and so the kernel, reach it. */
        public Path file() throws IOException {
            return deleted != null ? deleted : view.open(path);
        }
    }

    private final ResolveOptions options;
    private final FileView view;
    private final List<MappedFile> mapped;

    public BinaryLocator(ResolveOptions options) {
        this.options = options;
        this.view = FileView.of(options.pid());
        this.mapped = options.pid() == 0 ? List.of() : MappedFile.of(options.pid());
    }

    /** Whether the name is a glob over the files of the process, and not a file's own odd name. */
    public boolean isPattern(String name) {
        return !Glob.of(name).isLiteral() && (name.equals("*") || options.pid() != 0) && !isFile(name);
    }

    /** Whether a file has this very path. */
    public boolean isFile(String path) {
        try {
            return view.isFile(view.absolute(path));
        } catch (InvalidPathException unspellable) {
            return false;
        }
    }

    public List<Located> locate(String name) {
        if (isPattern(name)) {
            return byPattern(name);
        }
        try {
            List<Located> found = name.contains("/") ? byPath(view.absolute(name)) : byName(name);
            if (found.isEmpty()) {
                throw new KtrailException("no library or program named " + name + " was found (ENOENT) in the loader's"
                        + " search path or in PATH; give its path, as in ./" + name);
            }
            return found;
        } catch (InvalidPathException e) {
            throw new KtrailException("the path cannot be spelt in this locale; set LC_ALL=C.UTF-8", e);
        }
    }

    /** The other files that a short name fits, though {@link #locate} did not take them. */
    public List<Path> passedOver(String name, List<Located> taken) {
        if (name.contains("/") || isPattern(name) || !mappedAs(name).isEmpty()) {
            return List.of();
        }
        Set<Path> seen = new HashSet<>();
        taken.forEach(located -> seen.add(realOrSame(located.path())));
        LibrarySearch search = librarySearch();
        return Stream.of(
                        inPath(name).stream(),
                        program().filter(program -> program.endsWith(name)).stream(),
                        search.every(libraryName(name)).stream(),
                        Stream.of(view.absolute(name)))
                .flatMap(paths -> paths)
                .filter(path -> search.isLibrary(path) && seen.add(realOrSame(path)))
                .map(Path::normalize)
                .toList();
    }

    /** Whether there is a traced process whose mappings can be read, and none of these files is among them. */
    public boolean noneIsMapped(List<Located> files) {
        return !mapped.isEmpty()
                && files.stream()
                        .allMatch(file -> file.deleted() == null
                                && inProcess(realOrSame(file.path())::equals).isEmpty());
    }

    /** A process also maps code that no ELF file holds, as a JIT compiler's. */
    private List<Located> byPattern(String pattern) {
        if (options.pid() == 0) {
            throw new KtrailException("a glob stands for the files that one process has mapped; add --pid, or name a"
                    + " program or library");
        }
        Glob glob = Glob.of(pattern);
        List<Located> found =
                inProcess(path -> glob.matches(Objects.toString(pattern.contains("/") ? path : path.getFileName())))
                        .stream()
                        .filter(BinaryLocator::mayBeElf)
                        .toList();
        if (found.isEmpty()) {
            throw new KtrailException("process " + options.pid() + " has mapped no file that matches " + pattern
                    + " (ENOENT); see /proc/" + options.pid() + "/maps");
        }
        return found;
    }

    private static boolean mayBeElf(Located located) {
        try {
            ElfFile.open(located.file()).close();
            return true;
        } catch (MalformedException other) {
            return false;
        } catch (IOException unreadable) {
            // Whoever opens it says why.
            return true;
        }
    }

    /** A process that outlived an upgrade runs a deleted file, while the programs that it starts run the new one. */
    private List<Located> byPath(Path path) {
        Path real = realOrSame(path);
        List<Located> found = new ArrayList<>(inProcess(candidate -> candidate.equals(real)).stream()
                .filter(located -> located.deleted() != null)
                .toList());
        if (found.isEmpty() || view.isFile(path)) {
            found.add(new Located(view, path, null));
        }
        return found;
    }

    private static String libraryName(String name) {
        return name.startsWith("lib") || name.contains(".so") ? name : "lib" + name;
    }

    private List<Located> mappedAs(String name) {
        Predicate<String> libraryFile =
                LibrarySearch.fileNames(libraryName(name)).or(LibrarySearch.fileNames(name));
        return inProcess(path -> {
            String file = Objects.toString(path.getFileName());
            return file.equals(name) || libraryFile.test(file);
        });
    }

    private LibrarySearch librarySearch() {
        return new LibrarySearch(view, program().orElse(null), variable("LD_LIBRARY_PATH"));
    }

    private List<Located> byName(String name) {
        String library = libraryName(name);
        List<Located> found = new ArrayList<>(mappedAs(name));
        if (found.stream().anyMatch(located -> located.deleted() == null)) {
            return found;
        }
        List<Path> paths =
                library.equals(name) ? List.of() : inPath(name).stream().toList();
        if (paths.isEmpty()) {
            paths = librarySearch().find(library);
        }
        if (paths.isEmpty()) {
            paths = inPath(name).or(() -> Optional.of(view.absolute(name)).filter(view::isFile)).stream()
                    .toList();
        }
        paths.forEach(path -> found.add(new Located(view, path, null)));
        return found;
    }

    private List<Located> inProcess(Predicate<Path> wanted) {
        List<Located> found = new ArrayList<>();
        // A file may have several mappings of code.
        Set<Map.Entry<String, Boolean>> seen = new HashSet<>();
        for (MappedFile file : mapped) {
            try {
                Path path = view.fromProc(Path.of(file.path()));
                if (wanted.test(path) && seen.add(Map.entry(file.path(), file.deleted()))) {
                    found.add(new Located(view, path, file.deleted() ? file.link() : null));
                }
            } catch (IOException | InvalidPathException unreachable) {
                // The process has ended, or this name is not one that a probe could spell.
            }
        }
        return found;
    }

    private Path realOrSame(Path path) {
        try {
            return view.real(path);
        } catch (IOException absent) {
            return path.normalize();
        }
    }

    private Optional<Path> program() {
        String command = options.command();
        if (command != null) {
            return command.contains("/") ? Optional.of(view.absolute(command)) : inPath(command);
        }
        String exe = options.pid() == 0 ? null : Proc.link("/proc/" + options.pid() + "/exe");
        try {
            return exe == null ? Optional.empty() : Optional.of(view.fromProc(Path.of(exe)));
        } catch (IOException gone) {
            return Optional.empty();
        }
    }

    private Optional<Path> inPath(String name) {
        String path = variable("PATH");
        return Arrays.stream((path.isEmpty() ? "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin" : path).split(":", -1))
                .map(directory -> view.absolute(directory).resolve(name))
                .filter(view::isFile)
                .findFirst();
    }

    /** From the traced process's environment, or from ours, which a command inherits. It is used and forgotten. */
    private String variable(String name) {
        if (options.pid() == 0) {
            return Objects.requireNonNullElse(System.getenv(name), "");
        }
        String environment = Objects.requireNonNullElse(Proc.read("/proc/" + options.pid() + "/environ"), "");
        return Arrays.stream(environment.split("\0", -1))
                .filter(entry -> entry.startsWith(name + "="))
                .map(entry -> entry.substring(name.length() + 1))
                .findFirst()
                .orElse("");
    }
}
