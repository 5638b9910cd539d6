package dev.ktrail.linux;

import java.nio.file.Path;
import java.util.Locale;

/** The kernel's lockdown mode. It can be raised at any time, and every access that it refuses is logged. */
public enum Lockdown {
    NONE,
    /** What Secure Boot turns on. */
    INTEGRITY,
    CONFIDENTIALITY,
    /** The kernel has no lockdown, or securityfs is not mounted. */
    UNKNOWN;

    private static final String FILE = "sys/kernel/security/lockdown";

    public static Lockdown current() {
        return under(Path.of("/"));
    }

    /** The file lists all modes, with the one in force in brackets. */
    public static Lockdown under(Path root) {
        String modes = Proc.read(root.resolve(FILE).toString());
        for (Lockdown mode : values()) {
            if (modes != null && modes.contains("[" + mode.label() + "]")) {
                return mode;
            }
        }
        return UNKNOWN;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
