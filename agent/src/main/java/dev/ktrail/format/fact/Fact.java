package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Something that the recorder learnt outside the rings. Each is a record that {@link FactCodec} stores as JSON under
 * its snake-case names. Stored facts must stay readable, so never rename one, and make new components nullable.
 */
public sealed interface Fact permits RunFact, TaskFact, ProbeFact, KernelFact {

    /** A checkpoint repeats the latest fact of each key in its stream, and no fact whose key is null. */
    default @Nullable String checkpointKey() {
        return null;
    }
}
