package dev.ktrail.journal.read;

import dev.ktrail.format.RecordStream;
import dev.ktrail.journal.frame.FrameDecoder;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Listing;
import dev.ktrail.journal.segment.Segment;
import dev.ktrail.journal.segment.Summary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Answers what a recording's directory holds now. */
record Catalog(Path root) {

    /** The runs after {@code afterRun}, oldest first. */
    List<Run> runs(long afterRun) {
        TreeMap<Long, List<Summary>> runs = new TreeMap<>();
        try (FrameDecoder decoder = new FrameDecoder()) {
            // Samples first: of a live recording, their context then reaches at least as far as they do.
            for (RecordStream stream : List.of(RecordStream.values()).reversed()) {
                for (Segment segment : list(stream).segments()) {
                    Summary summary = segment.run() > afterRun ? Summary.of(segment, decoder) : null;
                    if (summary != null) {
                        runs.computeIfAbsent(segment.run(), run -> new ArrayList<>())
                                .add(summary);
                    }
                }
            }
        }
        List<Run> all = new ArrayList<>();
        runs.forEach((id, segments) -> all.add(new Run(id, segments)));
        return all;
    }

    /** The first segment of the same run and stream from {@code first} on. */
    @Nullable
    Summary from(Segment first) {
        try (FrameDecoder decoder = new FrameDecoder()) {
            for (Segment segment : list(first.stream()).segments()) {
                if (segment.run() == first.run() && segment.number() >= first.number()) {
                    Summary summary = Summary.of(segment, decoder);
                    if (summary != null) {
                        return summary;
                    }
                }
            }
        }
        return null;
    }

    /** Whether a later run has begun, which proves that this one writes no more. */
    boolean superseded(long run) {
        try {
            return Listing.latestRun(root) > run;
        } catch (IOException e) {
            throw Layout.unreadable(root, e);
        }
    }

    Listing list(RecordStream stream) {
        try {
            return Listing.of(root, stream);
        } catch (IOException e) {
            throw Layout.unreadable(root.resolve(stream.label()), e);
        }
    }
}
