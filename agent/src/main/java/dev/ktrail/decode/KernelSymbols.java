package dev.ktrail.decode;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Recent;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.symbols.FunctionNames;
import dev.ktrail.symbols.Kallsyms;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kernel's symbols as they are at the decoder's present time. */
public final class KernelSymbols implements Listener {
    private static final int MAX_REMEMBERED = 4096;

    private final Context context;
    private final KernelModules modules;
    private final TreeMap<Long, Dynamic> dynamic = new TreeMap<>();
    /** When each address last had a KSYMBOL record. */
    private final Recent<Long, Long> recordedNs = new Recent<>(MAX_REMEMBERED);

    private @Nullable Blob imageLines;
    /** Parsed at the first question, and kept across runs for as long as the lines stay the same. */
    private @Nullable Kallsyms parsedImage;

    private boolean imageKnown;
    private boolean dynamicListed;

    /**
     * A named stretch of kernel memory.
     *
     * @param address 0 if the kernel hid it
     * @param length up to the next symbol, unless a KSYMBOL record gave it
     * @param module null for the kernel image and for dynamic code
     */
    public record Symbol(
            long address,
            long length,
            String name,
            @Nullable String module) {}

    /**
     * Code outside the kernel image and its modules.
     *
     * @param kind {@link Ksymbol#KIND_BPF} or {@link Ksymbol#KIND_OOL}
     * @param listed whether it is known from kallsyms rather than from a record, so that its length is an estimate
     */
    public record Dynamic(long address, long length, int kind, String name, boolean listed) {}

    /**
     * A module came or went.
     *
     * @param observed whether a tracepoint said so; otherwise it happened at some time since the previous listing
     * @param taints the letters of /proc/modules, if the tracepoint of its loading gave them
     */
    public record ModuleChange(
            String name,
            boolean loaded,
            boolean observed,
            @Nullable String taints) {
        public static ModuleChange inferred(String name, boolean loaded) {
            return new ModuleChange(name, loaded, false, null);
        }
    }

    KernelSymbols(Context context) {
        this.context = context;
        this.modules = new KernelModules(context);
    }

    public @Nullable Location resolve(long address) {
        Symbol symbol = symbolAt(address);
        if (symbol != null) {
            return new Location(symbol.name(), address - symbol.address(), symbol.module());
        }
        LoadedModule module = modules.at(address);
        return module == null ? null : new Location(null, address - module.address(), module.name());
    }

    public @Nullable Symbol symbolAt(long address) {
        Dynamic region = dynamicAt(address);
        if (region != null) {
            return symbol(region);
        }
        if (inImage(address)) {
            return symbol(image(), image().floor(address), address + 1);
        }
        LoadedModule module = modules.at(address);
        return module == null ? null : module.symbolAt(address);
    }

    /** Every symbol of that name: the kernel image's, the modules', then dynamic ones, each in address order. */
    public List<Symbol> named(String name) {
        List<Symbol> found = new ArrayList<>(1);
        addNamed(image(), name, 0, found);
        for (LoadedModule module : modules.all()) {
            addNamed(module.symbols(), name, module.address() + module.size(), found);
        }
        for (Dynamic region : dynamic.values()) {
            if (region.name().equals(name)) {
                found.add(symbol(region));
            }
        }
        return found;
    }

    /** Of the kernel image and the loaded modules. */
    public FunctionNames functionNames() {
        return new FunctionNames(
                image().size() == 0
                        ? List.of()
                        : Stream.concat(
                                        Stream.of(image()),
                                        modules.all().stream().map(LoadedModule::symbols))
                                .toList());
    }

    /** Whether kallsyms places the address in the kernel image, code or data. */
    public boolean inImage(long address) {
        Kallsyms image = image();
        // Per-CPU offsets are listed too, and sort first.
        int first = image.above(Long.MAX_VALUE);
        return first < image.size() && address >= image.address(first) && address <= image.address(image.size() - 1);
    }

    /** With execmem's ROX cache, the page after a module's code can be any module's init code. */
    boolean packsModuleCode() {
        return !image().named("execmem_cache_clean").isEmpty();
    }

    /** In address order. */
    public Collection<Dynamic> dynamic() {
        return Collections.unmodifiableCollection(dynamic.values());
    }

