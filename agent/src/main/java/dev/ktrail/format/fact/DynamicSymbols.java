package dev.ktrail.format.fact;

import java.util.List;

/**
 * The code outside the kernel image and its modules that kallsyms lists: what KSYMBOL records would have announced.
 * It is read at the start, and after a gap; the latter takes effect from the end of its read. The kernel lists BPF code
 * only while {@code net.core.bpf_jit_kallsyms} is 1.
 */
public record DynamicSymbols(ReadTime read, boolean listsBpf, List<Region> regions) implements KernelFact {

    /**
     * A trampoline, a page of kprobe slots or a BPF function.
     *
     * @param length an estimate, since kallsyms has no sizes
     * @param kind as in a KSYMBOL record: 1 for BPF, 2 for out-of-line code
     */
    public record Region(long address, int length, int kind, String name) {}

    @Override
    public String checkpointKey() {
        return "dynamic-symbols";
    }
}
