package dev.ktrail.model.hooks.state;

import dev.ktrail.decode.Moment;
import org.jspecify.annotations.Nullable;

/**
 * What the latest reading of the kernel could read.
 *
 * @param at when it began; null if there has been none
 * @param tables the kernel's own tables, which make up for both lists
 * @param functionList {@code enabled_functions}; without it, only what pokes showed is known
 * @param links BPF links of every kind, and the programs of perf descriptors
 */
public record Sources(@Nullable Moment at, boolean tables, boolean functionList, boolean kprobeList, boolean links) {
    public static final Sources NONE = new Sources(null, false, false, false, false);

    public boolean listsFunctions() {
        return tables || functionList;
    }

    public boolean listsKprobes() {
        return tables || kprobeList;
    }

    /** Whether an attachment that the reading lacks is not there. */
    public boolean covers(Site.Kind site, Mechanism mechanism) {
        return switch (site) {
            case CALL -> listsFunctions() || (mechanism == Mechanism.KPROBE && kprobeList);
            case BREAKPOINT -> listsKprobes();
            case PROGRAM -> tables;
            case TRACEPOINT, UPROBE -> tables || links;
            case NAMELESS -> false;
        };
    }
}
