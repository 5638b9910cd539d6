package dev.ktrail.journal;

import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.MemoryFile;
import java.io.EOFException;
import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import net.openhft.chronicle.bytes.MappedBytes;
import net.openhft.chronicle.core.io.BackgroundResourceReleaser;
import net.openhft.chronicle.core.io.Closeable;
import net.openhft.chronicle.queue.RollCycles;
import net.openhft.chronicle.queue.impl.ExcerptContext;
import net.openhft.chronicle.queue.impl.single.MetaDataKeys;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueBuilder;
import net.openhft.chronicle.queue.impl.single.SingleChronicleQueueStore;
import net.openhft.chronicle.wire.Wire;
import net.openhft.chronicle.wire.WireType;

/**
 * A Chronicle queue file in a memfd, and the only class that uses Chronicle. Chronicle writes through a mapping, and a
 * thread that faults on a frozen file system's page holds up every safepoint, so it never sees the real file. Its
 * appender needs a directory; this takes the appender's steps on the queue's store, less the locks and the rolling.
 */
final class MemoryQueue implements AutoCloseable {
    private static final int CHUNK_BYTES = 8 << 20;
    /** Mapped beyond each chunk; it must hold the largest frame. */
    private static final int OVERLAP_BYTES = 2 << 20;
    /** Chronicle's own index is small: we do not use it, and no checksum covers it. */
    private static final int INDEX_COUNT = 16;
    /** So wide that the index never outgrows the head, which is then all that Chronicle goes back to. */
    private static final int INDEX_SPACING = 1 << 20;

    private static final int MAX_RESIDENT_BYTES = 64 << 10;

    private final List<AutoCloseable> resources = new ArrayList<>();
    private final RandomAccessFile memory;
    private final SingleChronicleQueueStore store;
    private final Wires wires;
    private final int headBytes;
    private long documents;
    private long end;
    private long releasedTo;

    private record Wires(Wire wire, Wire wireForIndex, long timeoutMS) implements ExcerptContext {}

    MemoryQueue() throws IOException {
        try (Descriptor descriptor = MemoryFile.create("ktrail-queue")) {
            File file = new File(descriptor.procPath());
            memory = own(new RandomAccessFile(file, "rw"));
            MappedBytes bytes = own(MappedBytes.mappedBytes(file, CHUNK_BYTES, OVERLAP_BYTES));
            store = own(new SingleChronicleQueueStore(
                    RollCycles.FAST_DAILY, WireType.BINARY_LIGHT, bytes, INDEX_COUNT, INDEX_SPACING));
            headBytes = writeHead(wire(bytes));
            end = headBytes;
            wires = new Wires(wire(own(store.bytes())), wire(own(store.bytes())), 0);
        } catch (IOException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The length of Chronicle's header and index, which come first and change with every document. */
    int headBytes() {
        return headBytes;
    }

    /** Where the next document starts. */
    long end() {
        return end;
    }

    /** The documents before this one may read as zeros afterwards. */
    void append(Frame frame) throws IOException {
        if (end - releasedTo > MAX_RESIDENT_BYTES) {
            // Punches a hole; the mappings are good again once the length is back.
            long length = memory.length();
            memory.setLength(Layout.blocks(headBytes));
            memory.setLength(length);
            releasedTo = end;
        }
        Wire wire = wires.wire();
        wire.bytes().writeLimit(wire.bytes().capacity()).writePosition(end);
        long position = wire.enterHeader(OVERLAP_BYTES);
        wire.bytes().write(frame.bytes().array(), frame.bytes().arrayOffset(), frame.length());
        wire.updateHeader(position, false, 0);
        store.writePosition(position);
        store.setPositionForSequenceNumber(wires, documents++, position);
        end = position + Frame.documentBytes(frame.length());
    }

    /** Fills a buffer, and returns it flipped. */
    ByteBuffer read(ByteBuffer into, long position) throws IOException {
        while (into.hasRemaining()) {
            if (memory.getChannel().read(into, position + into.position()) < 0) {
                throw new EOFException("the queue in memory is cut short");
            }
        }
        return into.flip();
    }

    @Override
    public void close() {
        resources.reversed().forEach(Closeable::closeQuietly);
        resources.clear();
        // Chronicle leaves unmapping to a thread of its own, which ktrail switches off.
        BackgroundResourceReleaser.releasePendingResources();
    }

    private int writeHead(Wire wire) throws IOException {
        // Registers the short class names that a header holds.
        SingleChronicleQueueBuilder.addAliases();
        wire.writeFirstHeader();
        wire.writeEventName(MetaDataKeys.header).typedMarshallable(store);
        wire.padToCacheAlign();
        long headerEnd = wire.bytes().writePosition();
        store.initIndex(wire);
        int length = Frame.documentBytes((int) wire.bytes().writePosition() - Integer.BYTES);
        wire.updateFirstHeader(headerEnd);
        return length;
    }

    private <T extends AutoCloseable> T own(T resource) {
        resources.add(resource);
        return resource;
    }

    // A queue's documents are padded to four bytes, and the wire has no other switch for that.
    @SuppressWarnings("deprecation")
    private static Wire wire(MappedBytes bytes) {
        // The thread that closes the writer need not be the one that wrote.
        bytes.singleThreadedCheckDisabled(true);
        Wire wire = WireType.BINARY_LIGHT.apply(bytes);
        wire.usePadding(true);
        return wire;
    }
}
