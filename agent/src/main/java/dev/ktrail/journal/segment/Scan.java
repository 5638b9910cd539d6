package dev.ktrail.journal.segment;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What a walk through a whole segment found. It checks every frame but decompresses only the context.
 *
 * @param end where the last frame ends
 */
public record Scan(Segment segment, Tally tally, long end, boolean sound) {

    /** Shows {@code observer} each frame. */
    public static Scan of(Segment segment, FrameDecoder decoder, Consumer<Frame> observer) {
        Tally tally = new Tally(decoder);
        List<SegmentReader.Fault> faults = new ArrayList<>();
        try (SegmentReader reader = new SegmentReader(segment, fault -> {
            faults.clear();
            faults.add(fault);
        })) {
            drain(reader, tally, observer);
            reader.settle(0);
            reader.close();
            drain(reader, tally, observer);
            return new Scan(segment, tally, reader.position(), faults.isEmpty());
        }
    }

    /** Null if the segment's creation is under way or was cut short: the index is made last. */
    public @Nullable Summary summary() {
        if (!tally.marked() && Layout.size(segment.indexFile()) == 0) {
            return null;
        }
        // An earlier release's unsealed queue file is sparse beyond the block or two that it reserved.
        long allocated = end + (sound ? Layout.BLOCK_BYTES / 2 : Frame.MAX_BYTES);
        return new Summary(
                segment,
                sound ? Summary.State.UNSEALED : Summary.State.DAMAGED,
                tally.extent(),
                tally.frames(),
                Summary.diskBytes(segment, Math.min(allocated, Layout.size(segment.queueFile()))),
                tally.resumed(),
                tally.continued());
    }

    private static void drain(SegmentReader reader, Tally tally, Consumer<Frame> observer) {
        for (Frame frame = reader.next(true); frame != null; frame = reader.next(true)) {
            tally.add(frame);
            observer.accept(frame);
        }
    }
}
