package dev.ktrail.format.fact;

import org.jspecify.annotations.Nullable;

/**
 * Whether the recorder could use something that the kernel may lack or deny.
 *
 * @param name a fixed word, such as {@code text_poke} or {@code kcore}; also a metric label
 * @param available null if it could not be determined
 * @param detail what stands in the way, what is therefore missing, and the remedy
 */
public record Feature(
        String name, @Nullable Boolean available, @Nullable String detail) implements RunFact {
    public static final String TEXT_POKE = "text_poke";
    public static final String TEXT_SCAN = "text_scan";
    public static final String INVENTORY = "inventory";
    public static final String KPROBE_POKES = "kprobe_pokes";

    /** Of a kernel such as RHEL 8's, which has only a part of the reporting that came with Linux 5.9. */
    public static final Feature NO_KPROBE_POKES = new Feature(
            KPROBE_POKES,
            false,
            "this kernel does not report the patches of kprobes, so they are found late or not at all, and no change to"
                    + " its code can be called unexplained; Linux 5.9 and later report them");

    @Override
    public String checkpointKey() {
        return "feature:" + name;
    }
}
