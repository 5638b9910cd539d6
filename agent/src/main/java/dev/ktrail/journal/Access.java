package dev.ktrail.journal;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.segment.Layout;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.GroupPrincipal;
import java.nio.file.attribute.PosixFileAttributeView;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.nio.file.attribute.UserPrincipal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Who may read a recording, which holds kernel addresses. Each file is created private and then given its owner, so a
 * killed recorder leaves nothing to hand over. No link is followed: the owner may have planted it.
 */
record Access(@Nullable UserPrincipal owner, @Nullable GroupPrincipal group) {
    private static final int MODE_BITS = 07777;
    /** The root, a stream, a segment. */
    private static final int DIRECTORY_LEVELS = 3;

    /** Looks up the names in the settings. */
    static Access of(JournalSettings settings) {
        var names = settings.directory().getFileSystem().getUserPrincipalLookupService();
        String owner = settings.owner();
        String group = settings.group();
        UserPrincipal user;
        try {
            user = owner == null ? null : names.lookupPrincipalByName(owner);
        } catch (IOException e) {
            throw new KtrailException("cannot give " + settings.directory() + " to the user '" + owner
                    + "': there is no such user; correct or unset SUDO_UID");
        }
        try {
            return new Access(user, group == null ? null : names.lookupPrincipalByGroupName(group));
        } catch (IOException e) {
            throw new UsageException("cannot share " + settings.directory() + " with the group '" + group
                    + "': there is no such group; create it, or name another");
        }
    }

    Access ownedLike(Path file) throws IOException {
        boolean ofRoot = (int) Files.getAttribute(file, "unix:uid", NOFOLLOW_LINKS) == 0;
        return new Access(ofRoot ? null : Files.getOwner(file, NOFOLLOW_LINKS), group);
    }

    /** Creates a directory unless it is there; anything else of that name is an error. */
    void ensureDirectory(Path directory) throws IOException {
        if (!Files.isDirectory(directory, NOFOLLOW_LINKS)) {
            createPrivateDirectory(directory);
            apply(directory, true);
        }
    }

    static void createPrivateDirectory(Path directory) throws IOException {
        Files.createDirectory(
                directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    }

    FileChannel createFile(Path file) throws IOException {
        Set<OpenOption> options = Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE);
        FileChannel channel = FileChannel.open(
                file, options, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        try {
            apply(file, false);
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }

    /** Whether a path already is as {@link #apply} would leave it. */
    boolean holdsFor(Path path, boolean directory) throws IOException {
        PosixFileAttributes found = Files.readAttributes(path, PosixFileAttributes.class, NOFOLLOW_LINKS);
        return ((int) Files.getAttribute(path, "unix:mode", NOFOLLOW_LINKS) & MODE_BITS) == mode(directory)
                && (owner == null || owner.equals(found.owner()))
                && (group == null || group.equals(found.group()));
    }

    /** Brings a whole recording into line, its root last, so that an interrupted pass is made again. */
    void applyToAll(Path root) throws IOException {
        applyBelow(root, DIRECTORY_LEVELS);
    }

    void apply(Path path, boolean directory) throws IOException {
        PosixFileAttributeView view = Files.getFileAttributeView(path, PosixFileAttributeView.class, NOFOLLOW_LINKS);
        if (group != null && !group.equals(view.readAttributes().group())) {
            try {
                view.setGroup(group);
            } catch (FileSystemException e) {
                throw new IOException("cannot share it with the group " + group.getName() + " (" + FileErrors.reason(e)
                        + "), which takes membership or CAP_CHOWN");
            }
        }
        try {
            Files.setAttribute(path, "unix:mode", mode(directory), NOFOLLOW_LINKS);
            if (owner != null) {
                view.setOwner(owner);
            }
        } catch (FileSystemException e) {
            // Shared folders and FAT have no owners, and only root can give files away. New files stay private.
        }
    }

    private void applyBelow(Path directory, int levels) throws IOException {
        for (String name : Layout.names(directory)) {
            Path path = directory.resolve(name);
            if (levels > 1 && Files.isDirectory(path, NOFOLLOW_LINKS) && !name.equals("lost+found")) {
                applyBelow(path, levels - 1);
            } else if (isPlainFile(path)) {
                apply(path, false);
            }
        }
        apply(directory, true);
    }

    /** Whether a path is a regular file that is linked nowhere else, and so safe to change. */
    static boolean isPlainFile(Path path) throws IOException {
        return Files.isRegularFile(path, NOFOLLOW_LINKS)
                && (int) Files.getAttribute(path, "unix:nlink", NOFOLLOW_LINKS) == 1;
    }

    private int mode(boolean directory) {
        if (group == null) {
            return directory ? 0700 : 0600;
        }
        return directory ? 02750 : 0640;
    }
}
