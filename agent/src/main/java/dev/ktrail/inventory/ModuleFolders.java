package dev.ktrail.inventory;

import dev.ktrail.format.Page;
import dev.ktrail.linux.Proc;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.SymbolListing.Extent;
import dev.ktrail.symbols.elf.KernelElf;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** What /sys/module says. A module's folder is made after it is listed, and removed before it ceases to be. */
final class ModuleFolders {
    private final Path root;

    ModuleFolders(KernelPaths paths) {
        root = paths.of("sys/module");
    }

    /** Built-in code with parameters has folders too. */
    List<String> names() {
        return Proc.names(root);
    }

    /** New at each loading; null if there is no such folder. */
    @Nullable
    Long inode(String module) {
        try {
            return (Long) Files.getAttribute(root.resolve(module), "unix:ino");
        } catch (IOException notYetOrNoLonger) {
            return null;
        }
    }

    /** Built-in code has no {@code initstate}. It is not read, since that is a BUG() in a state that it does not know. */
    boolean isLoadable(String module) {
        return Files.exists(root.resolve(module).resolve("initstate"));
    }

    @Nullable
    String buildId(String module) {
        try {
            return KernelElf.buildId(Files.readAllBytes(root.resolve(module).resolve("notes/.note.gnu.build-id")))
                    .orElse(null);
        } catch (IOException | MalformedException noneOrGone) {
            return null;
        }
    }

    String taints(String module) {
        return Objects.requireNonNullElse(KernelPaths.text(root.resolve(module).resolve("taint")), "")
                .replaceAll("[^A-Z]", "");
    }

    /** No file has the size of its text, so this ends with the page in which its last section of code starts. */
    @Nullable
    Extent text(String module) {
        TreeSet<Long> starts = new TreeSet<>();
        Path sections = root.resolve(module).resolve("sections");
        for (String name : Proc.names(sections)) {
            String address = name.startsWith(".text") || name.equals(".exit.text")
                    ? KernelPaths.text(sections.resolve(name))
                    : null;
            if (address != null && address.matches("0xffff\\p{XDigit}{12}")) {
                starts.add(Long.parseUnsignedLong(address.substring(2), 16));
            }
        }
        return starts.isEmpty() ? null : new Extent(starts.first() & -Page.BYTES, Page.end(starts.last()));
    }
}
