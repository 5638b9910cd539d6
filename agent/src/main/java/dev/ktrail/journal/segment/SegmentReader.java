package dev.ktrail.journal.segment;

import dev.ktrail.format.FileErrors;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameWalker;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A segment's frames in order. It reports those that are lost, and gives the index's copy where there is one. */
public final class SegmentReader implements AutoCloseable {
    private static final String UNREADABLE = "unreadable bytes";

    /**
     * Something wrong with the queue file.
     *
     * @param frames how many are gone for good; 0 if the fault cost nothing
     * @param inCheckpoint whether all of those belonged to the checkpoint
     */
    public record Fault(String problem, int frames, boolean inCheckpoint) {}

    private final Segment segment;
    private final Consumer<Fault> faults;
    private @Nullable FrameWalker queue;
    private @Nullable String failure;
    private @Nullable Frame waiting;
    private @Nullable Copies copies;
    private int nextSequence;
    private boolean ended;
    private long position;

    public SegmentReader(Segment segment, Consumer<Fault> faults) {
        this.segment = segment;
        this.faults = faults;
        try {
            queue = new FrameWalker(segment.queueFile(), 0);
        } catch (NoSuchFileException e) {
            failure = "the file is missing";
        } catch (IOException e) {
            failure = "the file cannot be read: " + FileErrors.reason(e);
        }
    }

    /**
     * The next frame, lent until the next call; null if there is none for now.
     *
     * @param thorough see {@link FrameWalker#next}
     */
    public @Nullable Frame next(boolean thorough) {
        if (waiting == null) {
            waiting = walk(thorough);
            if (waiting != null && waiting.sequence() > nextSequence) {
                lose(UNREADABLE + " before offset " + position, waiting.sequence(), waiting.has(Frame.CHECKPOINT));
            }
        }
        Frame copy = copies == null ? null : copies.next();
        if (copy != null) {
            return copy;
        }
        Frame frame = waiting;
        waiting = null;
        if (frame != null) {
            nextSequence = frame.sequence() + 1;
            ended |= frame.kind() == Frame.END;
        }
        return frame;
    }

    /**
     * Accounts for the file's tail, once {@link #next} has given null and no more will be written. Copies from the
     * index may follow.
     *
     * @param frames how many precede the segment's end, if the index knows; else 0
     */
    public void settle(int frames) {
        String problem = tailProblem();
        if (problem == null && nextSequence >= frames) {
            return;
        }
        if (problem != null && (ended || (frames > 0 && nextSequence >= frames))) {
            faults.accept(new Fault(problem, 0, false));
        } else {
            lose(problem == null ? UNREADABLE + " after offset " + position : problem, frames, false);
        }
        close();
    }

    /** Whether the file can no longer grow: it has its end, or breaks off. */
    public boolean finished() {
        return ended || tailProblem() != null;
    }

    public int nextSequence() {
        return nextSequence;
    }

    /** Where the last frame of the queue file ends. */
    public long position() {
        return position;
    }

    private @Nullable Frame walk(boolean thorough) {
        if (queue == null) {
            return null;
        }
        try {
            Frame frame = queue.next(thorough);
            position = queue.position();
            if (frame != null && queue.misframed() && frame.sequence() == nextSequence) {
                faults.accept(new Fault("a wrong document length before offset " + position, 0, false));
            }
            return frame;
        } catch (IOException e) {
            failure = "the file cannot be read after offset " + position + ": " + FileErrors.reason(e);
            close();
            return null;
        }
    }

    private @Nullable String tailProblem() {
        if (queue == null) {
            return failure;
        }
        return switch (queue.tail()) {
            case CLEAN -> null;
            case CUT ->
                Layout.size(segment.queueFile()) == 0
                        ? "the file is empty"
                        : "the file is cut short after offset " + position;
            case GARBLED -> UNREADABLE + " after offset " + position;
        };
    }

    /** Reports the frames up to {@code end} as lost; an end of 0 is unknown. */
    private void lose(String problem, int end, boolean inCheckpoint) {
        if (copies == null) {
            copies = new Copies(segment);
        }
        int recovered = copies.select(nextSequence, end == 0 ? Integer.MAX_VALUE : end);
        faults.accept(new Fault(problem, end == 0 ? 1 : end - nextSequence - recovered, inCheckpoint));
    }

    @Override
    public void close() {
        FrameWalker walker = queue;
        queue = null;
        try {
            if (walker != null) {
                walker.close();
            }
        } catch (IOException e) {
            // Nothing was written, so nothing is lost.
        }
    }
}
