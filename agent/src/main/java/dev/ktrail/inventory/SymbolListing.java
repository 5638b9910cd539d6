package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.Page;
import dev.ktrail.inventory.tables.KernelTables;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.KallsymsReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** One pass over /proc/kallsyms. It costs the kernel some 50 ms, so it is made only when something has changed. */
final class SymbolListing {
    private static final byte[] TEXT_START = "_stext".getBytes(StandardCharsets.US_ASCII);
    private static final byte[] TEXT_END = "_etext".getBytes(StandardCharsets.US_ASCII);

    /** A kernel with kprobes has the first. The second came with the records of their pages and patches. */
    private static final byte[] ARMS_KPROBES = "arch_arm_kprobe".getBytes(StandardCharsets.US_ASCII);

    private static final byte[] NAMES_KPROBE_PAGES = "kprobe_cache_get_kallsym".getBytes(StandardCharsets.US_ASCII);

    /** A page between two guard pages. */
    private static final int OTHER_ALLOCATION_BYTES = 3 * Page.BYTES;

    private final @Nullable BlobBuilder image;
    private final Set<String> wantedModules;
    private final Map<String, Long> tableSymbols = new HashMap<>();
    private final BlobBuilder modules = new BlobBuilder();
    private final TreeMap<Long, Kallsyms.Entry> dynamic = new TreeMap<>();
    private @Nullable Blob moduleLines;
    private @Nullable Map<String, Kallsyms> moduleTables;
    private boolean showsAddresses;
    private boolean armsKprobes;
    private boolean namesKprobePages;
    private long textStart;
    private long textEnd;

    private SymbolListing(boolean withImage, Set<String> wantedModules) {
        this.image = withImage ? new BlobBuilder() : null;
        this.wantedModules = wantedModules;
    }

    static SymbolListing read(KernelPaths paths, boolean withImage, Set<String> wantedModules) throws IOException {
        SymbolListing listing = new SymbolListing(withImage, wantedModules);
        try (InputStream in = new FileInputStream(paths.of("proc/kallsyms").toFile())) {
            for (KallsymsReader line = new KallsymsReader(in); line.next(); ) {
                listing.add(line);
            }
        }
        return listing;
    }

    /** What is left when kallsyms is unreadable. */
    static SymbolListing none() {
        return new SymbolListing(false, Set.of());
    }

    /** Null unless asked for. */
    @Nullable
    Blob imageLines() {
        return image == null ? null : image.build();
    }

    Blob moduleLines() {
        if (moduleLines == null) {
            moduleLines = modules.build();
        }
        return moduleLines;
    }

    /** False unless the image was asked for. */
    boolean hasSilentKprobes() {
        return armsKprobes && !namesKprobePages;
    }

    boolean showsAddresses() {
        return showsAddresses;
    }

    /**
     * The last function of the code that starts at {@code address}; 0 if there is none. That code ends at the module's
     * first data, or where another allocation could lie between two functions, as it can before its init code.
     */
    long lastFunction(String module, long address, long size) {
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

    /** By address; none if addresses are hidden. */
    NavigableMap<Long, Kallsyms.Entry> dynamic() {
        return dynamic;
    }

    /** 0 if addresses are hidden, or the image was not asked for. */
    long textStart() {
        return textStart;
    }

    /** Those of {@link KernelTables#SYMBOLS} that have an address; none unless the image was asked for. */
    Map<String, Long> tableSymbols() {
        return tableSymbols;
    }

    long textEnd() {
        return textEnd;
    }

    private void add(KallsymsReader line) {
        String module = line.module();
        showsAddresses |= line.address() != 0;
        if (module == null) {
            if (image != null) {
                image.append(line.buffer(), line.lineStart(), line.lineLength());
                textStart = line.isNamed(TEXT_START) ? line.address() : textStart;
                textEnd = line.isNamed(TEXT_END) ? line.address() : textEnd;
                armsKprobes |= line.isNamed(ARMS_KPROBES);
                namesKprobePages |= line.isNamed(NAMES_KPROBE_PAGES);
                String name = line.name();
                if (line.address() != 0 && KernelTables.SYMBOLS.contains(name)) {
                    tableSymbols.putIfAbsent(name, line.address());
                }
            }
        } else if (wantedModules.contains(module)) {
            modules.append(line.buffer(), line.lineStart(), line.lineLength());
        } else if (line.address() != 0 && (module.equals("bpf") || module.startsWith("__builtin__"))) {
            dynamic.put(line.address(), new Kallsyms.Entry(line.address(), line.type(), line.name(), module));
        }
    }
}
