package dev.ktrail.perfdata;

import dev.ktrail.format.KtrailException;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.ReadableByteChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The open files of one pass. */
final class Input implements AutoCloseable {
    private final String name;
    private final ReadableByteChannel channel;
    private final @Nullable FileChannel seekable;
    private final Map<String, FileChannel> parts = new LinkedHashMap<>();
    private final List<Closeable> owned = new ArrayList<>();
    private long bytes;

    private Input(String name, ReadableByteChannel channel, @Nullable FileChannel seekable) {
        this.name = name;
        this.channel = channel;
        this.seekable = seekable;
    }

    /** A file, and those that {@code perf record --threads} wrote beside it. */
    static Input open(String name, Path file, List<Path> parts) throws IOException {
        FileChannel channel = FileChannel.open(file);
        Input input = new Input(name, channel, channel);
        input.owned.add(channel);
        try {
            input.bytes = channel.size();
            for (Path path : parts) {
                FileChannel part = FileChannel.open(path);
                input.owned.add(part);
                input.parts.put(String.valueOf(path.getFileName()), part);
                input.bytes += part.size();
            }
            return input;
        } catch (IOException e) {
            input.close();
            throw e;
        }
    }

    /** A file that outlives the pass. */
    static Input borrow(String name, FileChannel file) throws IOException {
        Input input = new Input(name, file, file);
        input.bytes = file.size();
        return input;
    }

    /** A stream in pipe mode, whose header has been read. */
    static Input live(String name, ReadableByteChannel stream) {
        return new Input(name, stream, null);
    }

    static boolean isPipeMode(ByteBuffer start) {
        return start.limit() >= FileFormat.PIPE_HEADER_BYTES && start.getLong(8) == FileFormat.PIPE_HEADER_BYTES;
    }

    String name() {
        return name;
    }

    ReadableByteChannel channel() {
        return channel;
    }

    @Nullable
    FileChannel seekable() {
        return seekable;
    }

    Map<String, FileChannel> parts() {
        return parts;
    }

    long bytes() {
        return bytes;
    }

    KtrailException failure(IOException cause) {
        return PerfData.unreadable(name, cause);
    }

    @Override
    public void close() {
        try {
            for (Closeable file : owned) {
                file.close();
            }
        } catch (IOException e) {
            throw failure(e);
        }
    }
}
