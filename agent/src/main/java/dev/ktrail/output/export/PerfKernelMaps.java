package dev.ktrail.output.export;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.perfdata.write.PerfDataWriter;
import dev.ktrail.symbols.KallsymsReader;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells perf where the kernel's code lies, and keeps the symbols that go with it. */
final class PerfKernelMaps {

    private final Context context;
    private final PerfDataWriter writer;
    private final Map<String, KernelModule> modules = new LinkedHashMap<>();
    /** The dynamic symbols that perf has been told of. */
    private final Map<Long, Ksymbol> announced = new HashMap<>();

    private @Nullable Blob image;
    private boolean stale = true;

    PerfKernelMaps(Context context, PerfDataWriter writer) {
        this.context = context;
        this.writer = writer;
    }

    boolean hasSymbols() {
        return image != null;
    }

    /** A KSYMBOL record that goes into the file as it is. */
    void exported(Ksymbol symbol) {
        if (symbol.unregister()) {
            announced.remove(symbol.address());
        } else {
            announced.put(symbol.address(), symbol);
        }
    }

    /** The dynamic symbols may have changed in a way that no record in the file tells. */
    void invalidate() {
        stale = true;
    }

    void fact(Fact fact) {
        switch (fact) {
            case KernelSymbolTable table when image == null -> mapImage(table.kallsyms());
            case ModuleTable table -> table.modules().forEach(this::mapModule);
            case ModulesFound found -> found.modules().forEach(this::mapModule);
            case DynamicSymbols _ -> invalidate();
            default -> {}
        }
    }

    /**
     * Brings perf's dynamic symbols up to date.
     *
     * @param next the record that is about to be written, if it is a KSYMBOL; the context reflects it already
     */
    void synchronise(@Nullable Ksymbol next) {
        if (!stale) {
            return;
        }
        stale = false;
        Map<Long, Ksymbol> gone = new TreeMap<>(announced);
        List<Ksymbol> added = new ArrayList<>();
        for (KernelSymbols.Dynamic live : context.kernelSymbols().dynamic()) {
            Ksymbol known = gone.get(live.address());
            if (known != null && known.name().equals(live.name())) {
                gone.remove(live.address());
            } else {
                added.add(new Ksymbol(live.address(), live.length(), live.kind(), false, live.name()));
            }
        }
        Stream<Ksymbol> removed = gone.values().stream()
                .map(old -> new Ksymbol(old.address(), old.length(), old.kind(), true, old.name()));
        for (Ksymbol symbol : Stream.concat(removed, added.stream()).toList()) {
            if (next == null || next.address() != symbol.address()) {
                writer.ksymbol(symbol);
                exported(symbol);
            }
        }
    }

    /** Writes the lines of /proc/kallsyms: the image's, and those of each module's latest loading. */
    void writeKallsyms(OutputStream out) throws IOException {
        if (image != null) {
            image.open().transferTo(out);
        }
        for (Blob lines :
                modules.values().stream().map(KernelModule::kallsyms).distinct().toList()) {
            for (KallsymsReader line = new KallsymsReader(lines.open()); line.next(); ) {
                KernelModule module = modules.get(line.module());
                if (module != null && module.kallsyms().equals(lines)) {
                    out.write(line.buffer(), line.lineStart(), line.lineLength());
                }
            }
        }
    }

    private void mapImage(Blob kallsyms) {
        long end = addressOf("_etext");
        for (String first : List.of("_text", "_stext")) {
            long start = addressOf(first);
            if (start != 0 && end - start > 0) {
                image = kallsyms;
                writer.kernelMapping(first, start, end - start);
                return;
            }
        }
    }

    private long addressOf(String symbol) {
        List<KernelSymbols.Symbol> found = context.kernelSymbols().named(symbol);
        return found.isEmpty() ? 0 : found.getFirst().address();
    }

    private void mapModule(KernelModule module) {
        KernelModule known = modules.put(module.name(), module);
        if (module.address() != 0 && (known == null || known.address() != module.address())) {
            writer.moduleMapping(module.name(), module.address(), codeBytes(module));
        }
    }

    /** Since Linux 6.4 a module's size reaches past its code, and perf would take a trampoline there for the module's. */
    private long codeBytes(KernelModule module) {
        long bytes = 0;
        for (long page = 0; page < module.size(); page += Page.BYTES) {
            KernelSymbols.Symbol symbol = context.kernelSymbols().symbolAt(module.address() + page + Page.BYTES - 1);
            if (symbol == null || !module.name().equals(symbol.module())) {
                break;
            }
            if (symbol.address() - module.address() >= page) {
                bytes = page + Page.BYTES;
            }
        }
        return bytes == 0 ? module.size() : bytes;
    }
}
