package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/**
 * The kernel image's code, {@code _stext} to {@code _etext}, from /proc/kcore.
 *
 * @param scanned whether the recorder goes on to compare the kernel with it
 */
public record TextBaseline(ReadTime read, long address, Blob text, boolean scanned) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "text-baseline";
    }
}
