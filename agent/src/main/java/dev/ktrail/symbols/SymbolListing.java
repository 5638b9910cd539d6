package dev.ktrail.symbols;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.Page;
import dev.ktrail.format.Units;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One pass over kallsyms, split as a recording keeps it: the kernel image, the modules, and dynamic code. */
public final class SymbolListing {
    /** Limits on what a copy may claim. */
    public static final int MAX_MODULES = 4096;

    public static final int MAX_DYNAMIC = 1 << 16;
    private static final long MAX_BYTES = 256 << 20;

    /** A kernel with kprobes has the first. The second came with the records of their pages and patches. */
    private static final String ARMS_KPROBES = "arch_arm_kprobe";

    private static final String NAMES_KPROBE_PAGES = "kprobe_cache_get_kallsym";
    private static final Set<String> LANDMARKS = Set.of("_text", "_stext", "_etext", ARMS_KPROBES, NAMES_KPROBE_PAGES);

    /** A page between two guard pages. */
    private static final int OTHER_ALLOCATION_BYTES = 3 * Page.BYTES;

    /** From a module's first function to the end of the page that holds its last. */
    public record Extent(long from, long to) {
        public long bytes() {
            return to - from;
        }
    }

    /** Chooses among the symbols of modules. */
    public interface ModuleFilter {
        ModuleFilter NONE = (_, _) -> false;

        boolean keeps(String module, long address);
    }

    private final @Nullable BlobBuilder image;
    private final ModuleFilter moduleFilter;
    private final Set<String> wantedSymbols;
    private final Map<String, Long> landmarks = new HashMap<>();
    private final Map<String, Long> wantedAddresses = new HashMap<>();
    private final BlobBuilder modules = new BlobBuilder();
    private final Map<String, Extent> extents = new LinkedHashMap<>();
    private final TreeMap<Long, Kallsyms.Entry> dynamic = new TreeMap<>();
    private @Nullable Blob moduleLines;
    private @Nullable Map<String, Kallsyms> moduleTables;
    private boolean showsAddresses;

    private SymbolListing(boolean withImage, ModuleFilter moduleFilter, Set<String> wantedSymbols) {
        this.image = withImage ? new BlobBuilder() : null;
        this.moduleFilter = moduleFilter;
        this.wantedSymbols = wantedSymbols;
    }

    /** Without the image, it has neither landmarks nor wanted symbols. */
    public static SymbolListing ofRunning(
            InputStream in, boolean withImage, ModuleFilter moduleFilter, Set<String> wantedSymbols)
            throws IOException {
        SymbolListing listing = new SymbolListing(withImage, moduleFilter, wantedSymbols);
        for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
            listing.add(line, 0, Integer.MAX_VALUE);
        }
        return listing;
    }

    /** @param shift added to the image's addresses; unless it is 0, all else is of another boot and left out */
    public static SymbolListing ofCopy(InputStream in, long shift) throws IOException {
        SymbolListing listing = new SymbolListing(true, (_, _) -> true, Set.of());
        long bytes = 0;
        for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
            bytes += line.lineLength();
            if (bytes > MAX_BYTES) {
                throw new IOException("it is larger than the limit of " + Units.formatSize(MAX_BYTES));
            }
            if (shift == 0 || line.module() == null) {
                listing.add(line, shift, MAX_DYNAMIC);
            }
        }
        return listing;
    }

    /** What is left when kallsyms is unreadable. */
    public static SymbolListing none() {
        return new SymbolListing(false, ModuleFilter.NONE, Set.of());
    }

    /** Null unless asked for. */
    public @Nullable Blob imageLines() {
        return image == null ? null : image.build();
    }

    public Blob moduleLines() {
        if (moduleLines == null) {
            moduleLines = modules.build();
        }
        return moduleLines;
    }

    /** False if the image has no symbols, or the kernel hid their addresses. */
    public boolean showsAddresses() {
        return showsAddresses;
    }

    public boolean hasSilentKprobes() {
        return landmarks.containsKey(ARMS_KPROBES) && !landmarks.containsKey(NAMES_KPROBE_PAGES);
    }

    /** The address of {@code _text}, {@code _stext} or {@code _etext}; 0 if it is hidden or not listed. */
    public long landmark(String name) {
        return landmarks.getOrDefault(name, 0L);
    }

    public long textStart() {
        return landmark("_stext");
    }

    public long textEnd() {
        return landmark("_etext");
    }

    /** Those of the wanted symbols that have an address. */
    public Map<String, Long> wantedAddresses() {
        return wantedAddresses;
    }

    /** By module. */
    public Map<String, Extent> extents() {
        return extents;
    }

    /** Trampolines, kprobe pages and BPF programs, by address; none if addresses are hidden. */
    public NavigableMap<Long, Kallsyms.Entry> dynamic() {
        return dynamic;
    }

    /**
     * The last function of the code that starts at {@code address}; 0 if there is none. That code ends at the module's
     * first data, or where another allocation could lie between two functions, as it can before its init code.
     */
    public long lastFunction(String module, long address, long size) {
        if (moduleTables == null) {
            try (InputStream in = moduleLines().open()) {
                moduleTables = Kallsyms.parseByModule(in);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        Kallsyms table = moduleTables.getOrDefault(module, Kallsyms.EMPTY);
        long last = 0;
        for (int index = table.above(address - 1); index < table.size(); index++) {
            long start = table.address(index);
            if (!Kallsyms.isText(table.type(index))
                    || start - address >= size
                    || start - (last == 0 ? address : last) >= OTHER_ALLOCATION_BYTES) {
                break;
            }
            last = start;
        }
        return last;
    }

    private void add(KallsymsReader line, long shift, int maxDynamic) {
        String module = line.module();
        long address = line.address();
        if (module == null) {
            // Per-CPU variables are listed by their offset, which does not move.
            addToImage(line, address < 0 ? address + shift : address);
        } else if (module.equals("bpf") || module.startsWith("__builtin__")) {
            if (address != 0 && dynamic.size() < maxDynamic) {
                dynamic.put(address, new Kallsyms.Entry(address, line.type(), line.name(), module));
            }
        } else if (moduleFilter.keeps(module, address)) {
            addToModule(line, module);
        }
    }

    private void addToImage(KallsymsReader line, long address) {
        showsAddresses |= address != 0;
        if (image == null) {
            return;
        }
        String name = line.name();
        if (LANDMARKS.contains(name)) {
            landmarks.put(name, address);
        }
        if (address != 0 && wantedSymbols.contains(name)) {
            wantedAddresses.putIfAbsent(name, address);
        }
        int rewritten = 0;
        if (address != line.address()) {
            byte[] digits = HexFormat.of().toHexDigits(address).getBytes(StandardCharsets.US_ASCII);
            rewritten = digits.length;
            image.append(digits, 0, rewritten);
        }
        image.append(line.buffer(), line.lineStart() + rewritten, line.lineLength() - rewritten);
    }

    private void addToModule(KallsymsReader line, String module) {
        modules.append(line.buffer(), line.lineStart(), line.lineLength());
        if (Kallsyms.isText(line.type()) && (extents.size() < MAX_MODULES || extents.containsKey(module))) {
            extents.merge(
                    module,
                    new Extent(line.address(), Page.end(line.address())),
                    (known, more) -> new Extent(Math.min(known.from(), more.from()), Math.max(known.to(), more.to())));
        }
    }
}
