package dev.ktrail.perfdata;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.perfdata.convert.Batcher;
import dev.ktrail.perfdata.convert.Importer;
import dev.ktrail.perfdata.convert.KernelContext;
import dev.ktrail.perfdata.convert.Metadata;
import dev.ktrail.perfdata.convert.Problems;
import dev.ktrail.perfdata.file.FileFormat;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** One pass over a perf.data. It decides in which order its files are read, and where marks can be set. */
final class PerfDataSource implements BatchSource {
    /** How far one ring's records are taken to be out of order, where there are no rounds to go by. */
    private static final long RING_DISORDER_NS = 10_000_000;

    private static final int RECORDS_PER_TURN = 256;

    /** A file of {@code perf record --threads}, which holds one ring, and how far in time it has been read. */
    private record Part(RecordReader reader, long reachedNs) {}

    private final Input input;
    private final Problems problems = new Problems();
    private final Metadata metadata;
    private final Batcher batcher;
    private final Importer importer;
    private final List<RecordReader> readers = new ArrayList<>();
    private final PriorityQueue<Part> parts = new PriorityQueue<>(Comparator.comparingLong(Part::reachedNs));
    private @Nullable RecordReader main;
    /** The latest time when the previous round ended. Once another has ended, every ring is read up to it. */
    private long roundNs;

    private boolean unfinished;
    private boolean finished;

    /** Closes the input when it is closed itself. */
    PerfDataSource(Input input, Set<RecordStream> streams, @Nullable KernelContext context) {
        this.input = input;
        this.metadata = new Metadata(input.name(), problems);
        this.batcher = new Batcher(streams);
        this.importer = new Importer(input.name(), input.seekable() == null, metadata, problems, context, batcher);
    }

    @Override
    public @Nullable Batch next() {
        try {
            Batch batch = batcher.poll();
            while (batch == null && !finished) {
                step();
                batch = batcher.poll();
            }
            return batch;
        } catch (IOException e) {
            throw input.failure(e);
        }
    }

    private void step() throws IOException {
        if (readers.isEmpty()) {
            open();
        } else if (main != null) {
            ByteBuffer record = main.next();
            if (record == null) {
                main = null;
            } else {
                take(main, record);
            }
        } else if (!parts.isEmpty()) {
            turn(parts.remove());
        } else {
            finished = true;
            importer.finish(unfinished || readers.stream().anyMatch(RecordReader::broken));
        }
    }

    private void open() throws IOException {
        FileChannel file = input.seekable();
        FileHeader.Data data = new FileHeader.Data(FileFormat.PIPE_HEADER_BYTES, -1);
        if (file != null) {
            ByteBuffer start = FileFormat.read(file, 0, FileFormat.PIPE_HEADER_BYTES);
            if (!Input.isPipeMode(start)) {
                data = new FileHeader(file, input.name(), metadata, problems).read();
                unfinished = data.bytes() <= 0;
            }
            file.position(Math.min(data.offset(), file.size()));
        }
        main = new RecordReader(input.channel(), input.name(), data, problems);
        readers.add(main);
        input.parts().forEach((name, channel) -> {
            readers.add(new RecordReader(channel, name, new FileHeader.Data(0, -1), problems));
            parts.add(new Part(readers.getLast(), 0));
        });
    }

    /** Reads on in the file that is furthest behind. */
    private void turn(Part part) throws IOException {
        importer.mark(part.reachedNs() - RING_DISORDER_NS);
        long reachedNs = part.reachedNs();
        for (int i = 0; i < RECORDS_PER_TURN; i++) {
            ByteBuffer record = part.reader().next();
            if (record == null) {
                return;
            }
            reachedNs = Math.max(reachedNs, take(part.reader(), record));
        }
        parts.add(new Part(part.reader(), reachedNs));
    }

    /** Returns the record's time, or 0. */
    private long take(RecordReader reader, ByteBuffer record) throws IOException {
        int type = FileFormat.type(record);
        if (type < FileFormat.RECORD_ATTR) {
            return importer.record(record, reader.file());
        }
        if (type == FileFormat.RECORD_ROUND && readers.size() == 1) {
            importer.mark(roundNs);
            roundNs = importer.latestNs();
        } else if (type == FileFormat.RECORD_TRACING_DATA && record.remaining() >= Integer.BYTES) {
            ByteBuffer formats = reader.payload(Integer.toUnsignedLong(record.getInt()), Metadata.MAX_SECTION_BYTES);
            metadata.feature(FileFormat.FEATURE_TRACING_DATA, formats);
        } else if (type == FileFormat.RECORD_AUXTRACE && record.remaining() >= Long.BYTES) {
            reader.payload(record.getLong(), 0);
        } else {
            problems.parse(reader.file(), "a record of perf's own", () -> metadata.record(record));
        }
        return 0;
    }

    @Override
    public List<Damage> damage() {
        return problems.list();
    }

    @Override
    public double progress() {
        long read = readers.stream().mapToLong(RecordReader::offset).sum();
        return finished ? 1 : Math.clamp(read / (double) Math.max(1, input.bytes()), 0, 1);
    }

    @Override
    public void close() {
        readers.forEach(RecordReader::close);
        input.close();
    }
}
