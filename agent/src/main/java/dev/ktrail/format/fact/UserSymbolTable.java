package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import org.jspecify.annotations.Nullable;

/**
 * The functions of a mapped file, so that user stacks decode without it.
 *
 * @param buildId null if the mapping was reported without one; {@code path} and {@code inode} then tell the file
 * @param symbols a line for each function, in any order: file offset in hex, size in hex, name. After a mangled
 *     name comes a line of {@code "= "} and the demangled one
 */
public record UserSymbolTable(@Nullable String buildId, String path, long inode, Blob symbols) implements ProbeFact {

    /** What a mapping and the table of its file have in common. */
    public static String keyOf(@Nullable String buildId, String path, long inode) {
        return buildId != null ? buildId : inode + ":" + path;
    }

    public String key() {
        return keyOf(buildId, path, inode);
    }

    @Override
    public String checkpointKey() {
        return "user_symbols:" + key();
    }
}
