package dev.ktrail.journal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where and how to store a recording.
 *
 * @param group who else may read it, by name or number
 * @param owner the user, by name or number, who gets a new recording; one that is continued keeps its owner
 * @param segmentBytes the size at which a segment ends; a small {@link Retention#maxBytes} lowers it
 * @param syncInterval how often written batches are forced to disk
 * @param warnings told, in one line for a person, when the store fails and when it recovers
 */
public record JournalSettings(
        Path directory,
        Retention retention,
        @Nullable String group,
        @Nullable String owner,
        long segmentBytes,
        Duration syncInterval,
        Consumer<String> warnings) {

    /** The defaults. Under sudo, the owner is the invoking user. */
    public static JournalSettings of(Path directory) {
        return new JournalSettings(
                directory,
                Retention.DEFAULT,
                null,
                System.getenv("SUDO_UID"),
                16L << 20,
                Duration.ofSeconds(5),
                warning -> {});
    }

    public JournalSettings withRetention(Retention value) {
        return new JournalSettings(directory, value, group, owner, segmentBytes, syncInterval, warnings);
    }

    public JournalSettings withGroup(@Nullable String value) {
        return new JournalSettings(directory, retention, value, owner, segmentBytes, syncInterval, warnings);
    }

    public JournalSettings withOwner(@Nullable String value) {
        return new JournalSettings(directory, retention, group, value, segmentBytes, syncInterval, warnings);
    }

    public JournalSettings withSegmentBytes(long value) {
        return new JournalSettings(directory, retention, group, owner, value, syncInterval, warnings);
    }

    public JournalSettings withSyncInterval(Duration value) {
        return new JournalSettings(directory, retention, group, owner, segmentBytes, value, warnings);
    }

    public JournalSettings withWarnings(Consumer<String> value) {
        return new JournalSettings(directory, retention, group, owner, segmentBytes, syncInterval, value);
    }
}
