package dev.ktrail.format;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.function.Supplier;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Bulky immutable context, such as kallsyms or kernel text, named by the hash of its encoding. It stays compressed in
 * memory, in chunks, so that reading a part is cheap and damage costs one chunk.
 *
 * <pre>
 * 0 "KTBL" | 4 u32 chunks | 8 u64 size | 16 chunks x { u32 offset, u32 length, u32 CRC32C } | zstd frames
 * </pre>
 */
public final class Blob {
    /** Content bytes in every chunk but the last. */
    public static final int CHUNK_BYTES = 64 << 10;

    public static final int MAX_BYTES = 512 << 20;

    static final int MAGIC = 0x4c42544b;
    static final int HEADER_BYTES = 16;
    static final int ENTRY_BYTES = 12;

    private static final int NAME_BYTES = 16;

    private volatile @Nullable String name;
    private final Supplier<ByteBuffer> loader;
    private volatile @Nullable ByteBuffer encoded;
    private volatile boolean foundIntact;

    /** @param name null to have it computed on first use, which a blob that is never stored is spared */
    Blob(@Nullable String name, Supplier<ByteBuffer> loader) {
        this.name = name;
        this.loader = loader;
    }

    public static Blob of(byte[] content) {
        return new BlobBuilder().append(content, 0, content.length).build();
    }

    /** A blob that is loaded when first read. The loader gives an empty buffer for one that is missing. */
    public static Blob stored(String name, Supplier<ByteBuffer> loader) {
        return new Blob(name, loader);
    }

    /** 32 hex digits. */
    public String name() {
        String known = name;
        if (known == null) {
            known = nameOf(encoded());
            name = known;
        }
        return known;
    }

    private static String nameOf(ByteBuffer encoded) {
        try {
            MessageDigest digest = MessageDigest.getInstance("SHA-256");
            digest.update(encoded);
            return HexFormat.of().formatHex(digest.digest(), 0, NAME_BYTES);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every Java runtime has SHA-256", e);
        }
    }

    /** The bytes to store. */
    public ByteBuffer encoded() {
        return buffer().duplicate().order(ByteOrder.LITTLE_ENDIAN);
    }

    /** The content's length; 0 if the header is damaged. */
    public int size() {
        ByteBuffer bytes = buffer();
        if (bytes.limit() < HEADER_BYTES || bytes.getInt(0) != MAGIC) {
            return 0;
        }
        long size = bytes.getLong(8);
        boolean sound = size >= 0
                && size <= MAX_BYTES
                && bytes.getInt(4) == Math.ceilDiv(size, CHUNK_BYTES)
                && HEADER_BYTES + bytes.getInt(4) * ENTRY_BYTES <= bytes.limit();
        return sound ? (int) size : 0;
    }

    public int chunks() {
        return Math.ceilDiv(size(), CHUNK_BYTES);
    }

    /** One chunk's content in a new array, or null if it is damaged. */
    public byte @Nullable [] chunk(int index) {
        byte[] frame = frame(index);
        if (frame == null) {
            return null;
        }
        byte[] content = new byte[Math.min(CHUNK_BYTES, size() - index * CHUNK_BYTES)];
        try {
            return Zstd.decompress(content, frame) == content.length ? content : null;
        } catch (ZstdException e) {
            return null;
        }
    }

    /** Whether the header and every chunk's checksum hold. */
    public boolean intact() {
        if (!foundIntact) {
            foundIntact = check();
        }
        return foundIntact;
    }

    private boolean check() {
        ByteBuffer bytes = buffer();
        if (size() == 0) {
            return bytes.limit() == HEADER_BYTES && bytes.getLong(0) == MAGIC && bytes.getLong(8) == 0;
        }
        for (int index = 0; index < chunks(); index++) {
            if (frame(index) == null) {
                return false;
            }
        }
        // No checksum covers the size, but the last chunk has to agree with it.
        return chunk(chunks() - 1) != null;
    }

    /** The content, a chunk at a time. A damaged chunk reads as zeros. */
    public InputStream open() {
        return new BlobInputStream(this);
    }

    private byte @Nullable [] frame(int index) {
        if (index < 0 || index >= chunks()) {
            return null;
        }
        ByteBuffer bytes = buffer();
        int entry = HEADER_BYTES + index * ENTRY_BYTES;
        int offset = bytes.getInt(entry);
        int length = bytes.getInt(entry + 4);
        if (offset < 0 || length < 0 || length > 2 * CHUNK_BYTES || length > bytes.limit() - offset) {
            return null;
        }
        byte[] frame = new byte[length];
        bytes.get(offset, frame);
        return checksum(frame) == bytes.getInt(entry + 8) ? frame : null;
    }

    static int checksum(byte[] frame) {
        CRC32C crc = new CRC32C();
        crc.update(frame);
        return (int) crc.getValue();
    }

    private ByteBuffer buffer() {
        ByteBuffer bytes = encoded;
        if (bytes == null) {
            bytes = loader.get().slice().order(ByteOrder.LITTLE_ENDIAN);
            encoded = bytes;
        }
        return bytes;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Blob blob && name().equals(blob.name());
    }

    @Override
    public int hashCode() {
        return name().hashCode();
    }

    @Override
    public String toString() {
        return name();
    }
}
