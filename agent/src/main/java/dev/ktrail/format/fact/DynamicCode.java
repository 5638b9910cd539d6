package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/**
 * Bytes of dynamic symbols that no poke has told, from /proc/kcore. It takes effect from the start of the read.
 *
 * @param runs in the layout of {@link dev.ktrail.format.ByteRuns}, one run a symbol
 */
public record DynamicCode(ReadTime read, Scope scope, Blob runs) implements KernelFact {

    /** Which symbols were read. */
    public enum Scope {
        /** Those of the latest {@link DynamicSymbols}. */
        LISTED,
        /** All BPF trampolines that exist; read soon after each new one. */
        BPF_TRAMPOLINES
    }

    @Override
    public String checkpointKey() {
        return "dynamic-code:" + scope;
    }
}
