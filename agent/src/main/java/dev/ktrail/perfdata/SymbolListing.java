package dev.ktrail.perfdata;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.Page;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.DynamicSymbols;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.KallsymsReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A whole kallsyms file, split as a recording keeps it: the kernel image, the modules, and dynamic code. */
final class SymbolListing {
    static final long MAX_BYTES = 256 << 20;
    static final int MAX_MODULES = 4096;
    static final int MAX_DYNAMIC = 1 << 16;
    private static final int ADDRESS_DIGITS = 16;
    private static final Set<String> LANDMARKS = Set.of("_text", "_stext", "_etext");

    /** From a module's first function to the end of the page that holds its last. */
    record Extent(long from, long to) {
        long bytes() {
            return to - from;
        }
    }

    private final BlobBuilder image = new BlobBuilder();
    private final BlobBuilder moduleLines = new BlobBuilder();
    private final Map<String, Long> landmarks = new HashMap<>();
    private final Map<String, Extent> modules = new LinkedHashMap<>();
    private final TreeMap<Long, DynamicSymbols.Region> dynamic = new TreeMap<>();
    private boolean addressed;

    private SymbolListing() {}

    /** @param shift added to the image's addresses; unless it is 0, all else is of another boot and left out */
    static SymbolListing read(InputStream in, long shift) throws IOException {
        SymbolListing listing = new SymbolListing();
        long bytes = 0;
        for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
            bytes += line.lineLength();
            if (bytes > MAX_BYTES) {
                throw new IOException("it is larger than the limit of " + Units.formatSize(MAX_BYTES));
            }
            String module = line.module();
            if (module == null) {
                listing.addToImage(line, shift);
            } else if (shift == 0) {
                listing.addOther(line, module);
            }
        }
        return listing;
    }

    private void addToImage(KallsymsReader line, long shift) {
        // Per-CPU variables are listed by their offset, which does not move.
        long address = line.address() < 0 ? line.address() + shift : line.address();
        addressed |= address != 0;
        if (line.buffer()[line.lineStart() + ADDRESS_DIGITS + 3] == '_' && LANDMARKS.contains(line.name())) {
            landmarks.put(line.name(), address);
        }
        int rewritten = shift == 0 ? 0 : ADDRESS_DIGITS;
        if (shift != 0) {
            image.append(HexFormat.of().toHexDigits(address).getBytes(StandardCharsets.US_ASCII), 0, rewritten);
        }
        image.append(line.buffer(), line.lineStart() + rewritten, line.lineLength() - rewritten);
    }

    private void addOther(KallsymsReader line, String module) {
        long address = line.address();
        if (module.equals("bpf") || module.startsWith("__builtin__")) {
            int kind = module.equals("bpf") ? Ksymbol.KIND_BPF : Ksymbol.KIND_OOL;
            if (dynamic.size() < MAX_DYNAMIC) {
                dynamic.put(address, new DynamicSymbols.Region(address, Page.BYTES, kind, line.name()));
            }
            return;
        }
        moduleLines.append(line.buffer(), line.lineStart(), line.lineLength());
        if (Kallsyms.isText(line.type()) && (modules.size() < MAX_MODULES || modules.containsKey(module))) {
            modules.merge(
                    module,
                    new Extent(address, (address | (Page.BYTES - 1)) + 1),
                    (known, more) -> new Extent(Math.min(known.from(), more.from()), Math.max(known.to(), more.to())));
        }
    }

    /** False if it has no symbols, or the kernel hid their addresses. */
    boolean addressed() {
        return addressed;
    }

    /** The address of {@code _text}, {@code _stext} or {@code _etext}. */
    @Nullable
    Long landmark(String name) {
        return landmarks.get(name);
    }

    Blob image() {
        return image.build();
    }

    Blob moduleLines() {
        return moduleLines.build();
    }

    Map<String, Extent> modules() {
        return modules;
    }

    /** Kallsyms has no sizes, so each is taken to last a page, or until the next. */
    List<DynamicSymbols.Region> dynamic() {
        List<DynamicSymbols.Region> regions = new ArrayList<>();
        for (DynamicSymbols.Region region : dynamic.values()) {
            Long next = dynamic.higherKey(region.address());
            int length = next == null ? Page.BYTES : Math.clamp(next - region.address(), 1, Page.BYTES);
            regions.add(new DynamicSymbols.Region(region.address(), length, region.kind(), region.name()));
        }
        return regions;
    }
}
