package dev.ktrail.format.fact;

import java.util.List;

/** Every module that was loaded when the read began. All but the first take effect from the end of the read. */
public record ModuleTable(ReadTime read, List<KernelModule> modules) implements KernelFact {

    @Override
    public String checkpointKey() {
        return "modules";
    }
}
