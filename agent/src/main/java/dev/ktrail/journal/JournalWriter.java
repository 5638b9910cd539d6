package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;
import dev.ktrail.worker.Worker;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicLongArray;
import org.jspecify.annotations.Nullable;

/**
 * Appends runs to a recording. One thread at a time calls {@link #accept} and {@link #close}; any thread may call the
 * rest. Once open it never throws for a fault of the store: it drops, counts, resumes and records the gap.
 */
public final class JournalWriter implements BatchSink, AutoCloseable {
    private final Store store;
    private final AtomicLongArray dropped = new AtomicLongArray(RecordStream.values().length);
    private volatile @Nullable RunWriter run;
    private boolean closed;

    private JournalWriter(Store store) {
        this.store = store;
    }

    /**
     * Creates or continues a recording.
     *
     * @throws KtrailException if the directory is foreign, unwritable or held by another recorder
     */
    public static JournalWriter open(JournalSettings settings) {
        return open(settings, false);
    }

    /** Like {@link #open}, but first deletes what an existing recording holds. It deletes nothing else. */
    public static JournalWriter overwrite(JournalSettings settings) {
        return open(settings, true);
    }

    private static JournalWriter open(JournalSettings settings, boolean overwrite) {
        StoreDirectory directory = new StoreDirectory(settings);
        try {
            directory.claim(overwrite);
            directory.createFolders();
            return new JournalWriter(new Store(settings, directory));
        } catch (IOException e) {
            directory.release();
            throw new KtrailException(
                    "cannot record to " + settings.directory() + ": " + FileErrors.reason(e)
                            + "; name a directory that this user can write, on a disk with free space",
                    e);
        }
    }

    /** Takes a run's start first. Marks should keep coming while idle: they drive pruning, syncing and recovery. */
    @Override
    public void accept(Batch batch) {
        RunWriter current = run;
        if (closed) {
            throw new IllegalStateException("the journal is closed");
        } else if (batch instanceof Batch.RunStart start) {
            if (current != null) {
                current.finish();
            }
            run = new RunWriter(store, start.run(), dropped);
        } else if (current == null) {
            throw new IllegalStateException("a run must start before its batches");
        } else if (batch instanceof Batch.Records records) {
            current.records(records);
        } else if (batch instanceof Batch.Note note) {
            current.note(note);
        } else if (batch instanceof Batch.Mark mark) {
            current.mark(mark);
        }
    }

    /** False while anything is being dropped. */
    public boolean storeUp() {
        RunWriter current = run;
        return current == null || current.up();
    }

    /** The recording's size in disk blocks. */
    public long bytes() {
        return store.bytes();
    }

    /** Records dropped because the store had failed, or destroyed in it. */
    public long dropped(RecordStream stream) {
        return dropped.get(stream.ordinal());
    }

    /** The worker that forces files to disk. It ends with {@link #close}. */
    public Worker syncWorker() {
        return store.syncer().worker();
    }

    /** Takes effect at the next mark. */
    public void retain(Retention retention) {
        store.retain(retention);
    }

    /** Seals the segments and waits until they are on disk. */
    @Override
    public void close() {
        RunWriter current = run;
        if (!closed) {
            closed = true;
            try (store) {
                if (current != null) {
                    current.finish();
                }
            }
        }
    }
}
