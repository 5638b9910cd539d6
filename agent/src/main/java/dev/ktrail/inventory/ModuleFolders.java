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
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.function.Predicate;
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
        NavigableMap<Long, String> code =
                sections(module, name -> name.startsWith(".text") || name.equals(".exit.text"));
        return code.isEmpty() ? null : new Extent(code.firstKey() & -Page.BYTES, Page.end(code.lastKey()));
    }

    /** Tells which addresses of a module's symbols are in the sections that the kernel frees once it has loaded. */
    LongPredicate initSections(String module) {
        NavigableMap<Long, String> sections = sections(module, _ -> true);
        return address -> {
            Map.Entry<Long, String> section = sections.floorEntry(address);
            return address < 0 && section != null && section.getValue().startsWith(".init");
        };
    }

    /** Their names by address; none if addresses are hidden. */
    private NavigableMap<Long, String> sections(String module, Predicate<String> wanted) {
        NavigableMap<Long, String> sections = new TreeMap<>();
        Path folder = root.resolve(module).resolve("sections");
        for (String name : Proc.names(folder)) {
            String address = wanted.test(name) ? KernelPaths.text(folder.resolve(name)) : null;
            if (address != null && address.matches("0xffff\\p{XDigit}{12}")) {
                sections.put(Long.parseUnsignedLong(address.substring(2), 16), name);
            }
        }
        return sections;
    }
}
