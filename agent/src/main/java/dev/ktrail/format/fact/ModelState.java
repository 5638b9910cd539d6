package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;
import org.jspecify.annotations.Nullable;

/**
 * What the recorder had concluded of hooks from everything before {@code asOfNs}. Only a reader that starts at a
 * checkpoint uses it: there it is dated {@code asOfNs}, and followed by every record and fact since.
 *
 * @param missedNs when the recorder's model last missed records, which the recording may have; null if it never did
 */
public record ModelState(long asOfNs, Blob state, @Nullable Long missedNs) implements KernelFact {
    @Override
    public String checkpointKey() {
        return "model-state";
    }
}
