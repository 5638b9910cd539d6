package dev.ktrail.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;

/** The machine's online CPUs. The set can be sparse, and is not limited by this process's affinity. */
public final class Cpus {
    private static final Path ONLINE = Path.of("/sys/devices/system/cpu/online");

    private Cpus() {}

    public static BitSet online() throws IOException {
        return parse(Files.readString(ONLINE));
    }

    /** Parses the kernel's list format, such as {@code 0-3,8,10-11}. */
    public static BitSet parse(String list) {
        BitSet cpus = new BitSet();
        for (String range : list.strip().split(",", -1)) {
            if (!range.isEmpty()) {
                int dash = range.indexOf('-');
                int first = Integer.parseInt(dash < 0 ? range : range.substring(0, dash));
                cpus.set(first, Integer.parseInt(range.substring(dash + 1)) + 1);
            }
        }
        return cpus;
    }
}
