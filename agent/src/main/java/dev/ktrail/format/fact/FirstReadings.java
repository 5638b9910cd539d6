package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import java.util.List;

/**
 * Modules and read-only data that no file could vouch for, as the recorder first read them from /proc/kcore.
 *
 * @param asOfNs every poke and gap before this time is accounted for
 */
public record FirstReadings(long asOfNs, List<Copy> copies) implements KernelFact {
    /**
     * @param identity tells the loadings of a module apart
     * @param changes what has been written there since, as {@link dev.ktrail.format.ByteRuns}
     */
    public record Copy(long address, long identity, Blob bytes, Blob changes) {}

    @Override
    public String checkpointKey() {
        return "first-readings";
    }
}
