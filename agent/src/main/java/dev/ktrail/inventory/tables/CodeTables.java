package dev.ktrail.inventory.tables;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * What the kernel's tables say of code that is not as it was loaded.
 *
 * @param direct where each site of {@code direct_functions} leads
 * @param kprobes by site; with those that are disarmed, which the optimiser restores a little later
 * @param bpf {@code bpf_kallsyms}
 */
public record CodeTables(
        List<Tracer> tracers, Map<Long, Long> direct, NavigableMap<Long, Displaced> kprobes, List<BpfCode> bpf) {
    private static final int KPROBE_BUCKETS = 64;
    private static final int KPROBE_GONE_OR_FTRACE = 1 | 8;

    /**
     * An ftrace_ops.
     *
     * @param sites ascending
     * @param trampoline 0 if it has none
     */
    public record Tracer(long address, long function, long trampoline, boolean savesRegisters, List<Long> sites) {}

    /**
     * What a kprobe has saved of the code under it.
     *
     * @param detour where its jump leads once it is optimised; 0 if it cannot be
     * @param rest the four bytes that the jump's operand covers
     */
    public record Displaced(byte opcode, long detour, int rest) {}

    /** @param program false for a trampoline or a dispatcher, whose extent may be a guess */
    public record BpfCode(String name, long start, long end, boolean program) {
        /** BPF memory is filled with int3 wherever it is unused; code has one at most here and there. */
        private static final int FILLER_BYTES = 12;

        /** Up to the first long stretch of int3, or of the zeros that unmapped memory reads as. */
        public static int length(byte[] bytes) {
            int run = 0;
            for (int at = 0; at < bytes.length; at++) {
                boolean filler = bytes[at] == (byte) 0xcc || bytes[at] == 0;
                run = !filler ? 0 : run > 0 && bytes[at] == bytes[at - 1] ? run + 1 : 1;
                if (run == FILLER_BYTES) {
                    return at + 1 - run;
                }
            }
            return bytes.length;
        }

        /** The kernel rewrites one in place, with no record. */
        public boolean isDispatcher() {
            return name.startsWith("bpf_dispatcher");
        }
    }

    static CodeTables read(KernelMemory memory, FtraceTable ftrace) {
        List<Tracer> tracers = ftrace.ops().stream()
                .map(ops -> new Tracer(
                        ops.probe().object(),
                        memory.word(ops.probe().object(), "ftrace_ops.func"),
                        ops.trampoline(),
                        ops.savesRegisters(),
                        ops.sites()))
                .toList();
        Map<Long, Long> direct = new HashMap<>();
        ftrace.directCalls().forEach(call -> direct.put(call.site(), call.target()));
        return new CodeTables(tracers, direct, kprobes(memory), bpf(memory));
    }

    private static NavigableMap<Long, Displaced> kprobes(KernelMemory memory) {
        NavigableMap<Long, Displaced> found = new TreeMap<>();
        for (long kprobe : memory.hashTable(memory.symbol("kprobe_table"), KPROBE_BUCKETS, "kprobe.hlist")) {
            if ((memory.u32(kprobe, "kprobe.flags") & KPROBE_GONE_OR_FTRACE) == 0) {
                byte opcode = (byte) memory.u32(kprobe, "kprobe.opcode");
                Displaced displaced = new Displaced(opcode, 0, 0);
                if (memory.has("optimized_kprobe.optinsn")
                        && memory.is(memory.word(kprobe, "kprobe.pre_handler"), "aggr_pre_handler")) {
                    long saved =
                            memory.member(memory.container(kprobe, "optimized_kprobe.kp"), "optimized_kprobe.optinsn");
                    displaced = new Displaced(opcode, memory.word(saved, "arch_optimized_insn.insn"), (int)
                            memory.u32(saved, "arch_optimized_insn.copied_insn"));
                }
                found.put(memory.word(kprobe, "kprobe.addr"), displaced);
            }
        }
        return found;
    }

    private static List<BpfCode> bpf(KernelMemory memory) {
        long head = memory.symbol("bpf_kallsyms");
        return head == 0
                ? List.of()
                : memory.list(head, "bpf_ksym.lnode").stream()
                        .map(symbol -> new BpfCode(
                                memory.string(memory.member(symbol, "bpf_ksym.name")),
                                memory.word(symbol, "bpf_ksym.start"),
                                memory.word(symbol, "bpf_ksym.end"),
                                (memory.u32(symbol, "bpf_ksym.prog") & 0xff) != 0))
                        .toList();
    }
}
