package dev.ktrail.journal.segment;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.journal.frame.Frame;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The top level of a recording, and the few file helpers that its reader and writer share. */
public final class Layout {
    /** Disk use is counted in these. Stored files have no holes once closed, so their lengths tell their blocks. */
    public static final int BLOCK_BYTES = 4096;

    private static final String MARKER_PREFIX = "ktrail-format-";

    private Layout() {}

    /** An empty file. The version is in its name, where no damage to contents can reach, and recorders lock it. */
    public static Path marker(Path root) {
        return root.resolve(MARKER_PREFIX + Frame.VERSION);
    }

    /** The highest version that a marker among {@code names} claims; 0 if there is none. */
    public static int version(List<String> names) {
        int version = 0;
        for (String name : names) {
            if (name.startsWith(MARKER_PREFIX) && name.length() > MARKER_PREFIX.length()) {
                try {
                    version = Math.max(version, Integer.parseInt(name, MARKER_PREFIX.length(), name.length(), 10));
                } catch (NumberFormatException notOurs) {
                    // Someone else's file.
                }
            }
        }
        return version;
    }

    public static Path blobs(Path root) {
        return root.resolve("blobs");
    }

    public static long blocks(long bytes) {
        return Math.ceilDiv(bytes, BLOCK_BYTES) * BLOCK_BYTES;
    }

    /** A directory's entries; none if it is not there. */
    public static List<String> names(Path directory) throws IOException {
        List<String> names = new ArrayList<>();
        if (Files.exists(directory) && !Files.isDirectory(directory)) {
            return names;
        }
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory)) {
            for (Path entry : entries) {
                names.add(entry.getFileName().toString());
            }
        } catch (NoSuchFileException | NotDirectoryException e) {
            return List.of();
        } catch (DirectoryIteratorException e) {
            throw e.getCause();
        }
        return names;
    }

    /** A file's length; 0 if it is not there. */
    public static long size(Path file) {
        return file.toFile().length();
    }

    public static KtrailException unreadable(Path path, IOException cause) {
        String remedy = cause instanceof AccessDeniedException
                ? "a recording is open only to its owner and the store's group, so run as one of them"
                : "check the path and its file system";
        return new KtrailException("cannot read " + path + ": " + FileErrors.reason(cause) + "; " + remedy, cause);
    }
}
