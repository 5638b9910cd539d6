package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import org.jspecify.annotations.Nullable;

/** A place in kernel code that is hooked, or was until lately. */
final class Site {
    /** The address or, where the kernel hides addresses, a positive hash of the name. */
    long key;

    /** False while {@link #key} is only the function's address: an endbr64 may precede the call. */
    boolean exact = true;

    @Nullable
    Location location;

    SiteState state = SiteState.EMPTY;
    long pokedNs = Long.MIN_VALUE;

    /** The number of the latest reading that listed it. */
    int listedIn;

    Site(long key, @Nullable Location location) {
        this.key = key;
        this.location = location;
    }

    boolean hasAddress() {
        return key < 0;
    }

    long functionKey() {
        return location == null || location.symbol() == null || !hasAddress() ? key : key - location.offset();
    }

    /** BPF programs can be hooked too, but not through ftrace, so no list has them. */
    boolean isInBpfProgram() {
        return location != null && BpfPrograms.isProgram(location.symbol());
    }
}
