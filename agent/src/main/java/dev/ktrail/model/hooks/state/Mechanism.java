package dev.ktrail.model.hooks.state;

import dev.ktrail.format.UsageException;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How a hook gets control. A kprobe is {@link #KPROBE} whether it rides on ftrace, an int3 or a jump. */
public enum Mechanism {
    FTRACE,
    KPROBE,
    BPF,
    LIVEPATCH,
    /** A BPF program, or a module's probe. */
    TRACEPOINT,
    /** A BPF program on user code. */
    UPROBE;

    private final String label = name().toLowerCase(Locale.ROOT);

    /** The spelling in output, rules and metrics. */
    public String label() {
        return label;
    }

    public static Mechanism parse(String text) {
        for (Mechanism mechanism : values()) {
            if (mechanism.label.equalsIgnoreCase(text.strip())) {
                return mechanism;
            }
        }
        throw new UsageException(
                "'" + text + "' is not a mechanism; write ftrace, kprobe, bpf, livepatch, tracepoint or uprobe");
    }

    /** The mechanism that an ftrace_ops with this callback serves. */
    public static Mechanism ofCallback(@Nullable String callback) {
        return switch (callback) {
            case Callback.KPROBE_HANDLER -> KPROBE;
            case "klp_ftrace_handler" -> LIVEPATCH;
            case null, default -> FTRACE;
        };
    }
}
