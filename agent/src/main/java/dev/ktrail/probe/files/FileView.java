package dev.ktrail.probe.files;

import dev.ktrail.format.KtrailException;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The file system as some process sees it.
 *
 * @param root how we reach that process's {@code /}
 * @param workingDirectory in that process's terms
 */
public record FileView(Path root, Path workingDirectory) {
    private static final Path SLASH = Path.of("/");
    private static final int MAX_LINKS = 40;

    static FileView own() {
        return new FileView(SLASH, Path.of("").toAbsolutePath());
    }

    /** Our own view if the process shares it, so that a relative path means what the user's shell took it for. */
    static FileView of(int pid) {
        if (pid == 0) {
            return own();
        }
        Path process = Path.of("/proc/" + pid);
        try {
            if (Files.isSameFile(process.resolve("ns/mnt"), Path.of("/proc/self/ns/mnt"))
                    && Files.isSameFile(process.resolve("root"), SLASH)) {
                return own();
            }
            FileView view = new FileView(process.resolve("root"), SLASH);
            return new FileView(view.root(), view.fromProc(Files.readSymbolicLink(process.resolve("cwd"))));
        } catch (NoSuchFileException e) {
            throw new KtrailException("there is no process " + pid + " with files of its own (ESRCH); check --pid", e);
        } catch (IOException e) {
            throw new KtrailException("the files of process " + pid + " are closed to us (EACCES); run as root", e);
        }
    }

    public boolean isOwn() {
        return root.equals(SLASH);
    }

    /** Turns a path that /proc shows into the process's own terms: after a chroot, /proc includes the new root. */
    Path fromProc(Path shown) throws IOException {
        Path prefix = Files.isSymbolicLink(root) ? Files.readSymbolicLink(root) : SLASH;
        return shown.startsWith(prefix) ? SLASH.resolve(prefix.relativize(shown)) : shown;
    }

    Path absolute(String path) {
        return workingDirectory.resolve(path);
    }

    /** A path by which we can open the file. */
    public Path open(Path path) throws IOException {
        return isOwn() ? path : root.resolve(SLASH.relativize(real(path)));
    }

    boolean isFile(Path path) {
        try {
            return Files.isRegularFile(open(path));
        } catch (IOException absent) {
            return false;
        }
    }

    /** Follows links step by step. The kernel would resolve an absolute one against our root, not the process's. */
    Path real(Path path) throws IOException {
        if (isOwn()) {
            return path.toRealPath();
        }
        Deque<Path> pending = new ArrayDeque<>();
        path.forEach(pending::add);
        Path done = SLASH;
        for (int links = 0; !pending.isEmpty(); ) {
            Path next = done.resolve(pending.remove()).normalize();
            Path ours = root.resolve(SLASH.relativize(next));
            if (next.equals(SLASH) || !Files.isSymbolicLink(ours)) {
                done = next;
                continue;
            }
            if (++links > MAX_LINKS) {
                throw new FileSystemLoopException(path.toString());
            }
            Path target = Files.readSymbolicLink(ours);
            for (int index = target.getNameCount() - 1; index >= 0; index--) {
                pending.addFirst(target.getName(index));
            }
            done = target.isAbsolute() ? SLASH : done;
        }
        return done;
    }
}
