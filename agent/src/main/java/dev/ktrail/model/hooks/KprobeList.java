package dev.ktrail.model.hooks;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Blob;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Parses debugfs {@code kprobes/list}, which has a line for each probe.
 *
 * <pre>
 * ADDRESS  k|r  name+0xOFFSET  module [GONE][DISABLED][OPTIMIZED][FTRACE]
 * </pre>
 */
final class KprobeList {
    private static final int MAX_AT_ONE_SITE = 4096;

    /**
     * The armed probes at one place.
     *
     * @param address 0 if the kernel hides it
     */
    record Entry(long address, @Nullable Location location, boolean onFtrace, boolean optimised, int count) {}

    private KprobeList() {}

    static List<Entry> parse(Blob text) {
        Map<String, Entry> places = new LinkedHashMap<>();
        ListText.forEachLine(text, line -> {
            String[] words = line.strip().split(" +", 5);
            if (words.length >= 3 && !line.contains("[GONE]") && !line.contains("[DISABLED]")) {
                Entry entry = entry(line, words);
                places.merge(entry.address() + " " + entry.location(), entry, KprobeList::oneMore);
            }
        });
        return new ArrayList<>(places.values());
    }

    private static Entry entry(String line, String[] words) {
        boolean inModule = words.length > 3 && !words[3].startsWith("[");
        Location location = words[2].contains("+0x")
                ? ListText.symbol(inModule ? words[2] + " [" + words[3] + "]" : words[2])
                : null;
        return new Entry(
                ListText.hex(words[0], 0), location, line.contains("[FTRACE]"), line.contains("[OPTIMIZED]"), 1);
    }

    private static Entry oneMore(Entry first, Entry next) {
        return new Entry(
                first.address,
                first.location,
                first.onFtrace,
                first.optimised,
                Math.min(MAX_AT_ONE_SITE, first.count + 1));
    }
}
