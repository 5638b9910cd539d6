package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Location;
import dev.ktrail.format.Blob;
import dev.ktrail.model.hooks.state.TrampolineCode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses tracefs {@code enabled_functions}. The flag columns differ between kernels.
 *
 * <pre>
 * name [module] (count) R I D O M	tramp: 0xADDRESS (ops->func) ->called
 * name (count) R	tramp: … (ftrace_graph_func) ->…	subops: {ent:entry ret:return} …
 * name (count)	tramp: ftrace_graph_caller+0x0/0xa0 (ftrace_stub) ->prepare_ftrace_return
 * name (count) R ->list function
 * 	direct-->target
 * </pre>
 */
public final class EnabledFunctions {
    /** No kernel has this many ftrace_ops on one function. */
    private static final int MAX_COUNT = 256;

    /**
     * One hooked function.
     *
     * @param trampoline 0 unless the site's only ops has one of its own
     * @param graphCaller whether the site calls {@link TrampolineCode#GRAPH_CALLER} instead
     * @param callback the only ops' callback, even behind a wrapper
     * @param subops the entry handlers that function graph calls there, if it is the only ops
     * @param direct whether a direct call is among the users
     * @param directTarget null also if it has no name
     */
    public record Entry(
            Location function,
            int count,
            boolean savesRegisters,
            boolean changesIp,
            long trampoline,
            boolean graphCaller,
            @Nullable Location callback,
            List<Location> subops,
            boolean direct,
            @Nullable Location directTarget) {}

    private final List<Entry> entries = new ArrayList<>();
    private @Nullable String head;
    private @Nullable Location directTarget;

    private EnabledFunctions() {}

    static List<Entry> parse(Blob text) {
        EnabledFunctions parser = new EnabledFunctions();
        ListText.forEachLine(text, parser::line);
        parser.finishEntry();
        return parser.entries;
    }

    private void line(String line) {
        if (!line.startsWith("\t")) {
            finishEntry();
            head = line;
        } else if (line.startsWith("\tdirect")) {
            directTarget = ListText.symbol(line.substring(line.indexOf("-->") + 3));
        }
    }

    private void finishEntry() {
        Entry entry = head == null ? null : entry(head);
        head = null;
        directTarget = null;
        if (entry != null) {
            entries.add(entry);
        }
    }

    private @Nullable Entry entry(String line) {
        int open = line.indexOf(" (");
        int close = line.indexOf(')', open + 1);
        Location function = open <= 0 || close < 0 ? null : ListText.symbol(line.substring(0, open));
        int count = function == null ? 0 : count(line.substring(open + 2, close));
        if (function == null || count == 0) {
            return null;
        }
        int flagsEnd = close + 1;
        while (flagsEnd < line.length() && " RIDOM".indexOf(line.charAt(flagsEnd)) >= 0) {
            flagsEnd++;
        }
        String flags = line.substring(close + 1, flagsEnd);
        int tramp = line.indexOf("tramp: ", flagsEnd);
        int callback = tramp < 0 ? -1 : line.indexOf(" (", tramp);
        int callbackEnd = callback < 0 ? -1 : line.indexOf(')', callback);
        return new Entry(
                function,
                count,
                flags.contains("R"),
                flags.contains("I"),
                tramp >= 0 && line.startsWith("0x", tramp + 7) ? ListText.hex(line, tramp + 9) : 0,
                tramp >= 0 && line.startsWith(TrampolineCode.GRAPH_CALLER + "+", tramp + 7),
                callbackEnd < 0 ? null : ListText.symbol(line.substring(callback + 2, callbackEnd)),
                subops(line, flagsEnd),
                flags.contains("D"),
                directTarget);
    }

    private static List<Location> subops(String line, int from) {
        List<Location> handlers = new ArrayList<>(0);
        for (int start = line.indexOf("{ent:", from); start >= 0; start = line.indexOf("{ent:", start + 1)) {
            int end = line.indexOf(" ret:", start);
            Location handler = end < 0 ? null : ListText.symbol(line.substring(start + 5, end));
            if (handler != null) {
                handlers.add(handler);
            }
        }
        return handlers;
    }

    private static int count(String digits) {
        try {
            return Math.clamp(Integer.parseInt(digits), 0, MAX_COUNT);
        } catch (NumberFormatException e) {
            return 0;
        }
    }
}
