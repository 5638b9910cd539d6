package dev.ktrail.bench;

import dev.ktrail.format.RecordStream;
import dev.ktrail.journal.frame.FactPack;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.frame.FrameEncoder;
import dev.ktrail.journal.frame.FrameWalker;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.testing.Command;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * Lengthens a recording with copies of itself whose clocks are set back. Playing ten months would take most of an hour.
 * The copies share the blobs, so their saved states keep the dates of the original.
 */
final class EarlierHistory implements AutoCloseable {
    private static final Pattern WALL_CLOCK = Pattern.compile("(?<=\"wall_ns\":)\\d+");
    private static final byte[] END_OF_QUEUE = {0, 0, 0, (byte) 0xc0};

    private final FrameDecoder decoder = new FrameDecoder();
    private final FrameEncoder encoder = new FrameEncoder();

    void lengthen(Path original, Path longer, int times, long spanNs) throws IOException {
        Command.of("cp", "-alT", original, longer).run().ok();
        for (RecordStream stream : RecordStream.values()) {
            for (Segment segment : Listing.of(original, stream).segments()) {
                for (long backNs = spanNs; backNs < times * spanNs; backNs += spanNs) {
                    Segment copy = new Segment(longer, stream, segment.run() - backNs / 1_000_000, segment.number());
                    Files.createDirectory(copy.directory());
                    copy(segment.indexFile(), copy.indexFile(), backNs, new byte[0]);
                    copy(segment.queueFile(), copy.queueFile(), backNs, END_OF_QUEUE);
                }
            }
        }
    }

    private void copy(Path from, Path to, long backNs, byte[] tail) throws IOException {
        try (FrameWalker frames = new FrameWalker(from, 0);
                OutputStream out = new BufferedOutputStream(Files.newOutputStream(to), 1 << 16)) {
            for (Frame frame = frames.next(true); frame != null; frame = frames.next(true)) {
                out.write(setBack(frame, backNs).toDocument());
            }
            out.write(tail);
        }
    }

    private Frame setBack(Frame frame, long backNs) {
        if (frame.kind() == Frame.END) {
            ByteBuffer extent = ByteBuffer.allocate(frame.rawLength()).order(ByteOrder.LITTLE_ENDIAN);
            extent.put(0, frame.bytes(), Frame.HEADER_BYTES, frame.rawLength());
            for (int at = 0; at < extent.limit(); at += Long.BYTES) {
                extent.putLong(at, extent.getLong(at) - backNs);
            }
            return with(frame, extent);
        }
        // Only a start and a clock pair hold the wall clock, and both are short.
        if (!frame.has(Frame.CONTEXT) || (frame.kind() != Frame.START && frame.rawLength() > 128)) {
            return frame;
        }
        FactPack.Entry fact = FactPack.split(decoder.payload(frame)).getFirst();
        String json = WALL_CLOCK
                .matcher(new String(fact.json(), StandardCharsets.UTF_8))
                .replaceAll(time -> Long.toString(Long.parseLong(time.group()) - backNs));
        return with(
                frame,
                new FactPack()
                        .add(fact.timeNs(), json.getBytes(StandardCharsets.UTF_8))
                        .payload());
    }

    private Frame with(Frame frame, ByteBuffer payload) {
        int flags = frame.bytes().get(15);
        return encoder.encode(
                new Frame.Header(
                        frame.kind(),
                        flags,
                        frame.sequence(),
                        frame.cpu(),
                        frame.firstNs(),
                        frame.lastNs(),
                        frame.count()),
                payload);
    }

    @Override
    public void close() {
        decoder.close();
        encoder.close();
    }
}
