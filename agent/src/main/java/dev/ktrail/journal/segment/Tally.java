package dev.ktrail.journal.segment;

import dev.ktrail.format.Blob;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.frame.FactPack;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Sums up a segment from its frames. Writing and rebuilding an index both use it, and so agree. */
public final class Tally {
    private static final int BLOB_NAME_LENGTH = 32;

    private final FrameDecoder decoder;
    private final Set<String> blobs = new HashSet<>();
    private @Nullable RunStarted run;
    private long firstNs = Long.MAX_VALUE;
    private long lastNs = Long.MIN_VALUE;
    private long minWallNs = Long.MAX_VALUE;
    private long maxWallNs = Long.MIN_VALUE;
    private long minOffsetNs = Long.MAX_VALUE;
    private long maxOffsetNs = Long.MIN_VALUE;
    private long firstOffsetNs;
    private long offsetNs;
    private int frames;
    private int contextFrames;
    private boolean marked;
    private boolean resumed;
    private boolean continued;

    public Tally(FrameDecoder decoder) {
        this.decoder = decoder;
    }

    public void add(Frame frame) {
        if (frame.kind() == Frame.END) {
            continued = frame.has(Frame.CONTINUED);
            return;
        }
        frames = frame.sequence() + 1;
        marked |= frame.kind() == Frame.MARK;
        resumed |= frame.has(Frame.RESUMED);
        if (frame.has(Frame.CONTEXT)) {
            contextFrames++;
            addContext(frame);
        }
        if (!frame.has(Frame.CHECKPOINT)) {
            // A run's first mark is 0.
            firstNs = frame.kind() == Frame.MARK && firstNs <= lastNs ? firstNs : Math.min(firstNs, frame.firstNs());
            lastNs = Math.max(lastNs, frame.lastNs());
        }
    }

    public Extent extent() {
        long first = firstNs <= lastNs ? firstNs : 0;
        long last = Math.max(first, lastNs);
        return new Extent(
                first,
                last,
                Math.min(minWallNs, first + firstOffsetNs),
                Math.max(maxWallNs, last + offsetNs),
                minOffsetNs,
                maxOffsetNs);
    }

    /** The header of the frame that ends the segment. */
    public Frame.Header end(boolean toBeContinued) {
        Extent extent = extent();
        int flags = (resumed ? Frame.RESUMED : 0) | (toBeContinued ? Frame.CONTINUED : 0);
        return new Frame.Header(Frame.END, flags, frames, -1, extent.firstNs(), extent.lastNs(), contextFrames);
    }

    public @Nullable RunStarted run() {
        return run;
    }

    /** Every string that could name a blob, so that facts of later releases keep theirs too. */
    public Set<String> blobs() {
        return blobs;
    }

    /** How many frames precede the end. */
    public int frames() {
        return frames;
    }

    public int contextFrames() {
        return contextFrames;
    }

    /** Whether the checkpoint is complete: the first mark follows it. */
    public boolean marked() {
        return marked;
    }

    boolean resumed() {
        return resumed;
    }

    public boolean continued() {
        return continued;
    }

    private void addContext(Frame frame) {
        try {
            for (FactPack.Entry entry : FactPack.split(decoder.payload(frame))) {
                String text = new String(entry.json(), StandardCharsets.ISO_8859_1);
                if (frame.kind() == Frame.START || text.startsWith("{\"clock_pair\"")) {
                    addClock(entry.timeNs(), FactCodec.decode(entry.json(), Tally::absent));
                } else {
                    addBlobs(text);
                }
            }
        } catch (DamagedException e) {
            // Whoever reads the segment reports it; a summary makes do with the rest.
        }
    }

    private void addClock(long timeNs, @Nullable Fact fact) {
        if (fact instanceof RunStarted started) {
            run = started;
            Long wallNs = started.wallNs();
            startAt(wallNs == null ? 0 : wallNs - started.monoNs());
        } else if (fact instanceof ClockPair pair) {
            long newOffsetNs = pair.wallNs() - pair.monoNs();
            if (timeNs <= firstNs || minOffsetNs > maxOffsetNs) {
                startAt(newOffsetNs);
                return;
            }
            minWallNs = Math.min(minWallNs, timeNs + newOffsetNs);
            maxWallNs = Math.max(maxWallNs, timeNs + offsetNs);
            minOffsetNs = Math.min(minOffsetNs, newOffsetNs);
            maxOffsetNs = Math.max(maxOffsetNs, newOffsetNs);
            offsetNs = newOffsetNs;
        }
    }

    private void startAt(long newOffsetNs) {
        firstOffsetNs = offsetNs = minOffsetNs = maxOffsetNs = newOffsetNs;
    }

    private void addBlobs(String json) {
        for (int quote = json.indexOf('"'); quote >= 0; quote = json.indexOf('"', quote + 1)) {
            int end = quote + 1;
            while (end < json.length() && HexFormat.isHexDigit(json.charAt(end))) {
                end++;
            }
            if (end - quote - 1 == BLOB_NAME_LENGTH && json.startsWith("\"", end)) {
                blobs.add(json.substring(quote + 1, end));
            }
        }
    }

    private static Blob absent(String name) {
        return Blob.stored(name, () -> ByteBuffer.allocate(0));
    }
}
