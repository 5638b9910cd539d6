package dev.ktrail.symbols.elf;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Recent;
import dev.ktrail.symbols.MalformedException;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.zip.CRC32;

/**
 * Bounds-checked reads of a file through a small page cache. Memory stays the same whatever sizes the file claims, and,
 * unlike a mapping, a file that shrinks under us gives an exception and no SIGBUS. For one thread.
 */
final class FileBytes implements Closeable {
    private static final int PAGE_BYTES = 8192;
    private static final int PAGES = 128;
    private static final int CHUNKS = 8;

    /** Fills what remains of a buffer from an offset on. */
    private interface Source {
        void read(long offset, ByteBuffer page) throws IOException;
    }

    private final Source source;
    private final Closeable owner;
    private final long size;
    private final byte[][] pages = new byte[PAGES][];
    private final long[] pageNumbers = new long[PAGES];

    private FileBytes(Source source, Closeable owner, long size) {
        this.source = source;
        this.owner = owner;
        this.size = size;
    }

    static FileBytes open(Path path) throws IOException {
        BasicFileAttributes attributes = Files.readAttributes(path, BasicFileAttributes.class);
        // Opening a FIFO would wait for a writer.
        if (!attributes.isRegularFile()) {
            throw new MalformedException(attributes.isDirectory() ? "is a directory" : "is not a regular file");
        }
        FileChannel channel = FileChannel.open(path);
        return new FileBytes((offset, page) -> fill(channel, offset, page), channel, attributes.size());
    }

    /** A file's content that is held in memory. */
    static FileBytes of(Blob content) {
        Recent<Integer, byte[]> chunks = new Recent<>(CHUNKS);
        Source source = (offset, page) -> {
            int index = (int) (offset / Blob.CHUNK_BYTES);
            byte[] chunk = chunks.get(index);
            if (chunk == null) {
                chunk = Objects.requireNonNull(content.chunk(index));
                chunks.put(index, chunk);
            }
            page.put(chunk, (int) (offset % Blob.CHUNK_BYTES), page.remaining());
        };
        return new FileBytes(source, () -> {}, content.size());
    }

    private static void fill(FileChannel channel, long offset, ByteBuffer page) throws IOException {
        while (page.hasRemaining()) {
            if (channel.read(page, offset + page.position()) < 0) {
                throw new MalformedException("was cut short while it was being read");
            }
        }
    }

    long size() {
        return size;
    }

    boolean holds(long offset, long length) {
        return offset >= 0 && length >= 0 && offset <= size && length <= size - offset;
    }

    void require(long offset, long length, String what) {
        if (!holds(offset, length)) {
            throw new MalformedException("is cut short or damaged: its " + size + " bytes do not hold " + what);
        }
    }

    /** A little-endian copy. The caller bounds {@code length}. */
    ByteBuffer read(long offset, int length) throws IOException {
        require(offset, length, "what its headers describe");
        byte[] copy = new byte[length];
        for (int done = 0; done < length; ) {
            int within = (int) ((offset + done) % PAGE_BYTES);
            int count = Math.min(length - done, PAGE_BYTES - within);
            System.arraycopy(page(offset + done), within, copy, done, count);
            done += count;
        }
        return ByteBuffer.wrap(copy).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The text at {@code offset} up to a NUL, or the first {@code maxBytes} of it. */
    String string(long offset, int maxBytes) throws IOException {
        require(offset, 1, "a name");
        long end = offset + Math.min(maxBytes, size - offset);
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        for (long at = offset; at < end; ) {
            byte[] page = page(at);
            int from = (int) (at % PAGE_BYTES);
            int limit = (int) Math.min(PAGE_BYTES, from + end - at);
            int to = from;
            while (to < limit && page[to] != 0) {
                to++;
            }
            text.write(page, from, to - from);
            at = to < limit ? end : at + to - from;
        }
        return text.toString(StandardCharsets.UTF_8);
    }

    int crc32() throws IOException {
        CRC32 crc = new CRC32();
        for (long at = 0; at < size; at += PAGE_BYTES) {
            crc.update(page(at), 0, (int) Math.min(PAGE_BYTES, size - at));
        }
        return (int) crc.getValue();
    }

    private byte[] page(long offset) throws IOException {
        long number = offset / PAGE_BYTES;
        int slot = (int) (number % PAGES);
        if (pages[slot] == null) {
            pages[slot] = new byte[PAGE_BYTES];
        } else if (pageNumbers[slot] == number) {
            return pages[slot];
        }
        pageNumbers[slot] = -1;
        long start = number * PAGE_BYTES;
        source.read(start, ByteBuffer.wrap(pages[slot], 0, (int) Math.min(PAGE_BYTES, size - start)));
        pageNumbers[slot] = number;
        return pages[slot];
    }

    @Override
    public void close() throws IOException {
        owner.close();
    }
}
