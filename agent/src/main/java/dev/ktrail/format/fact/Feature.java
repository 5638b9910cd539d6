package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Whether the recorder could use something that the kernel may lack or deny.
 *
 * @param name a fixed word, such as {@code text_poke} or {@code kcore}; also a metric label
 * @param available null if it could not be determined
 * @param detail what stands in the way, what is therefore missing, and the remedy
 */
public record Feature(
        String name, @Nullable Boolean available, @Nullable String detail) implements RunFact {

    @Override
    public String checkpointKey() {
        return "feature:" + name;
    }
}
