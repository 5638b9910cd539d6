package dev.ktrail.journal.segment;

import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameWalker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a reader must know of a segment before it opens it.
 *
 * @param frames how many precede its end
 * @param bytes its size in disk blocks
 * @param resumed see {@link Frame#RESUMED}
 * @param continued see {@link Frame#CONTINUED}
 */
public record Summary(
        Segment segment, State state, Extent extent, int frames, long bytes, boolean resumed, boolean continued) {

    /** Where the summary comes from. */
    public enum State {
        /** The index's end, so the segment is complete. */
        SEALED,
        /** A scan without a fault: the segment is being written, its recorder was killed, or its index is lost. */
        UNSEALED,
        /** A scan that met a fault. */
        DAMAGED
    }

    /** Takes one small read of a sealed segment, and a scan of any other. Null if it never came to hold anything. */
    public static @Nullable Summary of(Segment segment, FrameDecoder decoder) {
        Summary sealed = sealed(segment);
        return sealed != null ? sealed : Scan.of(segment, decoder, frame -> {}).summary();
    }

    /** Null unless the index ends as it should. */
    public static @Nullable Summary sealed(Segment segment) {
        int length = Frame.HEADER_BYTES + Extent.PAYLOAD_BYTES;
        long start = Layout.size(segment.indexFile()) - Frame.documentBytes(length);
        if (start < 0) {
            return null;
        }
        try (FrameWalker index = new FrameWalker(segment.indexFile(), start)) {
            Frame end = index.next(false);
            if (end == null || end.kind() != Frame.END || end.length() != length) {
                return null;
            }
            return new Summary(
                    segment,
                    State.SEALED,
                    Extent.of(end),
                    end.sequence(),
                    diskBytes(segment, Layout.size(segment.queueFile())),
                    end.has(Frame.RESUMED),
                    end.has(Frame.CONTINUED));
        } catch (IOException e) {
            return null;
        }
    }

    /** The run's identity, from either copy of the segment's start; null if both are lost. */
    public @Nullable RunStarted readRun(FrameDecoder decoder) {
        Tally tally = new Tally(decoder);
        for (Path file : List.of(segment.indexFile(), segment.queueFile())) {
            try (FrameWalker walker = new FrameWalker(file, 0)) {
                Frame first = walker.next(true);
                if (first != null && first.kind() == Frame.START) {
                    tally.add(first);
                    break;
                }
            } catch (IOException e) {
                // The other copy may do.
            }
        }
        return tally.run();
    }

    static long diskBytes(Segment segment, long queueBytes) {
        return Layout.BLOCK_BYTES
                + Layout.blocks(queueBytes)
                + Layout.blocks(Layout.size(segment.indexFile()))
                + Math.min(Layout.BLOCK_BYTES, Layout.size(segment.metadataFile()));
    }
}
