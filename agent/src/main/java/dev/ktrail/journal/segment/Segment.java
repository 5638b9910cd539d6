package dev.ktrail.journal.segment;

import dev.ktrail.format.RecordStream;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Names one Chronicle queue of a recording: {@code STREAM/RUN-NUMBER/}.
 *
 * @param run grows from one run to the next
 * @param number counts a stream's segments within the run, from 0
 */
public record Segment(Path root, RecordStream stream, long run, int number) implements Comparable<Segment> {
    /** Chronicle's name for cycle 0 of its default roll cycle. */
    private static final String QUEUE_FILE = "19700101F.cq4";

    private static final int RUN_DIGITS = 13;
    private static final int NUMBER_DIGITS = 6;

    /** Null unless the name is exactly one that {@link #name} gives. */
    static @Nullable Segment parse(Path root, RecordStream stream, String name) {
        int dash = name.indexOf('-');
        if (dash != RUN_DIGITS) {
            return null;
        }
        try {
            Segment segment = new Segment(
                    root,
                    stream,
                    Long.parseLong(name, 0, dash, 10),
                    Integer.parseInt(name, dash + 1, name.length(), 10));
            return segment.number >= 0 && segment.name().equals(name) ? segment : null;
        } catch (NumberFormatException e) {
            return null;
        }
    }

    public String name() {
        return padded(run, RUN_DIGITS)
                .append('-')
                .append(padded(number, NUMBER_DIGITS))
                .toString();
    }

    public Path directory() {
        return root.resolve(stream.label()).resolve(name());
    }

    public Path queueFile() {
        return directory().resolve(QUEUE_FILE);
    }

    public Path indexFile() {
        return directory().resolve("index");
    }

    /** Chronicle's locks, which earlier releases kept while a segment was open. */
    public Path metadataFile() {
        return directory().resolve("metadata.cq4t");
    }

    /** An empty file that says this segment and all before it in the stream were pruned. */
    public Path tombstone() {
        return directory().resolveSibling(name() + Listing.TOMBSTONE_SUFFIX);
    }

    @Override
    public int compareTo(Segment other) {
        return run != other.run ? Long.compare(run, other.run) : Integer.compare(number, other.number);
    }

    private static StringBuilder padded(long value, int digits) {
        String text = Long.toString(value);
        return new StringBuilder()
                .repeat('0', Math.max(0, digits - text.length()))
                .append(text);
    }
}
