package dev.ktrail.format.fact;

import dev.ktrail.format.Blob;

/** The core kernel's lines of /proc/kallsyms. */
public record KernelSymbolTable(Blob kallsyms) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "kallsyms";
    }
}
