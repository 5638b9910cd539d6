package dev.ktrail.inventory;

import dev.ktrail.inventory.tables.KernelTables;
import dev.ktrail.linux.Lockdown;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Tracefs;
import dev.ktrail.symbols.SymbolListing;
import dev.ktrail.symbols.elf.Kcore;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Where the kernel's files are.
 *
 * @param root {@code /}, or a copy of the parts that are read
 * @param tracefs asked anew each time, since it may be mounted later
 */
record KernelPaths(Path root, Supplier<Optional<Path>> tracefs, Refusals refusals) {
    /** The property lets tests and benchmarks stand a copy of a guest's files in for this kernel's. */
    static final KernelPaths RUNNING = Optional.ofNullable(System.getProperty("ktrail.kernelRoot"))
            .map(Path::of)
            .map(root -> new KernelPaths(root, () -> Optional.of(root.resolve("sys/kernel/tracing"))))
            .orElseGet(() -> new KernelPaths(Path.of("/"), Tracefs::locate));

    static final String KCORE_REMEDY = "that takes root or CAP_SYS_RAWIO, and a kernel built with CONFIG_PROC_KCORE and"
            + " not in confidentiality lockdown; in a container, /proc/kcore must not be masked";

    KernelPaths(Path root, Supplier<Optional<Path>> tracefs) {
        this(root, tracefs, new Refusals(() -> Lockdown.under(root)));
    }

    /** Whether system calls tell of the same kernel as these files. */
    boolean isRunning() {
        return root.getNameCount() == 0;
    }

    Path of(String path) {
        return root.resolve(path);
    }

    /** Opens a file that lockdown may forbid. */
    InputStream open(Path file) throws IOException {
        return refusals.open(file, FileInputStream::new);
    }

    Kcore kcore() throws IOException {
        return Kcore.ofRunning(refusals.open(of("proc/kcore"), file -> new RandomAccessFile(file, "r")));
    }

    /** It costs the kernel some 50 ms, so it is read only when something has changed. */
    SymbolListing symbols(boolean withImage, SymbolListing.ModuleFilter wantedModules) throws IOException {
        try (InputStream in = new FileInputStream(of("proc/kallsyms").toFile())) {
            return SymbolListing.ofRunning(in, withImage, wantedModules, KernelTables.SYMBOLS);
        }
    }

    /** A small file less its final newline; null if it is unreadable. */
    static @Nullable String text(Path file) {
        String text = Proc.read(file.toString());
        return text == null ? null : text.stripTrailing();
    }

    /** Null if the file is unreadable. */
    static @Nullable Boolean flag(Path file) {
        String text = text(file);
        return text == null ? null : !text.equals("0");
    }

    /**
     * Whether the kernel has a file of /proc or /sys, which it may have been built without.
     *
     * @throws IOException if that cannot be told, or something is mounted over the file
     */
    static boolean provided(Path file) throws IOException {
        Object device = Files.getAttribute(Objects.requireNonNull(file.getParent()), "unix:dev");
        try {
            if (!Files.getAttribute(file, "unix:dev").equals(device)) {
                throw new IOException("something is mounted over it");
            }
            return true;
        } catch (NoSuchFileException absent) {
            return false;
        }
    }

    /** The system's words for why a {@link FileInputStream} or {@link RandomAccessFile} failed. */
    static String reason(IOException failure) {
        String message = String.valueOf(failure.getMessage());
        int open = message.lastIndexOf('(');
        return open >= 0 && message.endsWith(")") ? message.substring(open + 1, message.length() - 1) : message;
    }
}
