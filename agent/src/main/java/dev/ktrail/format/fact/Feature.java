package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Whether the recorder could use something that the kernel may lack or deny.
 *
 * @param name one of the words below or, in a recording of a later release, another; also a metric label
 * @param available null if it could not be determined
 * @param detail what stands in the way, what is therefore missing, and the remedy
 */
public record Feature(
        String name, @Nullable Boolean available, @Nullable String detail) implements RunFact {
    public static final String TEXT_POKE = "text_poke";
    public static final String TEXT_SCAN = "text_scan";
    public static final String CODE_CHECK = "code_check";
    public static final String INVENTORY = "inventory";
    public static final String KPROBE_POKES = "kprobe_pokes";
    public static final String KSYMBOL = "ksymbol";
    public static final String BPF_EVENT = "bpf_event";
    public static final String LOST_COUNT = "lost_count";
    public static final String MODULE_EVENTS = "module_events";
    public static final String KALLSYMS = "kallsyms";
    public static final String KCORE = "kcore";
    public static final String TRACEFS = "tracefs";
    public static final String KPROBE_LIST = "kprobe_list";
    public static final String HOOK_TABLES = "hook_tables";
    public static final String LIVEPATCH_LIST = "livepatch_list";
    public static final String MODULE_LIST = "module_list";
    public static final String USER_SYMBOLS = "user_symbols";
    public static final String EARLIER_BASELINE = "earlier_baseline";
    public static final String TIMESTAMPS = "timestamps";

    /** Of a kernel such as RHEL 8's, which has only a part of the reporting that came with Linux 5.9. */
    public static final Feature NO_KPROBE_POKES = new Feature(
            KPROBE_POKES,
            false,
            "this kernel does not report the patches of kprobes, so they are found late or not at all, and no change to"
                    + " its code can be called unexplained; Linux 5.9 and later report them");

    /** Of a feature that is not available: if the kernel later proves to have it, it was there all along. */
    public boolean lackIsConjecture() {
        return available == null || name.equals(KPROBE_POKES);
    }

    @Override
    public String checkpointKey() {
        return "feature:" + name;
    }
}
