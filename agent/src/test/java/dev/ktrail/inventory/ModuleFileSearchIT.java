package dev.ktrail.inventory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleFiles;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.GuestTest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Kernels;
import dev.ktrail.testing.Scratch;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Debian's modules, plain and compressed, against modinfo and readelf. No guest is booted. */
class ModuleFileSearchIT {
    /** Makes in a folder what sysfs would show of a module, and prints its file, signer and build id. */
    private static final String INSTALL = """
        release=$(cat "$1/release")
        mkdir -p proc/sys/kernel "sys/module/$2/notes"
        echo "$release" > proc/sys/kernel/osrelease
        ln -s "$1/lib" lib
        /sbin/modinfo -b "$PWD" -k "$release" -F filename "$2"
        /sbin/modinfo -b "$PWD" -k "$release" -F signer "$2"
        xz -dcf "$(/sbin/modinfo -b "$PWD" -k "$release" -F filename "$2")" > plain.ko
        objcopy --dump-section ".note.gnu.build-id=sys/module/$2/notes/.note.gnu.build-id" plain.ko
        readelf -n plain.ko | sed -n 's/.*Build ID: //p'
        """;

    @GuestTest
    @Kernels({Kernel.V5_10, Kernel.V6_12, Kernel.V7_3})
    void aModulesFileSignerAndBuildAreThoseThatTheToolsPrint(Kernel kernel) {
        // The second one's file has a dash.
        for (String name : List.of("dummy", "dm_mod")) {
            Path root = Scratch.directory("modules");
            List<String> told = Command.shell(INSTALL, kernel.folder(), name)
                    .in(root)
                    .run()
                    .ok()
                    .lines();
            KernelPaths paths = new KernelPaths(root, Optional::empty);
            ModuleFolders folders = new ModuleFolders(paths);
            ModuleFileSearch search = new ModuleFileSearch(paths, folders);

            search.listed(
                    List.of(new KernelModule(
                            name, 0, 0, "Live", "", 1, folders.inode(name), KernelStory.text(""), null)),
                    false);
            search.step(false);

            assertThat(told).hasSize(3).doesNotContain("");
            assertThat(search.found().modules())
                    .containsExactly(new ModuleFiles.Entry(name, 1, told.get(2), true, told.get(0), told.get(1)));
        }
    }
}
