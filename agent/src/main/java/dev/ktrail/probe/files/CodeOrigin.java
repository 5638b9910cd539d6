package dev.ktrail.probe.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/** The binary or module that a site lies in, as it was when the site was resolved. */
public sealed interface CodeOrigin {

    /** Equal for as long as it is the same thing. */
    record Version(String inode, long size, long modifiedNanos) {
        public static Version of(Path file) throws IOException {
            BasicFileAttributes attributes = Files.readAttributes(file, BasicFileAttributes.class);
            // Not the change time: a package manager links a backup to the old file just before it replaces it.
            return new Version(
                    Objects.toString(attributes.fileKey()),
                    attributes.size(),
                    attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS));
        }

        public String key() {
            return inode + "/" + size + "/" + modifiedNanos;
        }
    }

    String name();

    Version version();

    /** What has its name now, if anything. */
    Optional<Version> present();

    /** {@code path} is as the traced process sees it, with its symbolic links, which an upgrade may turn. */
    record Binary(FileView view, Path path, Version version) implements CodeOrigin {
        @Override
        public String name() {
            return path.toString();
        }

        @Override
        public Optional<Version> present() {
            try {
                return Optional.of(Version.of(view.open(path)));
            } catch (IOException gone) {
                return Optional.empty();
            }
        }
    }

    /** A module often comes back at its old address, but its sysfs files get new inode numbers at every load. */
    record LoadedModule(String name, Path initState, Version version) implements CodeOrigin {
        public static Optional<Version> versionOf(Path initState) {
            try {
                return Files.readString(initState).startsWith("live")
                        ? Optional.of(new Version(Version.of(initState).inode(), 0, 0))
                        : Optional.empty();
            } catch (IOException unloaded) {
                return Optional.empty();
            }
        }

        @Override
        public Optional<Version> present() {
            return versionOf(initState);
        }
    }
}
