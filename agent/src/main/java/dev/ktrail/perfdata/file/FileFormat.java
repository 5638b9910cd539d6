package dev.ktrail.perfdata.file;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * The numbers of the file format, and its small common encodings. A section is {@code u64 offset, u64 size}.
 *
 * <pre>
 * file  0 magic | 8 u64 104 | 16 u64 attr entry size | 24 attrs | 40 data | 56 spare section | 72 256 feature bits
 *       an attr entry is the attr and the section of its ids; a section for each feature bit follows the data
 * pipe  0 magic | 8 u64 16 | records, which also carry the attrs and features
 * </pre>
 */
public final class FileFormat {
    /** {@code PERFILE2}. */
    public static final long MAGIC = 0x32454c4946524550L;

    public static final int PIPE_HEADER_BYTES = 16;
    public static final int FILE_HEADER_BYTES = 104;
    public static final int SECTION_BYTES = 16;
    public static final int FEATURE_WORDS = 4;
    public static final int MAX_RECORD_BYTES = 0xffff;

    public static final String ARCHITECTURE = "x86_64";
    public static final String DATA_FILE = "data";
    public static final String KCORE_DIRECTORY = "kcore_dir";
    public static final String KALLSYMS_FILE = "kallsyms";
    /** The kernel's mapping has this name, followed by the symbol whose address is in its file offset. */
    public static final String KERNEL_MAP = "[kernel.kallsyms]";

    public static final int FEATURE_TRACING_DATA = 1;
    public static final int FEATURE_BUILD_ID = 2;
    public static final int FEATURE_HOSTNAME = 3;
    public static final int FEATURE_RELEASE = 4;
    public static final int FEATURE_VERSION = 5;
    public static final int FEATURE_ARCH = 6;
    public static final int FEATURE_CPUS = 7;
    public static final int FEATURE_EVENT_NAMES = 12;
    public static final int FEATURE_CLOCK = 29;

    public static final int RECORD_CALLCHAIN_DEFERRED = 22;

    /** Types from here on are perf's own, and have no trailer. */
    public static final int RECORD_ATTR = 64;

    public static final int RECORD_TRACING_DATA = 66;
    public static final int RECORD_BUILD_ID = 67;
    public static final int RECORD_ROUND = 68;
    public static final int RECORD_ID_INDEX = 69;
    public static final int RECORD_AUXTRACE = 71;
    public static final int RECORD_FEATURE = 80;
    public static final int RECORD_COMPRESSED = 81;
    public static final int RECORD_COMPRESSED_ALIGNED = 83;

    public static final long CONTEXT_USER = -512;
    /** In a call chain, what follows this is a cookie, not an address. */
    public static final long CONTEXT_USER_DEFERRED = -640;

    public static final int MISC_MODE_MASK = 7;
    public static final int MISC_KERNEL = 1;
    public static final int MISC_USER = 2;
    public static final int MISC_MMAP_DATA = 1 << 13;
    public static final int MISC_MMAP_BUILD_ID = 1 << 14;
    public static final int BUILD_ID_BYTES = 20;

    private FileFormat() {}

    static ByteBuffer buffer(int bytes) {
        return ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    public static int align(int bytes) {
        return (bytes + 7) & ~7;
    }

    public static int type(ByteBuffer record) {
        return record.getInt(0);
    }

    public static int misc(ByteBuffer record) {
        return record.getChar(4);
    }

    /** Steps over {@code count} items. Like every short read here, it throws if they are not all there. */
    public static void skip(ByteBuffer in, long count, int itemBytes) {
        if (count < 0 || count > in.remaining() / itemBytes) {
            throw new BufferUnderflowException();
        }
        in.position(in.position() + (int) count * itemBytes);
    }

    /** The next bytes, as a buffer of their own. */
    public static ByteBuffer take(ByteBuffer in, long bytes) {
        int from = in.position();
        skip(in, bytes, 1);
        return in.slice(from, (int) bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** A copy of what remains. */
    public static byte[] array(ByteBuffer in) {
        byte[] copy = new byte[in.remaining()];
        in.get(in.position(), copy);
        return copy;
    }

    /** The text up to and including a NUL, or to the end. */
    public static String text(ByteBuffer in) {
        int length = 0;
        while (length < in.remaining() && in.get(in.position() + length) != 0) {
            length++;
        }
        byte[] text = new byte[length];
        in.get(text).position(Math.min(in.limit(), in.position() + 1));
        return new String(text, StandardCharsets.UTF_8);
    }

    /** A u32 length and that many bytes of padded text. */
    public static String sizedText(ByteBuffer in) {
        return text(take(in, in.getInt()));
    }

    /** A build id's bytes; none if it is unknown or does not fit the format. */
    public static byte[] buildId(@Nullable String hex) {
        boolean fits = hex != null && hex.length() <= 2 * BUILD_ID_BYTES && hex.matches("(?:\\p{XDigit}{2})+");
        return hex != null && fits ? HexFormat.of().parseHex(hex) : new byte[0];
    }

    /** Up to {@code bytes} from a place in a file; fewer at its end. */
    public static ByteBuffer read(FileChannel file, long offset, int bytes) throws IOException {
        ByteBuffer read = buffer(offset < 0 ? 0 : Math.clamp(file.size() - offset, 0, bytes));
        int count = 0;
        while (read.hasRemaining() && count >= 0) {
            count = file.read(read, offset + read.position());
        }
        return read.flip();
    }
}
