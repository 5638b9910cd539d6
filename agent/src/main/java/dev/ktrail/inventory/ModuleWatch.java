package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Follows /proc/modules, which is cheap to read, and remembers each loading's symbols. */
final class ModuleWatch {
    /** Code is kept for disassembly, of modules that came during the run or from outside the kernel's own tree. */
    private static final int MAX_TEXT_BYTES = 512 << 10;

    private static final int TEXT_BUDGET_BYTES = 4 << 20;

    private final KernelPaths paths;
    private final Features features;
    private boolean failed;
    private Map<String, KernelModule> known = Map.of();
    private int loadings;

    /** @param inode of its sysfs directory, which is new at each loading; null until that exists */
    private record Line(
            String name,
            long size,
            String state,
            long address,
            String taints,
            @Nullable Long inode) {}

    /** One reading of the list. */
    final class Listing {
        private final List<Line> lines;

        private Listing(List<Line> lines) {
            this.lines = lines;
        }

        /** The modules whose symbols must be read. */
        Set<String> unknown() {
            Set<String> names = new HashSet<>();
            for (Line line : lines) {
                KernelModule old = sameLoading(line);
                if (old == null || shedInitCode(old, line)) {
                    names.add(line.name());
                }
            }
            return names;
        }

        /** Whether one that was loading has shed its init code since. */
        boolean finishedLoading() {
            List<Line> loading = lines.stream()
                    .filter(line -> line.state().equals("Loading"))
                    .toList();
            Listing now = loading.isEmpty() ? null : list();
            return now != null
                    && now.lines.stream()
                            .anyMatch(line -> loading.stream()
                                    .anyMatch(old -> old.name().equals(line.name()) && line.size() < old.size()));
        }

        /**
         * Makes this the present state, and returns the modules with new symbols.
         *
         * @param symbols holds the lines of the {@link #unknown} ones
         * @param atStart whether the modules are older than the run
         */
        List<KernelModule> accept(SymbolListing symbols, boolean atStart) {
            Map<String, KernelModule> next = new TreeMap<>();
            List<KernelModule> found = new ArrayList<>();
            int budget = TEXT_BUDGET_BYTES - keptBytes();
            for (Line line : lines) {
                KernelModule old = sameLoading(line);
                if (old == null) {
                    boolean wanted = line.size() <= Math.min(budget, MAX_TEXT_BYTES)
                            && (!atStart || line.taints().matches(".*[OEK].*"));
                    Blob text = wanted ? readText(line, symbols) : null;
                    budget -= text == null ? 0 : text.size();
                    found.add(module(line, loadings++, line.inode(), symbols.moduleLines(), text));
                    next.put(line.name(), found.getLast());
                } else {
                    Long inode = line.inode() == null ? old.inode() : line.inode();
                    // It may have been unloaded while its symbols were being read again.
                    boolean shed = shedInitCode(old, line)
                            && symbols.lastFunction(line.name(), line.address(), line.size()) != 0;
                    Blob kallsyms = shed ? symbols.moduleLines() : old.kallsyms();
                    KernelModule module = module(line, old.loading(), inode, kallsyms, old.text());
                    next.put(line.name(), module);
                    if (shed) {
                        found.add(module);
                    }
                }
            }
            known = next;
            return found;
        }
    }

    ModuleWatch(KernelPaths paths, Features features) {
        this.paths = paths;
        this.features = features;
    }

    /** Null if it cannot be read. A kernel without modules has no list, which is the same as an empty one. */
    @Nullable
    Listing list() {
        Path file = paths.of("proc/modules");
        try {
            Listing listing =
                    parse(KernelPaths.provided(file) ? Files.readString(file, StandardCharsets.ISO_8859_1) : "");
            if (failed) {
                features.available(Feature.MODULE_LIST);
            }
            return listing;
        } catch (IOException e) {
            failed = true;
            features.missing(
                    Feature.MODULE_LIST,
                    "cannot read /proc/modules: " + FileErrors.reason(e),
                    "modules' code has no names",
                    "leave the file unmasked");
            return null;
        }
    }

    private Listing parse(String text) {
        List<Line> lines = new ArrayList<>();
        for (String line : text.split("\n", -1)) {
            // name size references users state address [(taints)]
            String[] fields = line.split(" ", -1);
            if (fields.length >= 6 && fields[5].startsWith("0x")) {
                lines.add(new Line(
                        fields[0],
                        Long.parseLong(fields[1]),
                        fields[4],
                        Long.parseUnsignedLong(fields[5].substring(2), 16),
                        fields.length > 6 ? fields[6].replaceAll("[^A-Z]", "") : "",
                        inode(fields[0])));
            }
        }
        return new Listing(lines);
    }

    /** By name. */
    List<KernelModule> present() {
        return List.copyOf(known.values());
    }

    private @Nullable KernelModule sameLoading(Line line) {
        KernelModule old = known.get(line.name());
        return old != null
                        && old.address() == line.address()
                        && (old.inode() == null
                                || line.inode() == null
                                || line.inode().equals(old.inode()))
                ? old
                : null;
    }

    /** Symbols that were read while it loaded name memory that is now free for others. */
    private static boolean shedInitCode(KernelModule old, Line line) {
        return line.state().equals("Live") && line.size() < old.size();
    }

    private int keptBytes() {
        int bytes = 0;
        for (KernelModule module : known.values()) {
            Blob text = module.text();
            bytes += text == null ? 0 : text.size();
        }
        return bytes;
    }

    private @Nullable Long inode(String module) {
        try {
            return (Long) Files.getAttribute(paths.of("sys/module/" + module), "unix:ino");
        } catch (IOException notYetOrNoLonger) {
            return null;
        }
    }

    /** A module's data may hold secrets, so nothing is kept beyond the page in which its last function starts. */
    private @Nullable Blob readText(Line line, SymbolListing symbols) {
        long last = symbols.lastFunction(line.name(), line.address(), line.size());
        if (last == 0) {
            return null;
        }
        byte[] text = new byte[(int) (Page.end(last) - line.address())];
        try (Kcore kcore = paths.kcore()) {
            kcore.read(line.address(), text);
            return Blob.of(text);
        } catch (IOException noKcore) {
            return null;
        }
    }

    private static KernelModule module(
            Line line, int loading, @Nullable Long inode, Blob symbols, @Nullable Blob text) {
        return new KernelModule(
                line.name(), line.address(), line.size(), line.state(), line.taints(), loading, inode, symbols, text);
    }
}
