package dev.ktrail.perfdata.convert;

import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.symbols.SymbolListing;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where the kernel, its modules and its dynamic code were at the start, as the records that perf made up say. */
final class KernelMaps {
    private static final Pattern MODULE = Pattern.compile("\\[([^]]+)]|(?:.*/)?([^/]+)\\.ko(?:\\.\\w+)?");

    /** A module's place; {@code taints} are the letters of /proc/modules. */
    record Placement(long address, long bytes, String taints) {}

    final Map<String, Placement> modules = new LinkedHashMap<>();
    final Map<Long, DynamicSymbols.Region> dynamic = new TreeMap<>();

    /** The symbol by which perf noted the image's place, and its address; 0 if the kernel hid that. */
    String landmark = "";

    long landmarkAddress;

    /** The image's. By default, perf 7.3 lists no build ids in the header, and has them in the mappings alone. */
    @Nullable
    String buildId;

    void mapped(Mmap mapping) {
        Matcher module = MODULE.matcher(mapping.path());
        if (mapping.path().startsWith(FileFormat.KERNEL_MAP)) {
            landmark = mapping.path().substring(FileFormat.KERNEL_MAP.length());
            landmarkAddress = mapping.fileOffset();
            buildId = mapping.buildId();
        } else if (module.matches() && mapping.address() < 0 && modules.size() < SymbolListing.MAX_MODULES) {
            String name = module.group(1) != null ? module.group(1) : module.group(2);
            modules.put(name.replace('-', '_'), new Placement(mapping.address(), mapping.length(), ""));
        }
    }

    void listed(Ksymbol symbol) {
        if (!symbol.unregister() && dynamic.size() < SymbolListing.MAX_DYNAMIC) {
            int length = Math.clamp(symbol.length(), 0, Integer.MAX_VALUE);
            dynamic.put(
                    symbol.address(),
                    new DynamicSymbols.Region(symbol.address(), length, symbol.kind(), symbol.name()));
        }
    }
}
