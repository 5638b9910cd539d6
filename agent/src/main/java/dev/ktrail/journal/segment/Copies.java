package dev.ktrail.journal.segment;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Fetches lost context frames from a segment's index. Ranges must be asked for in ascending order. */
final class Copies {
    private static final long MAX_SELECTED_BYTES = 16 << 20;

    private final Segment segment;
    private final Queue<Frame> selected = new ArrayDeque<>();
    private long position;

    Copies(Segment segment) {
        this.segment = segment;
    }

    /** Queues the copies with a sequence number from {@code first} up to {@code end}, and returns how many. */
    int select(int first, int end) {
        long bytes = 0;
        try (FrameWalker index = new FrameWalker(segment.indexFile(), position)) {
            for (Frame frame = index.next(true);
                    frame != null && frame.sequence() < end && bytes < MAX_SELECTED_BYTES;
                    frame = index.next(true)) {
                position = index.position();
                if (frame.sequence() >= first && frame.kind() != Frame.END) {
                    ByteBuffer copy = ByteBuffer.allocate(frame.length()).order(ByteOrder.LITTLE_ENDIAN);
                    selected.add(new Frame(copy.put(0, frame.bytes(), 0, frame.length())));
                    bytes += frame.length();
                }
            }
        } catch (IOException e) {
            // Without the index, the frames stay lost, and are reported so.
        }
        return selected.size();
    }

    @Nullable
    Frame next() {
        return selected.poll();
    }
}
