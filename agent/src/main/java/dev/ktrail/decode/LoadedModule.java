package dev.ktrail.decode;

import dev.ktrail.format.Blob;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.symbols.Kallsyms;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One loading of a module. Compared by identity: a reloaded module is another. */
public final class LoadedModule {

    private final long foundNs;
    private Lines lines;
    private KernelModule listed;
    private long liveNs = Long.MAX_VALUE;
    private long lastReadNs;

    /** Kallsyms lines that several modules may share, parsed at the first question. */
    static final class Lines {
        private final Blob blob;
        private @Nullable Map<String, Kallsyms> tables;

        Lines(Blob blob) {
            this.blob = blob;
        }

        private Kallsyms of(String module) {
            if (tables == null) {
                try (InputStream in = blob.open()) {
                    tables = Kallsyms.parseByModule(in);
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
            return tables.getOrDefault(module, Kallsyms.EMPTY);
        }
    }

    LoadedModule(KernelModule listed, Lines lines, long foundNs) {
        this.listed = listed;
        this.lines = lines;
        this.foundNs = foundNs;
        update(listed, lines, foundNs);
    }

    public String name() {
        return listed.name();
    }

    /** Where its code starts; 0 if the kernel hid that. */
    public long address() {
        return listed.address();
    }

    /** The letters of /proc/modules, such as {@code OEK}. */
    public String taints() {
        return listed.taints();
    }

    /** Whether it is in the kernel, but not on the kernel's list of modules. */
    public boolean hidden() {
        return listed.hidden();
    }

    /** Its code from {@link #address} on, if the recorder kept it. */
    public @Nullable Blob text() {
        return listed.text();
    }

    long size() {
        return listed.size();
    }

    /** Tells it from the run's other loadings. */
    public int loading() {
        return listed.loading();
    }

    /** When the read began that found it; later than now for one that is dated back. */
    public long foundNs() {
        return foundNs;
    }

    boolean is(KernelModule other) {
        return other.loading() == listed.loading() && other.name().equals(name());
    }

    /** Once its init code is freed, its size shrinks and its symbols are fewer. */
    void update(KernelModule latest, Lines latestLines, long readNs) {
        lines = latest.kallsyms().equals(listed.kallsyms()) ? lines : latestLines;
        listed = latest;
        lastReadNs = readNs;
        liveNs = latest.settled() ? Math.min(liveNs, readNs) : liveNs;
    }

    /** Whether its size and symbols include init code, as of a read that began before this time. */
    boolean lastSeenLoadingBefore(long timeNs) {
        return liveNs == Long.MAX_VALUE && lastReadNs < timeNs;
    }

    /** When the first read began that showed it live or hidden. */
    long liveNs() {
        return liveNs;
    }

    /** Among those that one read found, it grows from each loading to the next. One with no sysfs folder yet is the latest. */
    long order() {
        return Objects.requireNonNullElse(listed.inode(), Long.MAX_VALUE);
    }

    Kallsyms symbols() {
        return lines.of(name());
    }

    /** Since Linux 6.4 a module's sections lie apart, so this range may hold other things after its code. */
    boolean spans(long address) {
        return address() != 0 && Long.compareUnsigned(address - address(), size()) < 0;
    }

    /** Whether an address that it {@link #spans} is in the page after its last symbol's, or it has no symbols to tell by. */
    boolean mayRunInto(long address) {
        int below = symbols().floor(address);
        return below < 0 || samePage(symbols().address(below) + Page.BYTES, address);
    }

    /** Whether its symbols leave no doubt that an address that it {@link #spans} is its own. */
    boolean surelyHolds(long address) {
        Kallsyms table = symbols();
        if (hidden() && table.size() == 0) {
            // Its size is then that of its text.
            return true;
        }
        int below = table.floor(address);
        int above = table.above(address);
        return below >= 0
                && (samePage(table.address(below), address)
                        || (above < table.size()
                                && Kallsyms.isText(table.type(below))
                                && Kallsyms.isText(table.type(above))
                                && spans(table.address(above))));
    }

    /** Sections of two modules never share a page. */
    boolean hasDataOnPageOf(long address) {
        Kallsyms table = symbols();
        int below = table.floor(address);
        return below >= 0 && !Kallsyms.isText(table.type(below)) && samePage(table.address(below), address);
    }

    KernelSymbols.@Nullable Symbol symbolAt(long address) {
        Kallsyms table = symbols();
        int below = table.floor(address);
        if (below < 0 || (spans(address) && table.address(below) < address())) {
            return null;
        }
        return KernelSymbols.symbol(table, below, Math.max(address() + size(), address + 1));
    }

    private static boolean samePage(long first, long second) {
        return first >>> Page.SHIFT == second >>> Page.SHIFT;
    }
}
