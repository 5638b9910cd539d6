package dev.ktrail.inventory;

import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.DynamicSymbols.Region;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.inventory.tables.CodeTables;
import dev.ktrail.symbols.Kallsyms;
import dev.ktrail.symbols.elf.Kcore;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.NavigableMap;
import org.jspecify.annotations.Nullable;

/** The extent and the bytes of trampolines, kprobe pages and BPF code. */
final class DynamicRegions {
    /** Generous for a copy of ftrace_regs_caller; the rest of its page is whatever was there before. */
    private static final int FTRACE_TRAMPOLINE_BYTES = 512;

    private static final int MAX_PROGRAM_BYTES = 64 << 10;
    /** A host may have thousands of BPF programs, whose code serves only disassembly. */
    private static final int PROGRAM_BUDGET_BYTES = 256 << 10;

    private DynamicRegions() {}

    static boolean isBpfTrampoline(String name) {
        return name.startsWith("bpf_trampoline_");
    }

    static List<Region> of(NavigableMap<Long, Kallsyms.Entry> listed) {
        List<Region> regions = new ArrayList<>();
        for (Kallsyms.Entry entry : listed.values()) {
            boolean bpf = "bpf".equals(entry.module());
            Long next = listed.higherKey(entry.address());
            int most = bpf && !isBpfTrampoline(entry.name()) ? MAX_PROGRAM_BYTES : Page.BYTES;
            int length = next == null ? most : (int) Math.min(most, next - entry.address());
            regions.add(new Region(entry.address(), length, bpf ? Ksymbol.KIND_BPF : Ksymbol.KIND_OOL, entry.name()));
        }
        return regions;
    }

    /** Their bytes, as {@link ByteRuns}; null without /proc/kcore. */
    static @Nullable Blob read(KernelPaths paths, Collection<Region> regions) {
        ByteRuns runs = new ByteRuns();
        int budget = PROGRAM_BUDGET_BYTES;
        try (Kcore kcore = paths.kcore()) {
            for (Region region : regions) {
                boolean program = region.kind() == Ksymbol.KIND_BPF && !isBpfTrampoline(region.name());
                if (!program || budget > 0) {
                    byte[] bytes = read(kcore, region);
                    budget -= program ? bytes.length : 0;
                    runs.add(region.address(), bytes);
                }
            }
        } catch (IOException noKcore) {
            return null;
        }
        return runs.build();
    }

    private static byte[] read(Kcore kcore, Region region) throws IOException {
        int most = region.name().equals("ftrace_trampoline") ? FTRACE_TRAMPOLINE_BYTES : MAX_PROGRAM_BYTES;
        byte[] bytes = new byte[Math.min(region.length(), most)];
        kcore.read(region.address(), bytes);
        return region.kind() == Ksymbol.KIND_BPF ? Arrays.copyOf(bytes, CodeTables.BpfCode.length(bytes)) : bytes;
    }
}
