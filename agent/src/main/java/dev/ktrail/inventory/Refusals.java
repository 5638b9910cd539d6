package dev.ktrail.inventory;

import dev.ktrail.linux.Lockdown;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/** Keeps the kernel's log quiet: a file that it has forbidden is not opened again until lockdown's mode changes. */
final class Refusals {
    /** The words for EPERM. A file's own permissions give EACCES, which is not logged, and may be mended. */
    private static final String FORBIDDEN = "Operation not permitted";

    @FunctionalInterface
    interface Opener<T> {
        T open(String file) throws FileNotFoundException;
    }

    private final Supplier<Lockdown> lockdown;
    private final Map<Path, Lockdown> refusedUnder = new ConcurrentHashMap<>();

    Refusals(Supplier<Lockdown> lockdown) {
        this.lockdown = lockdown;
    }

    <T> T open(Path file, Opener<T> opener) throws IOException {
        Lockdown mode = refusedUnder.get(file);
        if (mode == null || mode != lockdown.get()) {
            refusedUnder.remove(file);
            try {
                return opener.open(file.toString());
            } catch (FileNotFoundException e) {
                if (!KernelPaths.reason(e).equals(FORBIDDEN)) {
                    throw e;
                }
                mode = lockdown.get();
                refusedUnder.put(file, mode);
            }
        }
        throw new IOException(mode == Lockdown.CONFIDENTIALITY ? "confidentiality lockdown forbids it" : FORBIDDEN);
    }
}
