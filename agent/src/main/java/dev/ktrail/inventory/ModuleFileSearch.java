package dev.ktrail.inventory;

import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleFiles;
import dev.ktrail.format.fact.ModuleFiles.Entry;
import dev.ktrail.inventory.vendor.UncheckableException;
import dev.ktrail.inventory.vendor.VendorFiles;
import dev.ktrail.linux.Clocks;
import dev.ktrail.symbols.elf.ModuleSignature;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/**
 * Finds the file of each loading, and its signer. That takes unpacking the file, so for the kernel's own modules that are
 * older than the run it is done only if a rule asks.
 */
final class ModuleFileSearch {
    /** How long one step goes on to further modules. */
    private static final long STEP_NS = 200_000_000;

    private final KernelPaths paths;
    private final ModuleFolders folders;
    private Map<Integer, Entry> byLoading = Map.of();
    /** The loadings whose file is wanted whatever the rules say. */
    private final Set<Integer> notable = new HashSet<>();

    ModuleFileSearch(KernelPaths paths, ModuleFolders folders) {
        this.paths = paths;
        this.folders = folders;
    }

    /** Reads the build ids of new modules, which go with their folders. */
    void listed(List<KernelModule> modules, boolean atStart) {
        Map<Integer, Entry> next = new TreeMap<>();
        for (KernelModule module : modules) {
            Entry known = byLoading.get(module.loading());
            if (known == null && (!atStart || !KernelModule.isInTree(module.taints()))) {
                notable.add(module.loading());
            }
            if (known != null) {
                next.put(module.loading(), known);
            } else if (module.inode() != null || module.settled()) {
                String buildId = folders.buildId(module.name());
                boolean sameLoading = Objects.equals(module.inode(), folders.inode(module.name()));
                next.put(
                        module.loading(),
                        new Entry(module.name(), module.loading(), sameLoading ? buildId : null, false, null, null));
            }
        }
        notable.retainAll(modules.stream().map(KernelModule::loading).toList());
        byLoading = next;
    }

    ModuleFiles found() {
        return new ModuleFiles(List.copyOf(byLoading.values()));
    }

    /** Looks for some files, the newest module's first. Returns whether there was any to look for. */
    boolean step(boolean all) {
        List<Entry> wanted = byLoading.values().stream()
                .filter(entry -> !entry.sought() && (all || notable.contains(entry.loading())))
                .toList();
        if (wanted.isEmpty()) {
            return false;
        }
        String release = Objects.requireNonNullElse(KernelPaths.text(paths.of("proc/sys/kernel/osrelease")), "");
        VendorFiles files = new VendorFiles(paths.root(), release, VendorFiles.Given.NONE);
        long untilNs = Clocks.monotonicNanos() + STEP_NS;
        for (Entry entry : wanted.reversed()) {
            byLoading.put(entry.loading(), seek(files, entry));
            if (Clocks.monotonicNanos() > untilNs) {
                break;
            }
        }
        return true;
    }

    private static Entry seek(VendorFiles files, Entry module) {
        String buildId = module.buildId();
        Entry none = new Entry(module.name(), module.loading(), buildId, true, null, null);
        try {
            return buildId == null
                    ? none
                    : files.module(
                            module.name(),
                            () -> buildId,
                            (path, elf) -> new Entry(
                                    module.name(),
                                    module.loading(),
                                    buildId,
                                    true,
                                    path.toString(),
                                    ModuleSignature.signer(elf.appendix(ModuleSignature.MAX_BYTES))
                                            .orElse(null)));
        } catch (UncheckableException noSuchFile) {
            return none;
        }
    }
}
