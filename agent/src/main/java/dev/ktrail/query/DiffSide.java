package dev.ktrail.query;

import dev.ktrail.format.UsageException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.ZoneId;
import org.jspecify.annotations.Nullable;

/**
 * A side of {@code diff} as the user typed it: {@code REC}, {@code REC@TIME} or {@code live}.
 *
 * @param path null for the running kernel
 * @param at null for the recording's end
 */
public record DiffSide(@Nullable Path path, @Nullable TimeSpec at) {
    public static final String LIVE = "live";

    /** A time holds neither {@code @} nor {@code /}, so only the last of those can start one. A path that exists has none. */
    public static DiffSide parse(String text, ZoneId zone) {
        if (text.equals(LIVE)) {
            return new DiffSide(null, null);
        }
        int split = text.lastIndexOf('@');
        if (split <= 0 || split < text.lastIndexOf('/') || exists(text)) {
            return new DiffSide(Path.of(text), null);
        }
        String path = text.substring(0, split);
        if (path.equals(LIVE)) {
            throw new UsageException("'" + text + "': the running kernel has no past; write live alone, or ./" + text
                    + " for a recording of that name");
        }
        if (!exists(path)) {
            throw new UsageException("neither " + text + " nor " + path + " exists; a side is REC, REC@TIME or live");
        }
        return new DiffSide(Path.of(path), TimeSpec.parse(text.substring(split + 1), zone));
    }

    private static boolean exists(String path) {
        // One that cannot be looked at gets the better message when it is opened.
        return !Files.notExists(Path.of(path), LinkOption.NOFOLLOW_LINKS);
    }
}
