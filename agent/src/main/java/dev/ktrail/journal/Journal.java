package dev.ktrail.journal;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import dev.ktrail.journal.frame.Frame;
import dev.ktrail.journal.frame.NewerFormatException;
import dev.ktrail.journal.read.StoredRecording;
import dev.ktrail.journal.segment.Layout;
import dev.ktrail.journal.segment.Listing;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A recording directory, read without privileges, without writing and without Chronicle's classes. */
public final class Journal {
    /** What a file system of its own holds when new. */
    private static final List<String> BARE_MOUNT = List.of("lost+found");

    private Journal() {}

    /** What a path holds. */
    public enum Content {
        /** Nothing is there, or an empty directory. */
        EMPTY,
        RECORDING,
        FOREIGN
    }

    /** Throws a {@link KtrailException} if the path is unreadable, or a recording of a newer format. */
    public static Content inspect(Path directory) {
        if (Files.exists(directory) && !Files.isDirectory(directory)) {
            return Content.FOREIGN;
        }
        try {
            List<String> names = Layout.names(directory);
            int version = Layout.version(names);
            if (version > Frame.VERSION) {
                throw new NewerFormatException(directory, version);
            }
            if (names.isEmpty() || names.equals(BARE_MOUNT)) {
                return Content.EMPTY;
            }
            // Segments speak for themselves, should the marker be lost.
            return version > 0 || Listing.latestRun(directory) > 0 ? Content.RECORDING : Content.FOREIGN;
        } catch (IOException e) {
            throw Layout.unreadable(directory, e);
        }
    }

    /** Whether a recorder is at work there. Never call it in that recorder, which would lose its lock. */
    public static boolean isBeingRecorded(Path directory) {
        return RecordingLock.isHeld(Layout.marker(directory));
    }

    /** Throws a {@link KtrailException} if it is no recording, is unreadable or has a newer format. */
    public static Recording open(Path directory) {
        if (inspect(directory) == Content.RECORDING) {
            return new StoredRecording(directory);
        }
        String cause = Files.exists(directory) ? "it is not a ktrail recording" : "there is no such directory";
        throw new KtrailException(
                "cannot read " + directory + ": " + cause + "; name the directory that `ktrail record -o` wrote");
    }
}
