package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.inventory.code.Machine;
import dev.ktrail.linux.Proc;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Follows /proc/modules, which is cheap to read, and remembers each loading's symbols. */
final class ModuleWatch {
    /** Code is kept for disassembly, of modules that came during the run or from outside the kernel's own tree. */
    private static final int MAX_TEXT_BYTES = 512 << 10;

    private static final int TEXT_BUDGET_BYTES = 4 << 20;

    private static final Pattern USERS = Pattern.compile("(?m)^(\\S+ \\d+) \\S+ \\S+");

    private final KernelPaths paths;
    private final Features features;
    private final ModuleFolders folders;
    private boolean failed;
    private Map<String, KernelModule> known = Map.of();
    private int loadings;
    private String acceptedText = "";
    private @Nullable String acceptedUevents;

    /** The known modules of which kallsyms showed no code, or perhaps only some, since they left the list during its read. */
    private final Set<String> nameless = new HashSet<>();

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
        private final String text;
        private final @Nullable String uevents;
        private final boolean provided;

        private Listing(String text, @Nullable String uevents, List<Line> lines, boolean provided) {
            this.uevents = uevents;
            this.text = text;
            this.lines = lines;
            this.provided = provided;
        }

        /** False if /proc has no such file. */
        boolean provided() {
            return provided;
        }

        Set<String> names() {
            return lines.stream().map(Line::name).collect(Collectors.toSet());
        }

        List<String> live() {
            return lines.stream()
                    .filter(line -> line.state().equals("Live"))
                    .map(Line::name)
                    .toList();
        }

        List<Machine.Loading> loadings() {
            return lines.stream()
                    .map(line -> new Machine.Loading(
                            line.name(),
                            line.address(),
                            line.size(),
                            line.state().equals("Live"),
                            line.taints().contains("K"),
                            Objects.requireNonNullElse(line.inode(), 0L)))
                    .toList();
        }

        /** The modules whose symbols must be read. */
        Set<String> unknown() {
            Set<String> names = new HashSet<>();
            for (Line line : lines) {
                KernelModule old = sameLoading(line);
                if (old == null || hasOtherSymbols(old, line)) {
                    names.add(line.name());
                }
            }
            return names;
        }

        /**
         * The symbols of those modules. The kernel keeps all of a livepatch's, so kallsyms goes on listing its init code
         * when that memory is another module's.
         */
        SymbolListing.ModuleFilter wantedSymbols() {
            Set<String> names = unknown();
            Map<String, LongPredicate> freed = new HashMap<>();
            for (Line line : lines) {
                if (names.contains(line.name())
                        && line.taints().contains("K")
                        && !line.state().equals("Loading")) {
                    freed.put(line.name(), folders.initSections(line.name()));
                }
            }
            return (module, address) -> names.contains(module)
                    && !freed.getOrDefault(module, _ -> false).test(address);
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
        List<KernelModule> accept(SymbolListing symbols, boolean atStart, HiddenSearch.Outcome unlisted) {
            Map<String, KernelModule> next = new TreeMap<>();
            List<KernelModule> found = new ArrayList<>();
            int budget = TEXT_BUDGET_BYTES - keptBytes();
            Set<String> stayed = (unknown().isEmpty() ? this : Objects.requireNonNullElse(list(), this)).names();
            for (Line line : lines) {
                KernelModule old = sameLoading(line);
                if (old == null) {
                    boolean wanted = line.size() <= Math.min(budget, MAX_TEXT_BYTES)
                            && (!atStart || line.taints().matches(".*[OEK].*"));
                    Blob code = wanted ? readText(line, symbols) : null;
                    budget -= code == null ? 0 : code.size();
                    found.add(module(line, loadings++, line.inode(), symbols.moduleLines(), code));
                    next.put(line.name(), found.getLast());
                    if (symbols.extents().containsKey(line.name()) && stayed.contains(line.name())) {
                        nameless.remove(line.name());
                    } else {
                        nameless.add(line.name());
                    }
                } else {
                    Long inode = line.inode() == null ? old.inode() : line.inode();
                    // It may have been unloaded while its symbols were being read again.
                    boolean renamed = hasOtherSymbols(old, line)
                            && stayed.contains(line.name())
                            && symbols.lastFunction(line.name(), line.address(), line.size()) != 0;
                    Blob kallsyms = renamed ? symbols.moduleLines() : old.kallsyms();
                    KernelModule module = module(line, old.loading(), inode, kallsyms, old.text());
                    next.put(line.name(), module);
                    if (renamed) {
                        nameless.remove(line.name());
                        found.add(module);
                    }
                }
            }
            unlisted.hidden().forEach((name, sighting) -> {
                KernelModule module = hidden(name, sighting);
                next.put(name, module);
                if (nameless.contains(name) && !module.equals(known.get(name))) {
                    found.add(module);
                }
            });
            known.values().stream()
                    .filter(module -> unlisted.undecided().contains(module.name()))
                    .forEach(module -> next.put(module.name(), module));
            nameless.retainAll(next.keySet());
            known = next;
            acceptedText = text;
            acceptedUevents = uevents;
            return found;
        }
    }

