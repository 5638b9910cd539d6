package dev.ktrail.format.fact;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the loaded modules came from. One follows the {@link ModuleTable} that first lists a module. */
public record ModuleFiles(List<Entry> modules) implements KernelFact {
    /**
     * Null means unknown.
     *
     * @param loading that of its {@link KernelModule}
     * @param sought whether its file has been looked for
     * @param file an installed file that has the running module's build id
     * @param signer whom that file's signature names
     */
    public record Entry(
            String name,
            int loading,
            @Nullable String buildId,
            boolean sought,
            @Nullable String file,
            @Nullable String signer) {}

    @Override
    public String checkpointKey() {
        return "module_files";
    }
}
