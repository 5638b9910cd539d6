package dev.ktrail.daemon.doctor;

import dev.ktrail.format.fact.Feature;
import java.util.Locale;
import java.util.Objects;

/**
 * The outcome of one check.
 *
 * @param name a fixed word
 * @param detail what was seen or, unless all is well, the obstacle, its consequence and the remedy
 */
public record Finding(String name, Status status, String detail) {

    /** From best to worst. */
    public enum Status {
        OK,
        /** The check could not tell. */
        UNKNOWN,
        /** The recorder runs, but misses something. */
        LIMITED,
        /** The recorder would not start. */
        FAILED;

        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    static Finding ok(String name, String detail) {
        return new Finding(name, Status.OK, detail);
    }

    static Finding limited(String name, String detail) {
        return new Finding(name, Status.LIMITED, detail);
    }

    static Finding failed(String name, String detail) {
        return new Finding(name, Status.FAILED, detail);
    }

    static Finding unknown(String name, String detail) {
        return new Finding(name, Status.UNKNOWN, detail);
    }

    /** In the recorder's own words. */
    static Finding of(Feature feature) {
        Boolean available = feature.available();
        Status status = available == null ? Status.UNKNOWN : available ? Status.OK : Status.LIMITED;
        return new Finding(
                feature.name(), status, Objects.requireNonNullElseGet(feature.detail(), () -> use(feature.name())));
    }

    private static String use(String feature) {
        return switch (feature) {
            case Feature.TEXT_POKE -> "switched a static key, and the kernel reported the poke";
            case Feature.KSYMBOL -> "the kernel agrees to report trampolines and BPF code";
            case Feature.BPF_EVENT -> "the kernel agrees to report BPF programs";
            case Feature.LOST_COUNT -> "lost records are counted exactly";
            case Feature.KALLSYMS -> "read the kernel's symbols, with their addresses";
            case Feature.KCORE -> "read the kernel's text, so it can be verified";
            case Feature.TRACEFS -> "read the list of hooked functions";
            case Feature.KPROBE_LIST -> "read the list of kprobes";
            default -> "works";
        };
    }
}
