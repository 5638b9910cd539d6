package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Blob;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses debugfs {@code kprobes/list}, which has a line for each probe.
 *
 * <pre>
 * ADDRESS  k|r  name+0xOFFSET  module [GONE][DISABLED][OPTIMIZED][FTRACE]
 * </pre>
 */
public final class KprobeList {
    private static final int MAX_PROBES = 1 << 18;

    /**
     * An armed probe.
     *
     * @param address 0 if the kernel hides it
     */
    public record Entry(
            long address, @Nullable Location location, boolean returns, boolean onFtrace, boolean optimised) {}

    private KprobeList() {}

    /** Those of one site come oldest first. */
    static List<Entry> parse(Blob text) {
        List<Entry> entries = new ArrayList<>();
        ListText.forEachLine(text, line -> {
            String[] words = line.strip().split(" +", 5);
            if (words.length >= 3
                    && !line.contains("[GONE]")
                    && !line.contains("[DISABLED]")
                    && entries.size() < MAX_PROBES) {
                entries.add(entry(line, words));
            }
        });
        return entries.reversed();
    }

    private static Entry entry(String line, String[] words) {
        boolean inModule = words.length > 3 && !words[3].startsWith("[");
        Location location = words[2].contains("+0x")
                ? ListText.symbol(inModule ? words[2] + " [" + words[3] + "]" : words[2])
                : null;
        return new Entry(
                ListText.hex(words[0], 0),
                location,
                words[1].equals("r"),
                line.contains("[FTRACE]"),
                line.contains("[OPTIMIZED]"));
    }
}
