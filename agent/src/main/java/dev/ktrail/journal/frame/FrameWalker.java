package dev.ktrail.journal.frame;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Finds the whole frames in a queue or an index, which may be growing or damaged. A frame counts by its magic and
 * checksum alone, so no wrong length of Chronicle's can hide a good one; callers see a loss in the sequence numbers.
 * Chronicle's length words only tell how the file ends.
 */
public final class FrameWalker implements AutoCloseable {
    /** The length word with which Chronicle ends a finished file. */
    public static final int END_OF_QUEUE = 0xc0000000;

    private static final int INCOMPLETE = 0x80000000;
    private static final int METADATA = 0x40000000;
    private static final int WORD = Integer.BYTES;
    private static final int MAX_METADATA_DOCUMENTS = 8;
    private static final int MAX_METADATA_BYTES = 4096;
    /** Bounds the work that a file full of false magics can cause. */
    private static final long MAX_REJECTED_BYTES = 256L << 20;

    private static final ByteBuffer ZEROS = ByteBuffer.allocate(FileWindow.STEP_BYTES);

    /** What follows the last frame. */
    public enum Tail {
        /** The end marker, unwritten space, or a document that was never committed. */
        CLEAN,
        CUT,
        GARBLED
    }

    private final Path path;
    private final FileWindow window;
    private long position;
    private int nextSequence;
    private long rejectedBytes;
    private long foundAt;
    private boolean misframed;
    private Tail tail = Tail.CLEAN;

    public FrameWalker(Path path, long start) throws IOException {
        this.path = path;
        this.window = new FileWindow(path);
        this.position = start;
    }

    /**
     * The next whole frame, lent until the next call; null if there is none for now.
     *
     * @param thorough whether to search past what looks like unwritten space, which may be zeroed damage
     */
    public @Nullable Frame next(boolean thorough) throws IOException {
        Frame frame = frameAt(position);
        if (frame == null) {
            frame = search(thorough);
            if (frame == null ? tail != Tail.CLEAN : frame.sequence() != nextSequence) {
                // A writer may have committed the document between our looks at it and at what follows.
                frame = search(thorough);
            }
        }
        if (frame != null) {
            int word = window.bytes().getInt(window.reach(foundAt, WORD));
            int padded = Frame.documentBytes(frame.length()) - WORD;
            misframed = word != frame.length() && word != padded && word != INCOMPLETE && word != 0;
            position = foundAt + Frame.documentBytes(frame.length());
            nextSequence = frame.sequence() + 1;
        }
        return frame;
    }

    /** Valid once {@link #next} has given null. */
    public Tail tail() {
        return tail;
    }

    /** Whether the last frame's length word is wrong, which stops Chronicle's own tailer. */
    public boolean misframed() {
        return misframed;
    }

    /** Where the last frame's document ends. */
    public long position() {
        return position;
    }

    private @Nullable Frame search(boolean thorough) throws IOException {
        window.forget();
        if (!thorough && classifyTail() == Tail.CLEAN) {
            tail = Tail.CLEAN;
            return null;
        }
        for (long at = nextMagic(position + WORD); at >= 0; at = nextMagic(at + WORD)) {
            Frame frame = frameAt(at - WORD);
            if (frame != null) {
                return frame;
            }
        }
        window.forget();
        tail = classifyTail();
        return null;
    }

    private long nextMagic(long from) throws IOException {
        long at = from;
        for (int first = window.reach(at, WORD);
                first >= 0 && rejectedBytes < MAX_REJECTED_BYTES;
                first = window.reach(at, WORD)) {
            ByteBuffer bytes = window.bytes();
            int length = Math.min(bytes.limit() - first, ZEROS.capacity()) & -WORD;
            int zeros = bytes.slice(first, length).mismatch(ZEROS.slice(0, length));
            for (int offset = zeros < 0 ? length : zeros & -WORD; offset < length; offset += WORD) {
                if (bytes.getInt(first + offset) == Frame.MAGIC) {
                    return at + offset;
                }
            }
            at += length;
        }
        return -1;
    }

    private @Nullable Frame frameAt(long document) throws IOException {
        int at = window.reach(document, WORD + Frame.HEADER_BYTES);
        if (at < 0 || window.bytes().getInt(at + WORD) != Frame.MAGIC) {
            return null;
        }
        int length = window.bytes().getInt(at + WORD + Frame.LENGTH_OFFSET);
        if (length < Frame.HEADER_BYTES || length > Frame.MAX_BYTES) {
            return null;
        }
        at = window.reach(document, WORD + length);
        ByteBuffer bytes = window.bytes();
        if (at >= 0 && bytes.getInt(at + WORD + Frame.CRC_OFFSET) == Frame.checksum(bytes, at + WORD, length)) {
            Frame frame = new Frame(bytes.slice(at + WORD, length).order(ByteOrder.LITTLE_ENDIAN));
            if (frame.version() > Frame.VERSION) {
                throw new NewerFormatException(path, frame.version());
            }
            if (frame.sequence() >= nextSequence && frame.sequence() < Integer.MAX_VALUE) {
                foundAt = document;
                return frame;
            }
        }
        rejectedBytes += length;
        return null;
    }

    private Tail classifyTail() throws IOException {
        long document = position;
        for (int skipped = 0; skipped < MAX_METADATA_DOCUMENTS; skipped++) {
            int at = window.reach(document, WORD);
            if (at < 0) {
                return Tail.CUT;
            }
            int word = window.bytes().getInt(at);
            if (word == 0 || word == INCOMPLETE || word == END_OF_QUEUE) {
                return rejectedBytes < MAX_REJECTED_BYTES ? Tail.CLEAN : Tail.GARBLED;
            }
            if (word < METADATA || word > METADATA + MAX_METADATA_BYTES) {
                boolean beyondEnd = word > 0 && word <= Frame.MAX_BYTES && window.reach(document, WORD + word) < 0;
                return beyondEnd ? Tail.CUT : Tail.GARBLED;
            }
            document += Frame.documentBytes(word - METADATA);
        }
        return Tail.GARBLED;
    }

    @Override
    public void close() throws IOException {
        window.close();
    }
}