    ModuleWatch(KernelPaths paths, Features features, ModuleFolders folders) {
        this.folders = folders;
        this.paths = paths;
        this.features = features;
    }

    /** Null if it cannot be read. A kernel without modules has no list, which is the same as an empty one. */
    @Nullable
    Listing list() {
        Path file = paths.of("proc/modules");
        try {
            Listing listing = KernelPaths.provided(file)
                    ? parse(uevents(), Files.readString(file, StandardCharsets.ISO_8859_1))
                    : new Listing("", null, List.of(), false);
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

    /** Whether the list reads as the one last accepted, but for the users. A module may have been loaded anew in its old place. */
    boolean looksUnchanged() {
        String text = Proc.read(paths.of("proc/modules").toString());
        return text != null && (text.equals(acceptedText) || withoutUsers(text).equals(withoutUsers(acceptedText)));
    }

    /** Whether the kernel has sent no uevent since that list, as it does for each loading and unloading. */
    boolean sentNoUevent() {
        return acceptedUevents != null && acceptedUevents.equals(uevents());
    }

    private @Nullable String uevents() {
        return KernelPaths.text(paths.of("sys/kernel/uevent_seqnum"));
    }

    private static String withoutUsers(String list) {
        return USERS.matcher(list).replaceAll("$1");
    }

    private Listing parse(@Nullable String uevents, String text) {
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
                        folders.inode(fields[0])));
            }
        }
        return new Listing(text, uevents, lines, true);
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

    /**
     * Symbols that were read while it loaded name memory that is now free for others, and kallsyms has none of a module
     * while it is hidden.
     */
    private static boolean hasOtherSymbols(KernelModule old, Line line) {
        return old.hidden() || (line.state().equals("Live") && line.size() < old.size());
    }

    /** Whether a module was listed, but was not in kallsyms to the end of its read. */
    boolean lacksSymbols(KernelModule module) {
        return !module.hidden() && module.address() != 0 && nameless.contains(module.name());
    }

    private KernelModule hidden(String name, HiddenSearch.Sighting sighting) {
        KernelModule old = known.get(name);
        Long inode = sighting.inode();
        SymbolListing.Extent text = sighting.text();
        if (old == null || (inode != null && old.inode() != null && !inode.equals(old.inode()))) {
            nameless.add(name);
            old = new KernelModule(name, 0, 0, "", sighting.taints(), loadings++, inode, Blob.of(new byte[0]), null);
        }
        long address = old.address();
        long size = old.size();
        // With no symbols to tell where its code ends, all of its size is taken for code.
        if (nameless.contains(name) && (!old.hidden() || address == 0)) {
            address = text == null ? address : text.from();
            size = text == null ? Math.min(size, Page.BYTES) : text.bytes();
        }
        return new KernelModule(
                name,
                address,
                size,
                KernelModule.HIDDEN,
                old.taints(),
                old.loading(),
                old.inode(),
                nameless.contains(name) ? Blob.of(new byte[0]) : old.kallsyms(),
                old.text());
    }

    private int keptBytes() {
        int bytes = 0;
        for (KernelModule module : known.values()) {
            Blob text = module.text();
            bytes += text == null ? 0 : text.size();
        }
        return bytes;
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
