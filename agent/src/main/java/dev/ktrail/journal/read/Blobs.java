package dev.ktrail.journal.read;

import dev.ktrail.format.Blob;
import dev.ktrail.format.FileErrors;
import dev.ktrail.journal.segment.Layout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.function.BiConsumer;

/** Loads and checks a blob as soon as a fact names it, since pruning may take the file before anyone reads it. */
final class Blobs {
    private static final int MAX_CACHED = 512;
    private static final int MIN_MAPPED_BYTES = 64 << 10;

    private final Path directory;
    private final LinkedHashMap<String, Blob> cache = new LinkedHashMap<>();

    Blobs(Path root) {
        directory = Layout.blobs(root);
    }

    /** Tells {@code problems} of the file and what is wrong with it, once. */
    Blob get(String name, BiConsumer<Path, String> problems) {
        Blob blob = cache.get(name);
        if (blob == null) {
            blob = load(name, problems);
        }
        cache.putLast(name, blob);
        if (cache.size() > MAX_CACHED) {
            cache.pollFirstEntry();
        }
        return blob;
    }

    private Blob load(String name, BiConsumer<Path, String> problems) {
        Path file = directory.resolve(name);
        String problem = "the file is missing";
        try {
            if (Files.isRegularFile(file)) {
                ByteBuffer bytes = read(file);
                Blob blob = Blob.stored(name, () -> bytes);
                // No checksum covers the size, but the last chunk only fits the right one.
                if (!blob.intact() || (blob.chunks() > 0 && blob.chunk(blob.chunks() - 1) == null)) {
                    problems.accept(file, "some of this context is unreadable, so symbols or code may be unknown");
                }
                return blob;
            }
        } catch (IOException e) {
            problem = "the file cannot be read: " + FileErrors.reason(e);
        }
        problems.accept(file, problem + ", so symbols or code may be unknown");
        return Blob.stored(name, () -> ByteBuffer.allocate(0));
    }

    /** A writer replaces a blob's file but never shortens it, so a mapping stays valid. */
    private static ByteBuffer read(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            long size = Math.min(channel.size(), 2L * Blob.MAX_BYTES);
            return size < MIN_MAPPED_BYTES
                    ? ByteBuffer.wrap(Files.readAllBytes(file))
                    : channel.map(FileChannel.MapMode.READ_ONLY, 0, size);
        }
    }
}
