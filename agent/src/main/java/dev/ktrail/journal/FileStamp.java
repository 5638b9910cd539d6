package dev.ktrail.journal;

import java.io.IOException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.jspecify.annotations.Nullable;

/**
 * What the recorder left at a path. One lstat tells whether someone else has been there.
 *
 * @param inode null for a file that is not held open, which FAT and FUSE may renumber
 */
record FileStamp(Path path, @Nullable Object inode, long length) {

    static FileStamp of(Path path) throws IOException {
        BasicFileAttributes found = Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        return new FileStamp(path, found.fileKey(), found.size());
    }

    FileStamp withLength(long value) {
        return new FileStamp(path, inode, value);
    }

    void check() throws IOException {
        FileStamp found = of(path);
        if (inode != null && !inode.equals(found.inode)) {
            throw changed(path, "replaced");
        }
        if (found.length != length) {
            throw changed(path, found.length < length ? "truncated" : "extended");
        }
    }

    static IOException changed(Path path, String how) {
        return new FileSystemException(path.toString(), null, "another program " + how + " " + path);
    }
}
