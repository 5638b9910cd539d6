package dev.ktrail.linux;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The machine's online CPUs. The set can be sparse, and is not limited by this process's affinity. */
public final class Cpus {
    private static final Path ONLINE = Path.of("/sys/devices/system/cpu/online");

    private static final PolledFile ONLINE_LIST = new PolledFile(ONLINE.toString());

    private Cpus() {}

    public static BitSet online() throws IOException {
        return parse(ONLINE_LIST.read());
    }

    /** Differs each time that a CPU comes online, since sysfs then makes its topology anew. Null if there is none. */
    public static @Nullable Long arrival(int cpu) {
        try {
            return (Long) Files.getAttribute(ONLINE.resolveSibling("cpu" + cpu + "/topology"), "unix:ino");
        } catch (IOException offline) {
            return null;
        }
    }

    /** The softirqs that each possible CPU has handled. They are kept while it is offline, and grow whenever it runs. */
    public static Map<Integer, Long> softirqs() {
        String text = Proc.read("/proc/softirqs");
        List<String[]> rows = text == null
                ? List.of()
                : text.lines().map(line -> line.strip().split(" +", -1)).toList();
        Map<Integer, Long> counts = new HashMap<>();
        for (int row = 1; row < rows.size(); row++) {
            String[] cpus = rows.getFirst();
            for (int column = 0; column < cpus.length && column + 1 < rows.get(row).length; column++) {
                counts.merge(
                        Integer.valueOf(cpus[column].substring("CPU".length())),
                        Long.valueOf(rows.get(row)[column + 1]),
                        Long::sum);
            }
        }
        return counts;
    }

    /** The CPUs that are online, or ever could be; none if that is unreadable. */
    public static BitSet possible() {
        return parse(Objects.requireNonNullElse(Proc.read("/sys/devices/system/cpu/possible"), ""));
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
