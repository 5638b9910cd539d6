package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/** The kernel image's code, {@code _stext} to {@code _etext}, from /proc/kcore. */
public record TextBaseline(ReadTime read, long address, Blob text) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "text-baseline";
    }
}
