package dev.ktrail.journal.read;

import dev.ktrail.format.Blob;
import dev.ktrail.format.FileErrors;
import dev.ktrail.journal.segment.Layout;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.function.BiConsumer;

/** Loads and checks a blob as soon as a fact names it, since pruning may take the file before anyone reads it. */
final class Blobs {
    private static final int MAX_CACHED = 512;
    private static final long MAX_CACHED_BYTES = 64 << 20;
    /** The JDK keeps a native buffer as large as a thread's largest read into the heap. */
    private static final int STEP_BYTES = 64 << 10;
    /** A chunk that does not compress, with its entry in the header and zstd's framing. */
    private static final long MAX_CHUNK_BYTES = Blob.CHUNK_BYTES + 1024;

    private final Path directory;
    private final LinkedHashMap<String, Blob> cache = new LinkedHashMap<>();
    private long cachedBytes;

    Blobs(Path root) {
        directory = Layout.blobs(root);
    }

    /** Tells {@code problems} of the file and what is wrong with it, once. */
    Blob get(String name, BiConsumer<Path, String> problems) {
        Blob blob = cache.get(name);
        if (blob == null) {
            blob = load(name, problems);
            cachedBytes += blob.encoded().limit();
        }
        cache.putLast(name, blob);
        while (cache.size() > MAX_CACHED || (cachedBytes > MAX_CACHED_BYTES && cache.size() > 1)) {
            cachedBytes -= cache.pollFirstEntry().getValue().encoded().limit();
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
                if (!blob.intact()) {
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

    /** Never mapped, since a file that shrinks faults its reader; and no further than its chunks can reach. */
    private static ByteBuffer read(Path file) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] start = Arrays.copyOf(in.readNBytes(Long.BYTES), Long.BYTES);
            int stated = ByteBuffer.wrap(start).order(ByteOrder.LITTLE_ENDIAN).getInt(Integer.BYTES);
            long chunks = stated < 0 || stated > Blob.MAX_BYTES / Blob.CHUNK_BYTES ? 0 : stated;
            byte[] bytes = Arrays.copyOf(start, (int) Math.min(Layout.size(file), (chunks + 1) * MAX_CHUNK_BYTES));
            for (int at = start.length; at < bytes.length; at += STEP_BYTES) {
                in.readNBytes(bytes, at, Math.min(STEP_BYTES, bytes.length - at));
            }
            return ByteBuffer.wrap(bytes);
        }
    }
}
