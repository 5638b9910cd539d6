package dev.ktrail.journal.frame;

import dev.ktrail.format.KtrailException;
import java.nio.file.Path;

/** A recording that only a later release can read or continue. */
public final class NewerFormatException extends KtrailException {
    private static final long serialVersionUID = 1;

    public NewerFormatException(Path path, int version) {
        super("cannot use " + path + ": it has format version " + version + ", and this ktrail knows versions up to "
                + Frame.VERSION + "; install a newer ktrail");
    }
}
