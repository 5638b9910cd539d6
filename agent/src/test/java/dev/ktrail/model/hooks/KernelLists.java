package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The kernel's own lists at one moment, read with none of the product's code, as the oracle for {@code hooks}. */
public record KernelLists(String enabledFunctions, String kprobes, String livepatches) {
    private static final Pattern FUNCTION =
            Pattern.compile("(?m)^(\\S+)(?: \\[(\\w+)])? \\((\\d+)\\)(.*)(\\n\\tdirect-->.*)?");
    private static final Pattern TRAMPOLINE =
            Pattern.compile("tramp: (0x\\p{XDigit}+) \\((\\w+)\\+\\S+?(?: \\[(\\w+)])?\\)");
    private static final Pattern KPROBE =
            Pattern.compile("(?m)^(\\p{XDigit}+)  [kr]  (\\S+)\\+0x(\\p{XDigit}+)  (\\w*)(.*)$");

    /** From a folder that {@code snapshot} in actions.sh wrote. */
    public static KernelLists read(Path step) {
        try {
            return new KernelLists(
                    Files.readString(step.resolve("enabled_functions")),
                    Files.readString(step.resolve("kprobes")),
                    Files.readString(step.resolve("livepatches")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Where the trampoline starts that this text of enabled_functions gives the function. It must have one. */
    public static long trampolineOf(String function, String enabledFunctions) {
        for (Matcher line = FUNCTION.matcher(enabledFunctions); line.find(); ) {
            Matcher own = TRAMPOLINE.matcher(line.group(4));
            if (line.group(1).equals(function) && own.find()) {
                return Long.parseUnsignedLong(own.group(1).substring(2), 16);
            }
        }
        throw new AssertionError("the kernel lists no trampoline for " + function + " in:\n" + enabledFunctions);
    }

    /** Asserts that the JSON rows are exactly these hooks, with the addresses, callbacks and owners that are listed. */
    public void assertEqualTo(List<Map<String, Object>> rows, String when) {
        Map<String, Long> expected = new HashMap<>();
        Map<String, Map<String, @Nullable Object>> fields = new HashMap<>();
        for (Matcher line = KPROBE.matcher(kprobes); line.find(); ) {
            boolean onFtrace = line.group(5).contains("[FTRACE]");
            boolean armed = !onFtrace
                    || Pattern.compile("(?m)^" + line.group(2) + " ")
                            .matcher(enabledFunctions)
                            .find();
            if (armed && !line.group(5).contains("[GONE]") && !line.group(5).contains("[DISABLED]")) {
                String key = line.group(2) + (onFtrace ? " kprobe" : " inner kprobe");
                expected.merge(key, 1L, Long::sum);
                Map<String, @Nullable Object> known = fields.computeIfAbsent(key, _ -> new HashMap<>());
                known.put("address", "0x" + line.group(1));
                known.put("offset", Long.parseLong(line.group(3), 16));
                known.put("module", line.group(4).isEmpty() ? null : line.group(4));
            }
        }
        for (Matcher line = FUNCTION.matcher(enabledFunctions); line.find(); ) {
            addFunction(line, expected, fields);
        }
        Map<String, Long> actual = new HashMap<>();
        for (Map<String, Object> row : rows) {
            boolean inner = "int3".equals(row.get("via")) || "jump".equals(row.get("via"));
            String key = row.get("function") + (inner ? " inner " : " ") + row.get("mechanism");
            assertThat(actual.put(key, (Long) row.get("attachments")))
                    .as("a second row of %s", key)
                    .isNull();
            fields.getOrDefault(key, Map.of())
                    .forEach((name, value) -> assertThat(row.get(name))
                            .as("%s: %s of %s", when, name, key)
                            .isEqualTo(value));
        }
        assertThat(actual).as(when).isEqualTo(expected);
    }

    private void addFunction(
            Matcher line, Map<String, Long> expected, Map<String, Map<String, @Nullable Object>> fields) {
        String function = line.group(1);
        long patches = livepatches
                .lines()
                .filter(path -> path.contains("/" + function + ","))
                .count();
        List<String> keys = new ArrayList<>();
        if (expected.containsKey(function + " kprobe")) {
            keys.add(function + " kprobe");
        }
        if (patches > 0) {
            keys.add(function + " livepatch");
            expected.put(keys.getLast(), patches);
        }
        if (line.group(5) != null) {
            keys.add(function + " bpf");
            expected.put(keys.getLast(), 1L);
        }
        long count = Long.parseLong(line.group(3));
        if (count > keys.size()) {
            expected.put(function + " ftrace", count - keys.size());
            keys.add(function + " ftrace");
        }
        Matcher own = TRAMPOLINE.matcher(line.group(4));
        boolean alone = own.find();
        for (String key : keys) {
            Map<String, @Nullable Object> known = fields.computeIfAbsent(key, _ -> new HashMap<>());
            known.put("ops_count", count);
            known.put("module", line.group(2));
            if (alone) {
                known.put("trampoline", own.group(1));
                known.put("callback", own.group(2));
                // No list has a kprobe's handler.
                if (!key.endsWith(" kprobe")) {
                    known.put("owner", own.group(3) == null ? "kernel" : own.group(3));
                }
            }
        }
    }
}
