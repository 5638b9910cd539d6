package dev.ktrail.journal.read;

import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.journal.segment.Extent;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Summary;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A recording directory. Each call looks at it afresh, since a recorder may be at work. */
public final class StoredRecording implements Recording {
    /** The root, the streams and the blobs. */
    private static final int DIRECTORIES = RecordStream.values().length + 2;

    private final Catalog catalog;

    public StoredRecording(Path root) {
        catalog = new Catalog(root);
    }

    @Override
    public @Nullable Span span() {
        long first = Long.MAX_VALUE;
        long last = Long.MIN_VALUE;
        for (Run run : catalog.runs(0)) {
            for (Summary summary : run.segments()) {
                Extent extent = summary.extent();
                if (extent.dated()) {
                    first = Math.min(first, extent.minWallNs());
                    last = Math.max(last, extent.maxWallNs());
                }
            }
        }
        return first <= last ? new Span(first, last) : null;
    }

    @Override
    public long bytes() {
        long bytes = (long) DIRECTORIES * Layout.BLOCK_BYTES;
        for (Run run : catalog.runs(0)) {
            for (Summary summary : run.segments()) {
                bytes += summary.bytes();
            }
        }
        Path blobs = Layout.blobs(catalog.root());
        try {
            for (String name : Layout.names(blobs)) {
                bytes += Layout.blocks(Layout.size(blobs.resolve(name)));
            }
        } catch (IOException e) {
            throw Layout.unreadable(blobs, e);
        }
        return bytes;
    }

    @Override
    public BatchSource read(Query query) {
        return new JournalSource(catalog, query, runs -> Window.plan(runs, query));
    }

    @Override
    public BatchSource read(Query query, Position start) {
        return new JournalSource(catalog, query, runs -> Window.plan(runs, start));
    }
}
