package dev.ktrail.probe.site;

import dev.ktrail.probe.spec.ProbeSpec;
import org.jspecify.annotations.Nullable;

/** Tells when a function's registers may not hold what its source and its calling convention say. */
public final class EntryDoubt {
    private EntryDoubt() {}

    /** The reason, or null. Whoever spells out a clone's name or address is taken to describe the clone. */
    public static @Nullable String of(ProbeSpec spec, @Nullable String symbol, boolean atEntry) {
        if (!atEntry) {
            return "it is not certain where the function keeps it at this place; name a register, as in n=%di:s32";
        }
        boolean unwitting = symbol != null
                && spec.place() == ProbeSpec.Place.NAME
                && CompilerSuffix.of(symbol) == CompilerSuffix.CLONE
                && !spec.name()
                        .contains(symbol.substring(
                                CompilerSuffix.sourceName(symbol).length()));
        return unwitting
                ? "the compiler may have dropped or moved it in its clone of the function; to read the clone's own"
                        + " arguments, write its name with the suffix"
                : null;
    }
}
