package dev.ktrail.journal;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSink;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.RecordStream;

/**
 * Appends runs to a recording. One thread calls {@link #accept} and {@link #close}; any thread may call the rest. Once
 * open it never throws for a fault of the store: it drops, counts, resumes and records the gap.
 */
public final class JournalWriter implements BatchSink, AutoCloseable {
    private JournalWriter() {}

    /**
     * Creates or continues a recording.
     *
     * @throws KtrailException if the directory is foreign, unwritable or held by another recorder
     */
    public static JournalWriter open(JournalSettings settings) {
        throw new KtrailException("cannot record to " + settings.directory() + ": the store is not built yet");
    }

    /** Like {@link #open}, but first deletes what an existing recording holds. It deletes nothing else. */
    public static JournalWriter overwrite(JournalSettings settings) {
        return open(settings);
    }

    /** Takes a run's start first. Marks should keep coming while idle: they drive pruning and recovery. */
    @Override
    public void accept(Batch batch) {}

    public boolean storeUp() {
        return false;
    }

    /** The recording's size in disk blocks. */
    public long bytes() {
        return 0;
    }

    /** Records dropped because the store had failed. */
    public long dropped(RecordStream stream) {
        return 0;
    }

    /** Takes effect at the next mark. */
    public void retain(Retention retention) {}

    @Override
    public void close() {}
}
