package dev.ktrail.format;

import java.nio.file.Path;

/**
 * The JVM reads a byte that is not UTF-8 as U+FFFD, in arguments, the environment and the working directory alike. It
 * then writes that character's own bytes, and so names another file.
 */
public final class WrittenPath {
    private static final char REPLACEMENT = 0xfffd;

    private WrittenPath() {}

    /** Returns the path. Throws a {@link UsageException} if it may not be the one that the user meant. */
    public static Path checked(Path path) {
        String whole = path.toAbsolutePath().toString();
        if (whole.indexOf(REPLACEMENT) >= 0) {
            throw new UsageException("cannot write " + whole + ": the path is not valid UTF-8, so another would be"
                    + " written in its place; rename it, or give an absolute path through a symbolic link");
        }
        return path;
    }
}
