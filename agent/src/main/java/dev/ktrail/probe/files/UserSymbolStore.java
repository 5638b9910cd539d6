package dev.ktrail.probe.files;

import dev.ktrail.format.Blob;
import dev.ktrail.format.BlobBuilder;
import dev.ktrail.format.KtrailException;
import dev.ktrail.format.Units;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.UserSymbolTable;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.elf.ElfFile;
import dev.ktrail.symbols.elf.ElfSymbol;
import dev.ktrail.symbols.elf.FunctionIndex;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads the functions of each mapped file once, for stacks to be named by. A table names only the samples after it,
 * so it must be recorded as of its mapping's time. Past the limits, frames show a file and an offset.
 */
public final class UserSymbolStore {
    private static final int MAX_FILES = 8192;
    /** Compressed. Tables stay in memory, since every checkpoint refers to them. */
    private static final long MAX_TOTAL_BYTES = 16 << 20;

    private final Map<String, CodeOrigin.Version> stored = new ConcurrentHashMap<>();
    private final AtomicLong totalBytes = new AtomicLong();
    private final Consumer<Feature> features;
    private final int maxFiles;
    private final long maxTotalBytes;

    /** {@code features} is told, once, when a limit is reached. */
    public UserSymbolStore(Consumer<Feature> features) {
        this(features, MAX_FILES, MAX_TOTAL_BYTES);
    }

    UserSymbolStore(Consumer<Feature> features, int maxFiles, long maxTotalBytes) {
        this.features = features;
        this.maxFiles = maxFiles;
        this.maxTotalBytes = maxTotalBytes;
    }

    /** Whether {@link #store} may have work to do. No I/O, and safe for any thread. */
    public boolean wants(Mmap mapping) {
        String buildId = mapping.buildId();
        return mapping.path().startsWith("/")
                && !mapping.path().startsWith("//")
                && (buildId == null || !stored.containsKey(buildId))
                && !full();
    }

    /** Hands over the table of the mapped file, unless it has been handed over before or cannot be read. */
    public synchronized void store(Mmap mapping, Consumer<? super UserSymbolTable> tables) {
        if (!wants(mapping)) {
            return;
        }
        FileView view = viewOf(mapping.pid());
        try {
            Path path = view.fromProc(Path.of(mapping.path()));
            Path link = MappedFile.link(mapping.pid(), mapping.address(), mapping.address() + mapping.length());
            // A short-lived process has gone by now, and with it the sure way to its file.
            if (!tryStore(mapping, link, view, path, tables)) {
                tryStore(mapping, view.open(path), view, path, tables);
            }
        } catch (IOException | InvalidPathException unreachable) {
            // The next process to map the file gives another chance.
        }
        if (full()) {
            features.accept(new Feature(
                    Feature.USER_SYMBOLS,
                    false,
                    "the symbols stored for stacks have reached their limit of " + maxFiles + " files or "
                            + Units.formatSize(maxTotalBytes)
                            + ", so frames in further files show only a file and an offset; record fewer processes,"
                            + " or restart the recorder"));
        }
    }

    /** The executable mappings of a process that is older than the task records, each passed through {@link #store}. */
    public List<ExistingProcess.Mapping> storeExisting(int pid, Consumer<? super UserSymbolTable> tables) {
        List<ExistingProcess.Mapping> mappings = new ArrayList<>();
        for (MappedFile file : MappedFile.of(pid)) {
            long length = file.end() - file.start();
            String buildId = buildIdOf(file);
            mappings.add(new ExistingProcess.Mapping(file.start(), length, file.fileOffset(), file.path(), buildId));
            store(new Mmap(pid, pid, file.start(), length, file.fileOffset(), file.path(), buildId, 0), tables);
        }
        return mappings;
    }

    private boolean full() {
        return stored.size() >= maxFiles || totalBytes.get() >= maxTotalBytes;
    }

    private static @Nullable String buildIdOf(MappedFile file) {
        try (ElfFile elf =
                ElfFile.open(Files.isReadable(file.link()) || file.deleted() ? file.link() : Path.of(file.path()))) {
            return elf.buildId().orElse(null);
        } catch (IOException | MalformedException | InvalidPathException unreadable) {
            return null;
        }
    }

    private static FileView viewOf(int pid) {
        try {
            return FileView.of(pid);
        } catch (KtrailException gone) {
            return FileView.own();
        }
    }

    private boolean tryStore(
            Mmap mapping, Path file, FileView view, Path path, Consumer<? super UserSymbolTable> tables) {
        String key = UserSymbolTable.keyOf(mapping.buildId(), mapping.path(), mapping.inode());
        try {
            // With no build id to go by, a rebuilt file can reuse both path and inode number.
            CodeOrigin.Version version = CodeOrigin.Version.of(file);
            if (version.equals(stored.get(key))) {
                return true;
            }
            try (ElfFile elf = ElfFile.open(file)) {
                if (!isMappedFile(mapping, file, elf)) {
                    return false;
                }
                stored.put(key, version);
                Blob symbols = functionsOf(elf, view, path);
                totalBytes.addAndGet(symbols.encoded().remaining());
                tables.accept(new UserSymbolTable(mapping.buildId(), mapping.path(), mapping.inode(), symbols));
                return true;
            }
        } catch (IOException | MalformedException unreadable) {
            return false;
        }
    }

    private static boolean isMappedFile(Mmap mapping, Path file, ElfFile elf) throws IOException {
        if (mapping.buildId() != null) {
            return elf.buildId().equals(Optional.of(mapping.buildId()));
        }
        return mapping.inode() == 0 || Files.getAttribute(file, "unix:ino").equals(mapping.inode());
    }

    private static Blob functionsOf(ElfFile elf, FileView view, Path path) throws IOException {
        BlobBuilder blob = new BlobBuilder();
        long[] room = {FunctionIndex.MAX_BYTES, FunctionIndex.MAX_BYTES};
        Demangler demangler = new Demangler((symbol, demangled) -> {
            if (room[0] > 0) {
                room[0] -= append(
                        blob,
                        FunctionIndex.line(elf.codeOffset(symbol.address()).orElseThrow(), symbol));
                room[1] -= demangled != null && room[1] > 0 ? append(blob, FunctionIndex.demangledLine(demangled)) : 0;
            }
        });
        DebugFiles.forEachSymbol(elf, view, path, symbol -> {
            boolean function = symbol.isFunction() || symbol.kind() == ElfSymbol.Kind.IFUNC;
            if (function && room[0] > 0 && elf.codeOffset(symbol.address()).isPresent()) {
                demangler.accept(symbol);
            }
        });
        demangler.flush();
        return blob.build();
    }

    private static int append(BlobBuilder blob, byte[] line) {
        blob.append(line, 0, line.length);
        return line.length;
    }
}
