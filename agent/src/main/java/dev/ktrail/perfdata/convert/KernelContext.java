package dev.ktrail.perfdata.convert;

import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.FileErrors;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The facts about the kernel that a file comes with, from its {@code kcore_dir} or a kallsyms file that the user names.
 * Nothing is ever taken from the kernel that is running here.
 *
 * @param directory the {@code kcore_dir}, if there is one
 * @param kallsyms the user's file, which takes the place of the directory's
 */
public record KernelContext(
        @Nullable Path directory, @Nullable Path kallsyms, Consumer<String> warnings) {
    private static final int MAX_MODULES_FILE_BYTES = 4 << 20;
    private static final long MAX_MODULE_TEXT_BYTES = 256 << 20;
    private static final int MAX_DYNAMIC_TEXT_BYTES = 4096;
    private static final Pattern MODULE_LINE =
            Pattern.compile("(?m)^(\\S++) (\\d{1,12}) \\S++ \\S++ \\S++ 0x(\\p{XDigit}{16})(?: \\((\\w*+))?");

    /** @param read the time within which perf made its copies */
    List<Fact> facts(KernelMaps maps, ReadTime read, Problems problems) {
        SymbolListing listing = kallsyms != null ? named(kallsyms, maps) : copied(problems);
        List<Fact> facts = new ArrayList<>();
        facts.add(feature(
                Feature.KALLSYMS, listing != null, "kernel symbols; pass --kallsyms, or use perf record --kcore"));
        if (listing != null) {
            facts.add(new KernelSymbolTable(image(listing)));
            // The user's file may be from any time of the boot, so its trampolines say nothing of this one.
            if (kallsyms == null) {
                addDynamic(listing.dynamic(), maps);
            }
        }
        readModules(maps, listing, problems);
        try (Kcore kcore = openKcore(problems)) {
            if (kcore != null && !kcore.whole()) {
                problems.add(FileFormat.KCORE_DIRECTORY + "/kcore", "it is cut short or malformed");
            }
            facts.addAll(code(maps, listing, kcore, read));
        } catch (IOException e) {
            problems.add(FileFormat.KCORE_DIRECTORY + "/kcore", FileErrors.reason(e));
        }
        boolean baseline = facts.stream().anyMatch(TextBaseline.class::isInstance);
        facts.add(feature(Feature.KCORE, baseline, "copy of the kernel's code; use perf record --kcore"));
        return facts;
    }

    static Feature feature(String name, boolean available, String lack) {
        return new Feature(name, available, available ? null : "the file has no " + lack);
    }

    private @Nullable Path member(String name) {
        return directory != null && Files.isRegularFile(directory.resolve(name)) ? directory.resolve(name) : null;
    }

    private @Nullable Kcore openKcore(Problems problems) {
        Path file = member("kcore");
        try {
            return file == null ? null : Kcore.ofCopy(file);
        } catch (IOException e) {
            problems.add(FileFormat.KCORE_DIRECTORY + "/kcore", String.valueOf(e.getMessage()));
            return null;
        }
    }

    private @Nullable SymbolListing copied(Problems problems) {
        Path file = member(FileFormat.KALLSYMS_FILE);
        try {
            SymbolListing listing = file == null ? null : read(file, 0);
            if (directory != null && (listing == null || !listing.showsAddresses())) {
                problems.add(
                        FileFormat.KCORE_DIRECTORY + "/" + FileFormat.KALLSYMS_FILE,
                        "it is missing or has no addresses");
                return null;
            }
            return listing;
        } catch (IOException e) {
            problems.add(FileFormat.KCORE_DIRECTORY + "/" + FileFormat.KALLSYMS_FILE, FileErrors.reason(e));
            return null;
        }
    }

    /** The same kernel lies elsewhere at each boot, so a System.map or another boot's listing is moved into place. */
    private SymbolListing named(Path file, KernelMaps maps) {
        try {
            SymbolListing listing = read(file, 0);
            if (!listing.showsAddresses()) {
                throw new KtrailException("cannot use --kallsyms " + file + ": it lists no symbol with an address;"
                        + " copy /proc/kallsyms as root on the recorded machine");
            }
            long listed = listing.landmark(maps.landmark);
            long shift = listed == 0 || maps.landmarkAddress == 0 ? 0 : maps.landmarkAddress - listed;
            if (shift == 0) {
                return listing;
            }
            warnings.accept(file + " is not from the recorded boot: its symbols were moved into place, those of"
                    + " modules left out. Names are right only if the kernel build is the same");
            return SymbolListing.ofCopy(image(listing).open(), shift);
        } catch (IOException e) {
            throw new KtrailException(
                    "cannot read --kallsyms " + file + ": " + FileErrors.reason(e)
                            + "; name a copy of the recorded machine's /proc/kallsyms",
                    e);
        }
    }

    private static SymbolListing read(Path file, long shift) throws IOException {
        try (InputStream in = Files.newInputStream(file)) {
            return SymbolListing.ofCopy(in, shift);
        }
    }

    private static Blob image(SymbolListing copy) {
        return Objects.requireNonNull(copy.imageLines());
    }

    /** Kallsyms has no sizes, so each is taken to last a page, or until the next. */
    private static void addDynamic(NavigableMap<Long, Kallsyms.Entry> listed, KernelMaps maps) {
        listed.forEach((address, entry) -> {
            Long next = listed.higherKey(address);
            int length = next == null ? Page.BYTES : Math.clamp(next - address, 1, Page.BYTES);
            int kind = "bpf".equals(entry.module()) ? Ksymbol.KIND_BPF : Ksymbol.KIND_OOL;
            maps.dynamic.putIfAbsent(address, new DynamicSymbols.Region(address, length, kind, entry.name()));
        });
    }

    /** The copy of /proc/modules knows most, the file's mappings less, and symbols only where code lies. */
    private void readModules(KernelMaps maps, @Nullable SymbolListing listing, Problems problems) {
        Path file = member("modules");
        try (InputStream in = file == null ? InputStream.nullInputStream() : Files.newInputStream(file)) {
            Matcher line =
                    MODULE_LINE.matcher(new String(in.readNBytes(MAX_MODULES_FILE_BYTES), StandardCharsets.UTF_8));
            for (int count = 0; count < SymbolListing.MAX_MODULES && line.find(); count++) {
                long address = HexFormat.fromHexDigitsToLong(line.group(3));
                String taints = Objects.requireNonNullElse(line.group(4), "");
                maps.modules.put(
                        line.group(1), new KernelMaps.Placement(address, Long.parseLong(line.group(2)), taints));
            }
        } catch (IOException e) {
            problems.add(FileFormat.KCORE_DIRECTORY + "/modules", FileErrors.reason(e));
        }
        if (listing != null) {
            listing.extents()
                    .forEach((name, text) ->
                            maps.modules.putIfAbsent(name, new KernelMaps.Placement(text.from(), text.bytes(), "")));
        }
    }

    private static List<Fact> code(
            KernelMaps maps, @Nullable SymbolListing listing, @Nullable Kcore kcore, ReadTime read) throws IOException {
        List<Fact> facts = new ArrayList<>();
        facts.add(new ModuleTable(read, modules(maps, listing, kcore)));
        boolean listsBpf = maps.dynamic.values().stream().anyMatch(region -> region.kind() == Ksymbol.KIND_BPF);
        facts.add(new DynamicSymbols(read, listsBpf, List.copyOf(maps.dynamic.values())));
        long from = listing == null ? 0 : listing.textStart();
        long to = listing == null ? 0 : listing.textEnd();
        Blob text = kcore == null || from == 0 || to == 0 ? null : kcore.blob(from, to - from);
        if (text != null) {
            facts.add(new TextBaseline(read, from, text, false));
        }
        if (kcore != null) {
            ByteRuns runs = new ByteRuns();
            for (DynamicSymbols.Region region : maps.dynamic.values()) {
                runs.add(
                        region.address(),
                        kcore.readStored(region.address(), Math.min(region.length(), MAX_DYNAMIC_TEXT_BYTES)));
            }
            facts.add(new DynamicCode(read, DynamicCode.Scope.LISTED, runs.build()));
        }
        return facts;
    }

    private static List<KernelModule> modules(KernelMaps maps, @Nullable SymbolListing listing, @Nullable Kcore kcore)
            throws IOException {
        Blob lines = listing == null ? Blob.of(new byte[0]) : listing.moduleLines();
        List<KernelModule> modules = new ArrayList<>();
        long budget = MAX_MODULE_TEXT_BYTES;
        for (Map.Entry<String, KernelMaps.Placement> module : maps.modules.entrySet()) {
            KernelMaps.Placement place = module.getValue();
            SymbolListing.Extent code =
                    listing == null ? null : listing.extents().get(module.getKey());
            long bytes = code == null ? 0 : Math.min(Math.min(place.bytes(), code.to() - place.address()), budget);
            Blob text = kcore == null ? null : kcore.blob(place.address(), bytes);
            budget -= text == null ? 0 : text.size();
            modules.add(new KernelModule(
                    module.getKey(),
                    place.address(),
                    place.bytes(),
                    "Live",
                    place.taints(),
                    modules.size(),
                    null,
                    lines,
                    text));
        }
        return modules;
    }
}
