package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/**
 * What the recorder had concluded of hooks from everything before {@code asOfNs}. Only a reader that starts at a
 * checkpoint uses it: there it is dated {@code asOfNs}, and followed by every record and fact since.
 */
public record ModelState(long asOfNs, Blob state) implements KernelFact {
    @Override
    public String checkpointKey() {
        return "model-state";
    }
}
