package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.journal.Journal;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Recordings of the first release give the answers that it gave, which compatibility/answers holds. Fields may have been
 * added; every other difference is one of the corrections here.
 */
class FirstReleaseTest {
    private static final List<BiPredicate<Map<String, Object>, String>> CORRECTIONS = List.of(
            // No list has a kprobe's handler, so its owner is unknown.
            (old, change) -> "kprobe".equals(old.get("mechanism")) && change.matches(".*owner: kernel -> null"),
            // A program's loading supports the lines of what it attaches to.
            (old, change) -> old.containsKey("tag") && change.equals(".supporting: false -> true"),
            // Each attachment has an event of its own, with the hook as that one leaves it.
            (old, change) ->
                    isOneOfSeveral(old) && change.matches("\\.(attachments|users|since|ops_count|shared_with): .*"),
            // What comes back with ftrace comes back at the poke, and not at the reading after it.
            (old, change) -> change.equals("gone")
                    && "inferred".equals(old.get("evidence"))
                    && old.get("by") == null
                    && wasSwitchedOn(old),
            // With no code to read, an offset is unknown until a poke has shown it.
            (old, change) -> "vfs_readlink".equals(old.get("function"))
                    && "hook".equals(old.get("type"))
                    && change.matches("\\.(offset: \\d -> null|address: .*4 -> .*0)"));

    private static boolean isOneOfSeveral(Map<String, Object> old) {
        return old.containsKey("user")
                && ((Long) old.get("attachments") > 2
                        || ("hook_removed".equals(old.get("type"))
                                && ((Long) old.get("attachments") > 1
                                        || !List.of().equals(old.get("shared_with")))));
    }

    /** The moments at which each capture's reading found ftrace on again. */
    private static boolean wasSwitchedOn(Map<String, Object> old) {
        return Set.of("322655133990", "248573618008").contains(old.get("mono_ns"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"format-1", "6.1", "6.12"})
    void theTimelineIsAsItWas(String name) throws IOException {
        Map<Object, Map<String, Object>> today = new HashMap<>();
        Json.lines(Replays.json(Replays.events(batches(name), TimeRange.ALL, false)))
                .forEach(event -> today.put(event.get("id"), event));

        Set<Object> severalAtOnce = new HashSet<>();
        for (Map<String, Object> old : answers(name + "-timeline")) {
            assertCorrected(old, today.remove(old.get("id")));
            if (isOneOfSeveral(old)) {
                severalAtOnce.add(List.of(old.get("function"), old.get("mono_ns")));
            }
        }
        assertThat(today.values())
                .as("new events, each of an attachment that had none of its own")
                .allMatch(event -> severalAtOnce.contains(List.of(event.get("function"), event.get("mono_ns")))
                        || "ftrace-on".equals(Json.map(event.get("by")).get("comm")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"format-1", "6.1", "6.12"})
    void hooksAndTrampolinesAreAsTheyWere(String name) throws IOException {
        long wallNs = name.equals("format-1")
                ? Instant.parse("2026-12-25T07:25:56Z").toEpochMilli() * 1_000_000
                : Capture.of("scenario-" + name).step("peak").wallNs();

        assertThat(Json.lines(Replays.state(batches(name), wallNs)))
                .zipSatisfy(answers(name + "-state"), (today, old) -> assertCorrected(old, today));
    }

    private static void assertCorrected(Map<String, Object> old, @Nullable Map<String, Object> today) {
        List<String> changes = new ArrayList<>();
        if (today == null) {
            changes.add("gone");
        } else {
            compare("", old, today, changes);
        }
        changes.removeIf(change -> CORRECTIONS.stream().anyMatch(correction -> correction.test(old, change)));
        assertThat(changes).as("%s", old).isEmpty();
    }

    private static void compare(String path, @Nullable Object old, @Nullable Object today, List<String> changes) {
        if (old instanceof Map<?, ?> fields && today instanceof Map<?, ?> others) {
            fields.forEach((key, value) ->
                    compare(path + "." + key, value, others.containsKey(key) ? others.get(key) : "absent", changes));
        } else if (old instanceof List<?> items && today instanceof List<?> others && items.size() == others.size()) {
            for (int index = 0; index < items.size(); index++) {
                compare(path + "[]", items.get(index), others.get(index), changes);
            }
        } else if (!Objects.equals(old, today)) {
            changes.add(path + ": " + old + " -> " + today);
        }
    }

    private static List<Batch> batches(String name) {
        return name.equals("format-1")
                ? Replays.read(Journal.open(Ktrail.root().resolve("examples/format-1")), TimeRange.ALL)
                : Capture.of("scenario-" + name).batches();
    }

    private static List<Map<String, Object>> answers(String name) throws IOException {
        return Json.lines(Files.readString(Programs.resource("compatibility/answers/" + name + ".json")));
    }
}
