package dev.ktrail.inventory;

import dev.ktrail.format.FileErrors;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.inventory.tables.FileTable;
import dev.ktrail.inventory.tables.KernelTables;
import dev.ktrail.inventory.tables.KernelTables.Walk;
import dev.ktrail.inventory.tables.UnlistedModules;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Btf;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads the kernel's tables of hooks through /proc/kcore, and says why where it cannot. */
final class TableReader {
    private static final String CONSEQUENCE =
            "the users of a shared site are only counted, and some on tracepoints and user code are not listed";
    private static final int WALKS = 4;

    /** Readings in a row that may be put off, before the text lists alone have to do. */
    private static final int MAX_FAILURES = 20;

    /** Readings in a row that may wait for a link to finish attaching. */
    private static final int MAX_UNSETTLED = 3;

    private final KernelPaths paths;
    private final Features features;
    private @Nullable KernelTables tables;
    private @Nullable Walk accepted;
    private int failures;

    TableReader(KernelPaths paths, Features features) {
        this.paths = paths;
        this.features = features;
    }

    /** @param symbols those of {@link KernelTables#SYMBOLS} that kallsyms gave an address */
    void prepare(Map<String, Long> symbols) {
        Optional<String> unlisted = KernelTables.unlisted(symbols);
        if (unlisted.isPresent()) {
            missing(
                    "/proc/kallsyms does not say where " + unlisted.get() + " is",
                    "that takes its addresses, and a kernel built with CONFIG_KALLSYMS_ALL");
            return;
        }
        try (Kcore _ = paths.kcore()) {
            tables = readLayouts(symbols);
        } catch (IOException e) {
            noKcore(e);
        }
    }

    private @Nullable KernelTables readLayouts(Map<String, Long> symbols) {
        try {
            return KernelTables.of(Btf.read(paths.of("sys/kernel/btf/vmlinux"), null), symbols);
        } catch (IOException e) {
            missing(
                    "cannot read /sys/kernel/btf/vmlinux: " + FileErrors.reason(e),
                    "that takes a kernel built with CONFIG_DEBUG_INFO_BTF");
        } catch (MalformedException e) {
            unknownLayout(e);
        }
        return null;
    }

    /** The tables as two walks in a row found them; null if they are unreadable, or {@link #unsteady}. */
    @Nullable
    Walk read() {
        Walk walk = withMemory(this::agreed);
        if (walk != null && (walk.settled() || failures >= MAX_UNSETTLED)) {
            features.available(Feature.HOOK_TABLES);
            failures = 0;
            accepted = walk;
            return walk;
        }
        if (tables != null && ++failures >= MAX_FAILURES) {
            missing("no two walks of the kernel's tables agree", "if this lasts, report it with the kernel's release");
        }
        return null;
    }

    /** Whether the last {@link #read} failed only because hooks were changing, and should be tried again soon. */
    boolean unsteady() {
        return tables != null && failures > 0 && failures < MAX_FAILURES;
    }

    /** Whether one walk finds other tables than the last {@link #read} did. */
    boolean changed() {
        Walk walk = withMemory((known, memory) -> known.walk(memory).orElse(null));
        return tables != null && !Objects.equals(walk, accepted);
    }

    /** Null if the kernel's memory is unreadable, or kept changing. */
    <T> @Nullable T files(Function<FileTable, T> question) {
        return withMemory((known, memory) -> known.files(memory, question)
                .or(() -> known.files(memory, question))
                .orElse(null));
    }

    /** None if the kernel's memory is unreadable, or kept changing. */
    List<UnlistedModules.Entry> unlistedModules() {
        List<UnlistedModules.Entry> found = withMemory((known, memory) -> {
            try {
                return known.unlistedModules(memory)
                        .or(() -> known.unlistedModules(memory))
                        .orElse(null);
            } catch (MalformedException noReasonToGiveUpTheHooks) {
                return null;
            }
        });
        return found == null ? List.of() : found;
    }

    private @Nullable Walk agreed(KernelTables known, KernelTables.Source memory) {
        Walk previous = accepted;
        for (int count = 0; count < WALKS; count++) {
            Walk walk = known.walk(memory).orElse(null);
            if (walk != null && walk.equals(previous)) {
                return walk;
            }
            previous = walk;
        }
        return null;
    }

    private interface Reading<T> {
        @Nullable
        T from(KernelTables known, KernelTables.Source memory);
    }

    /** Lockdown can be raised at any time, and takes /proc/kcore away for good. */
    private <T> @Nullable T withMemory(Reading<T> reading) {
        KernelTables known = tables;
        if (known == null) {
            return null;
        }
        try (Kcore kcore = paths.kcore()) {
            return reading.from(known, kcore::read);
        } catch (IOException e) {
            noKcore(e);
        } catch (MalformedException e) {
            unknownLayout(e);
        }
        tables = null;
        return null;
    }

    private void noKcore(IOException failure) {
        missing("cannot read /proc/kcore: " + KernelPaths.reason(failure), "see to kcore first");
    }

    private void unknownLayout(MalformedException failure) {
        missing("the kernel's BTF " + failure.getMessage(), "report this with the kernel's release");
    }

    private void missing(String cause, String remedy) {
        features.missing(Feature.HOOK_TABLES, cause, CONSEQUENCE, remedy);
    }
}
