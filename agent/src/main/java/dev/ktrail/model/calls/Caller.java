package dev.ktrail.model.calls;

import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Location;
import org.jspecify.annotations.Nullable;

/**
 * A function that called a probed one or, where it has no name, the place of the call.
 *
 * @param location its offset is 0 if it has a symbol
 * @param address 0 unless there is no location
 */
public record Caller(@Nullable Location location, long address) {
    static Caller at(@Nullable Location site, long address) {
        if (site == null) {
            return new Caller(null, address);
        }
        return new Caller(
                site.symbol() == null ? site : new Location(site.symbol(), 0, site.module(), site.demangled()), 0);
    }

    /** Not escaped. */
    public String describe() {
        return Frames.describe(location, address);
    }
}