    /** Linux 6.1 claims a page for each BPF trampoline though they lie closer, so the nearest start decides. */
    public @Nullable Dynamic dynamicAt(long address) {
        Map.Entry<Long, Dynamic> nearest = dynamic.floorEntry(address);
        if (nearest == null) {
            return null;
        }
        Dynamic region = nearest.getValue();
        boolean within = Long.compareUnsigned(address - region.address(), region.length()) < 0;
        // An estimated length may reach into a module.
        return within && !(region.listed() && modules.startsBetween(region.address(), address)) ? region : null;
    }

    /** The module whose code or data lies there. */
    public @Nullable LoadedModule moduleAt(long address) {
        return dynamicAt(address) == null ? modules.at(address) : null;
    }

    public Collection<LoadedModule> modules() {
        return modules.all();
    }

    /** What the present record or fact told of modules. Those that were there at the start are no change. */
    public List<ModuleChange> moduleChanges() {
        return modules.changes();
    }

    @Override
    public void runStarted(RunStarted run) {
        imageKnown = false;
        dynamicListed = false;
        dynamic.clear();
        recordedNs.clear();
        modules.clear();
    }

    @Override
    public void record(PerfRecord record) {
        modules.record(record);
        if (record.type() == RecordType.KSYMBOL) {
            Ksymbol symbol = Ksymbol.of(record);
            recordedNs.put(symbol.address(), context.nowNs());
            if (symbol.unregister()) {
                dynamic.remove(symbol.address());
            } else {
                dynamic.put(
                        symbol.address(),
                        new Dynamic(symbol.address(), symbol.length(), symbol.kind(), symbol.name(), false));
            }
        }
    }

    @Override
    public void fact(Fact fact) {
        modules.fact(fact);
        if (fact instanceof KernelSymbolTable table) {
            imageKnown = true;
            if (!table.kallsyms().equals(imageLines)) {
                imageLines = table.kallsyms();
                parsedImage = null;
            }
        } else if (fact instanceof DynamicSymbols listing) {
            reconcile(listing);
        }
    }

    /** A later listing follows a gap, and so also ends what it does not name. A record since its read overrules it. */
    private void reconcile(DynamicSymbols listing) {
        Map<Long, Dynamic> before = new HashMap<>(dynamic);
        long readNs = listing.read().fromNs();
        if (dynamicListed) {
            dynamic.values()
                    .removeIf(known -> (listing.listsBpf() || known.kind() != Ksymbol.KIND_BPF)
                            && !recordedSince(known.address(), readNs));
        }
        dynamicListed = true;
        for (DynamicSymbols.Region region : listing.regions()) {
            Dynamic known = before.get(region.address());
            if (!recordedSince(region.address(), readNs)) {
                dynamic.put(
                        region.address(),
                        known != null && known.name().equals(region.name())
                                ? known
                                : new Dynamic(region.address(), region.length(), region.kind(), region.name(), true));
            }
        }
    }

    private boolean recordedSince(long address, long timeNs) {
        Long lastNs = recordedNs.get(address);
        return lastNs != null && lastNs >= timeNs;
    }

    private Kallsyms image() {
        if (!imageKnown || imageLines == null) {
            return Kallsyms.EMPTY;
        }
        if (parsedImage == null) {
            try (InputStream lines = imageLines.open()) {
                parsedImage = Kallsyms.parse(lines);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        return parsedImage;
    }

    private static void addNamed(Kallsyms table, String name, long end, List<Symbol> found) {
        for (Kallsyms.Entry entry : table.named(name)) {
            found.add(new Symbol(entry.address(), length(table, entry.address(), end), name, entry.module()));
        }
    }

    /** A table's symbol; the last one reaches to {@code end}. */
    static Symbol symbol(Kallsyms table, int index, long end) {
        long address = table.address(index);
        return new Symbol(address, length(table, address, end), table.name(index), table.module(index));
    }

    private static long length(Kallsyms table, long address, long end) {
        int next = table.above(address);
        long limit = next < table.size() ? table.address(next) : end;
        return address == 0 || limit == 0 ? 0 : Math.max(0, limit - address);
    }

    private static Symbol symbol(Dynamic region) {
        return new Symbol(region.address(), region.length(), region.name(), null);
    }
}
