package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import java.util.List;

/** Modules and read-only data that no file could vouch for, as the recorder first read them from /proc/kcore. */
public record FirstReadings(List<Copy> copies) implements KernelFact {
    /** @param inode of a module's sysfs folder, which tells its loadings apart; 0 for the kernel image */
    public record Copy(long address, long inode, Blob bytes) {}

    @Override
    public String checkpointKey() {
        return "first-readings";
    }
}
