package dev.ktrail.daemon;

import dev.ktrail.format.Recording;
import dev.ktrail.format.UsageException;
import dev.ktrail.journal.Journal;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gets at the recording in two steps. An existing one is locked before the kernel is touched, and nothing is created
 * or deleted until the probes have attached, so that a mistyped command can simply be run again.
 */
final class StoreAccess implements AutoCloseable {
    private final Settings.Existing existing;
    private final JournalSettings settings;
    private final boolean continues;
    private @Nullable JournalWriter claimed;

    StoreAccess(Settings.Store store, Consumer<String> log) {
        existing = store.existing();
        settings = JournalSettings.of(store.directory())
                .withRetention(store.retention())
                .withGroup(store.group())
                .withWarnings(log);
        boolean present = Journal.inspect(store.directory()) != Journal.Content.EMPTY;
        continues = present && existing == Settings.Existing.CONTINUE;
        claimed = present ? JournalWriter.open(settings) : null;
        if (present && existing == Settings.Existing.REFUSE) {
            close();
            throw new UsageException("cannot record to " + store.directory() + ": it already holds a recording; add"
                    + " --append to continue it or --overwrite to replace it, or choose another with -o");
        }
    }

    /** What the recording holds of earlier runs; null if this is its first. */
    @Nullable
    Recording earlier() {
        return continues ? Journal.open(settings.directory()) : null;
    }

    /** Hands the writer over to the caller. */
    JournalWriter open() {
        if (existing == Settings.Existing.OVERWRITE) {
            close();
            return JournalWriter.overwrite(settings);
        }
        JournalWriter writer = claimed != null ? claimed : JournalWriter.open(settings);
        claimed = null;
        return writer;
    }

    @Override
    public void close() {
        if (claimed != null) {
            claimed.close();
            claimed = null;
        }
    }
}
