package dev.ktrail.format.fact;

import java.util.List;

/** Every module that is loaded. */
public record ModuleTable(ReadTime read, List<KernelModule> modules) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "modules";
    }
}
