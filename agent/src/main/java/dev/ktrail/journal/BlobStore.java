package dev.ktrail.journal;

import dev.ktrail.format.Blob;
import dev.ktrail.journal.segment.Layout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The blob files: each is written once, and goes when no segment refers to it. */
final class BlobStore {
    private static final String UNFINISHED_SUFFIX = ".new";
    /** The JDK keeps a native buffer as large as a thread's largest write from the heap. */
    private static final int STEP_BYTES = 64 << 10;

    private static final int DIRECTORY_ENTRY_BYTES = 64;

    private final Path directory;
    private final Access access;
    private final Map<String, Long> sizes = new HashMap<>();
    private final Map<String, Integer> references = new HashMap<>();
    /** Known to be whole, unlike a file that an earlier run left. The one looked at longest ago comes first. */
    private final LinkedHashMap<String, FileStamp> checked = new LinkedHashMap<>();

    private long bytes;

    BlobStore(Path root, Access access) throws IOException {
        this.directory = Layout.blobs(root);
        this.access = access;
        for (String name : Layout.names(directory)) {
            if (name.matches("[0-9a-f]{32}(\\.new)?")) {
                account(name, Layout.size(directory.resolve(name)));
            }
        }
    }

    /** Stores a blob unless it is there; tells {@code syncer} of a new file. */
    void put(Blob blob, Syncer syncer) throws IOException {
        Path file = directory.resolve(blob.name());
        FileStamp stamp = checked.get(blob.name());
        if (stamp != null) {
            stamp.check();
            return;
        }
        ByteBuffer encoded = blob.encoded();
        if (!holds(file, encoded)) {
            Path unfinished = directory.resolve(blob.name() + UNFINISHED_SUFFIX);
            Files.deleteIfExists(unfinished);
            try (FileChannel out = access.createFile(unfinished)) {
                for (int at = 0; at < encoded.limit(); at += STEP_BYTES) {
                    StoreDirectory.write(out, encoded.slice(at, Math.min(STEP_BYTES, encoded.limit() - at)), at);
                }
                Files.move(unfinished, file, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(unfinished);
            }
            syncer.add(file);
            syncer.add(directory);
        }
        account(blob.name(), encoded.limit());
        checked.put(blob.name(), new FileStamp(file, null, encoded.limit()));
    }

    /** Throws unless the next {@code most} blobs in turn are as they were stored. */
    void check(int most) throws IOException {
        for (int left = Math.min(most, checked.size()); left > 0; left--) {
            Map.Entry<String, FileStamp> next = checked.firstEntry();
            checked.putLast(next.getKey(), next.getValue());
            next.getValue().check();
        }
    }

    void refer(String name) {
        references.merge(name, 1, Integer::sum);
    }

    void release(Collection<String> names) throws IOException {
        for (String name : names) {
            if (references.computeIfPresent(name, (key, count) -> count == 1 ? null : count - 1) == null) {
                delete(name);
            }
        }
    }

    void deleteUnreferenced() throws IOException {
        for (String name : Set.copyOf(sizes.keySet())) {
            if (!references.containsKey(name)) {
                delete(name);
            }
        }
    }

    /** In disk blocks. */
    long bytes() {
        return bytes;
    }

    long bytes(String name) {
        return sizes.getOrDefault(name, 0L);
    }

    private void delete(String name) throws IOException {
        if (sizes.containsKey(name)) {
            Files.deleteIfExists(directory.resolve(name));
            bytes -= bytes(name);
            sizes.remove(name);
            checked.remove(name);
        }
    }

    private void account(String name, long size) {
        long blocks = Layout.blocks(size) + DIRECTORY_ENTRY_BYTES;
        bytes += blocks - bytes(name);
        sizes.put(name, blocks);
    }

    private static boolean holds(Path file, ByteBuffer encoded) throws IOException {
        if (!Files.isRegularFile(file, LinkOption.NOFOLLOW_LINKS) || Layout.size(file) != encoded.limit()) {
            return false;
        }
        try (FileChannel in = FileChannel.open(file)) {
            ByteBuffer step = ByteBuffer.allocate(STEP_BYTES);
            for (int at = 0; at < encoded.limit(); at += step.limit()) {
                if (in.read(step.clear(), at) <= 0 || !step.flip().equals(encoded.slice(at, step.limit()))) {
                    return false;
                }
            }
            return true;
        }
    }
}
