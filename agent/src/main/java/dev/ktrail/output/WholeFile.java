package dev.ktrail.output;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.WrittenPath;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.regex.Pattern;

/**
 * Writes a file that appears whole or not at all: under a temporary name, renamed when complete, and removed on a
 * failure or a signal. What was there before stays until then. Like a recording, it is open to its owner alone, who
 * under sudo is the invoking user.
 */
public final class WholeFile {
    /** Names of open descriptors, which a rename would not reach. */
    private static final Pattern DESCRIPTOR = Pattern.compile("/dev/std(?:out|err)|/dev/fd/\\d+|/proc/\\w+/fd/\\d+");

    /** Writes the content. An {@link UncheckedIOException} counts as a failure to write, too. */
    @FunctionalInterface
    public interface Content<D, T> {
        T writeTo(D destination) throws IOException;
    }

    /** A directory in the making. */
    @FunctionalInterface
    public interface Members {
        /** A new file at this relative path, which is closed with the directory. */
        FileChannel create(Path member) throws IOException;
    }

    private final Path target;
    private final List<Path> created = new ArrayList<>();
    private final List<FileChannel> open = new ArrayList<>();
    /** Set by whichever comes first, the writing thread or the JVM's shutdown. */
    private boolean settled;

    private WholeFile(Path target) {
        this.target = WrittenPath.checked(target).toAbsolutePath();
    }

    /** A device, a FIFO or a descriptor is written in place. Returns what {@code content} does. */
    public static <T> T write(Path target, Content<FileChannel, T> content) {
        if (Files.isDirectory(target)) {
            throw new KtrailException("cannot write " + target + ": it is a directory; give the name of a file");
        }
        WholeFile file = new WholeFile(target);
        if (!inPlace(target)) {
            return file.complete(temporary -> content.writeTo(file.createFile(temporary)));
        }
        try (FileChannel channel = FileChannel.open(target, StandardOpenOption.WRITE, StandardOpenOption.APPEND)) {
            return content.writeTo(channel);
        } catch (IOException | UncheckedIOException e) {
            throw file.failure(e);
        }
    }

    /** The same for a directory, which never replaces anything. */
    public static <T> T writeDirectory(Path target, Content<Members, T> content) {
        if (Files.exists(target, LinkOption.NOFOLLOW_LINKS)) {
            throw new KtrailException(
                    "cannot write the directory " + target + ": it exists; remove it or choose another name");
        }
        WholeFile directory = new WholeFile(target);
        return directory.complete(temporary -> {
            directory.createDirectory(temporary);
            return content.writeTo(member -> {
                directory.createDirectory(temporary.resolve(member).resolveSibling(""));
                return directory.createFile(temporary.resolve(member));
            });
        });
    }

    /** Whether {@link #write} would get a channel that cannot seek. */
    public static boolean inPlace(Path target) {
        return DESCRIPTOR.matcher(target.toString()).matches()
                || (Files.exists(target) && !Files.isRegularFile(target) && !Files.isDirectory(target));
    }

    private <T> T complete(Content<Path, T> content) {
        Thread onSignal = new Thread(this::discard);
        Runtime.getRuntime().addShutdownHook(onSignal);
        try {
            Path temporary =
                    target.resolveSibling(".ktrail-" + Long.toHexString(new SplittableRandom().nextLong()) + ".tmp");
            T result = content.writeTo(temporary);
            for (FileChannel channel : open) {
                channel.force(false);
            }
            commit(temporary);
            return result;
        } catch (IOException | UncheckedIOException e) {
            throw failure(e);
        } finally {
            discard();
            release(onSignal);
        }
    }

    private synchronized FileChannel createFile(Path path) throws IOException {
        requireUnsettled();
        FileChannel channel = FileChannel.open(
                path,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        created.add(path);
        open.add(channel);
        return channel;
    }

    private synchronized void createDirectory(Path path) throws IOException {
        requireUnsettled();
        if (!created.contains(path)) {
            created.add(Files.createDirectory(
                    path, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"))));
        }
    }

    private synchronized void commit(Path temporary) throws IOException {
        requireUnsettled();
        // Innermost first, so that the new owner cannot reach a name that is still to be changed.
        created.reversed().forEach(WholeFile::handOver);
        Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
        settled = true;
    }

    private void requireUnsettled() throws IOException {
        if (settled) {
            throw new IOException("ktrail was told to stop");
        }
    }

    private static void handOver(Path path) {
        String user = System.getenv("SUDO_UID");
        try {
            if (user != null && user.matches("\\d{1,9}")) {
                Files.setAttribute(path, "unix:uid", Integer.parseInt(user), LinkOption.NOFOLLOW_LINKS);
            }
        } catch (IOException e) {
            // Only root may give a file away, and not on every file system. It then stays its writer's.
        }
    }

    private synchronized void discard() {
        if (!settled) {
            settled = true;
            created.reversed().forEach(path -> path.toFile().delete());
        }
    }

    private void release(Thread onSignal) {
        try {
            for (FileChannel channel : open) {
                channel.close();
            }
            Runtime.getRuntime().removeShutdownHook(onSignal);
        } catch (IOException | IllegalStateException e) {
            // The content is on disk or removed, and a JVM that is shutting down keeps its hooks.
        }
    }

    private KtrailException failure(Exception cause) {
        return new KtrailException(
                "cannot write " + target + ": " + FileErrors.reason(cause)
                        + "; choose a directory that exists, is writable and has room",
                cause);
    }
}
