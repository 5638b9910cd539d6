package dev.ktrail.model.hooks;

import dev.ktrail.model.hooks.Joiner.Place;
import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names the sites in ktrail's and bpftool's output as {@link Joiners} does. */
final class Places {
    private static final Pattern SYMBOL = Pattern.compile("(?m)^(\\p{XDigit}+) T (\\w+)$");
    private static final String LOADER = Joiners.FOLDER + "/kt_attach";

    private final Map<Long, String> loaderFunctions = new HashMap<>();

    Places(Path loader) {
        Map<String, Long> addresses = new HashMap<>();
        SYMBOL.matcher(Command.of("nm", loader).run().ok().stdout())
                .results()
                .forEach(symbol -> addresses.put(symbol.group(2), Long.parseLong(symbol.group(1), 16)));
        // Where the linker starts a static program.
        long start = 0x400000;
        for (String function : List.of("kt_first", "kt_second")) {
            loaderFunctions.put(addresses.getOrDefault(function, 0L) - start, function);
        }
    }

    /** Of a hook, or of an event about one. */
    Place of(Map<String, Object> row) {
        String mechanism = String.valueOf(row.get("mechanism"));
        if (mechanism.equals("uprobe")) {
            return uprobe(row.get("file"), row.get("offset"));
        }
        String function = String.valueOf(row.get("function")).replaceFirst("^bpf_prog_\\p{XDigit}{16}_", "");
        return mechanism.equals("kprobe") ? kprobe(function, row.get("offset")) : new Place(mechanism, function);
    }

    /** The ftrace site is at the entry, or after an endbr64. */
    static Place kprobe(@Nullable Object function, @Nullable Object offset) {
        return new Place("kprobe", function + (offset instanceof Long bytes && bytes > 4 ? "+" : ""));
    }

    Place uprobe(@Nullable Object file, @Nullable Object offset) {
        String function = LOADER.equals(file) && offset instanceof Long bytes ? loaderFunctions.get(bytes) : null;
        return new Place("uprobe", function == null ? file + ":" + offset : function);
    }
}
