package dev.ktrail.model.diff;

import java.util.List;
import java.util.Locale;

/**
 * Something that was not compared, because one side could not see it.
 *
 * @param names the hooks or modules that this is known to concern; there may be others
 */
public record Omission(Difference.What what, KernelView.Side side, Reason reason, List<String> names) {
    /** What the side lacks. */
    public enum Reason {
        /** Its time is in a gap, or outside the recording. */
        GAP,
        /** Its recorder had ceased to read the kernel's lists. */
        STALLED,
        NO_FUNCTION_LIST,
        NO_KPROBE_LIST,
        NO_TABLES,
        /** It has neither the tables nor BPF links. */
        NO_LINKS,
        UNNAMED_SITE,
        UNNAMED_USER,
        NO_MODULE_LIST,
        NO_BUILD_ID,
        NO_LIVEPATCH_LIST,
        NO_RELEASE;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }
}
