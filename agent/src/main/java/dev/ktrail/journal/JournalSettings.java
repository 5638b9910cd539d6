package dev.ktrail.journal;

import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Where and how to store a recording.
 *
 * @param group who else may read it, by name or number
 * @param owner the user, by name or number, who gets a new recording; one that is continued keeps its owner
 * @param segmentBytes the size at which a segment ends; a small {@link Retention#maxBytes} lowers it
 * @param warnings told, in one line for a person, when the store fails and when it recovers
 */
public record JournalSettings(
        Path directory,
        Retention retention,
        @Nullable String group,
        @Nullable String owner,
        long segmentBytes,
        Consumer<String> warnings) {

    /** The defaults. Under sudo, the owner is the invoking user. */
    public static JournalSettings of(Path directory) {
        return new JournalSettings(
                directory, Retention.DEFAULT, null, System.getenv("SUDO_UID"), 16L << 20, warning -> {});
    }

    public JournalSettings withRetention(Retention value) {
        return new JournalSettings(directory, value, group, owner, segmentBytes, warnings);
    }

    public JournalSettings withGroup(@Nullable String value) {
        return new JournalSettings(directory, retention, value, owner, segmentBytes, warnings);
    }

    public JournalSettings withOwner(@Nullable String value) {
        return new JournalSettings(directory, retention, group, value, segmentBytes, warnings);
    }

    public JournalSettings withSegmentBytes(long value) {
        return new JournalSettings(directory, retention, group, owner, value, warnings);
    }

    public JournalSettings withWarnings(Consumer<String> value) {
        return new JournalSettings(directory, retention, group, owner, segmentBytes, value);
    }
}
