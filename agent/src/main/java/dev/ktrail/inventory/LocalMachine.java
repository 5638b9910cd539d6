package dev.ktrail.inventory;

import dev.ktrail.inventory.code.Machine;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The kernel as a check of its code sees it. */
final class LocalMachine implements Machine {
    private final KernelPaths paths;
    private final ModuleWatch modules;

    LocalMachine(KernelPaths paths) {
        this.paths = paths;
        this.modules = new ModuleWatch(paths, new Features(), new ModuleFolders(paths));
    }

    @Override
    public Path root() {
        return paths.root();
    }

    @Override
    public Kcore kcore() throws IOException {
        try {
            return paths.kcore();
        } catch (IOException e) {
            throw new IOException(
                    "cannot read /proc/kcore: " + KernelPaths.reason(e) + "; " + KernelPaths.KCORE_REMEDY, e);
        }
    }

    @Override
    public @Nullable List<Loading> modules() {
        ModuleWatch.Listing listing = modules.list();
        return listing == null ? null : listing.loadings();
    }
}
