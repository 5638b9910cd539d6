package dev.ktrail.journal;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Recording;
import java.nio.file.Path;

/** A recording directory, read without privileges, without writing and without Chronicle's classes. */
public final class Journal {
    private Journal() {}

    /** What a path holds. */
    public enum Content {
        /** Nothing is there, or an empty directory. */
        EMPTY,
        RECORDING,
        FOREIGN
    }

    public static Content inspect(Path directory) {
        throw new KtrailException("cannot read " + directory + ": the store is not built yet");
    }

    /** @throws KtrailException if it is no recording, is unreadable or has a newer format */
    public static Recording open(Path directory) {
        throw new KtrailException("cannot read " + directory + ": the store is not built yet");
    }
}
