package dev.ktrail.model.hooks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.model.hooks.Joiner.Family;
import dev.ktrail.model.hooks.Joiner.Place;
import dev.ktrail.model.hooks.RandomRun.Joined;
import dev.ktrail.model.hooks.RandomRun.Stop;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What was attached at the end of a step, by bpftool, the kernel's lists and the test's own actions. These must agree
 * with each other; a failure here is not the product's.
 */
final class Oracles {
    private static final Pattern BTF_FUNCTION = Pattern.compile("(?m)^\\[(\\d+)] FUNC '(\\w+)'");
    private static final Pattern ENABLED = Pattern.compile("(?m)^(\\w+) \\((\\d+)\\)");
    private static final Pattern KPROBE = Pattern.compile("(?m)^\\p{XDigit}+  [kr]  (\\S+)\\+0x(\\p{XDigit}+) ");

    /** One attachment. */
    record Expected(
            Joined maker,
            Place place,
            @Nullable Long programId,
            @Nullable String program,
            List<?> pins) {
        @Override
        public String toString() {
            return maker.joiner() + (program == null ? "" : " program " + programId) + " on " + place;
        }
    }

    private final Places places;
    private final Map<Long, String> kernelFunctions = new HashMap<>();

    /** {@code folder} holds the guest's BTF. */
    Oracles(Path folder, Places places) {
        this.places = places;
        Path agents = Ktrail.root().resolve("containers/guest/agents");
        String types = Command.of(agents, "--with", folder, "bpftool", "btf", "dump", "file", folder.resolve("vmlinux"))
                .run()
                .ok()
                .stdout();
        BTF_FUNCTION
                .matcher(types)
                .results()
                .forEach(type -> kernelFunctions.put(Long.valueOf(type.group(1)), type.group(2)));
    }

    List<Expected> attachments(Stop stop) throws IOException {
        List<Map<String, Object>> answers =
                Json.maps(Json.parse(Files.readString(stop.folder().resolve("bpftool.json"))));
        List<Map<String, Object>> links = Json.maps(answers.get(0).get("output"));
        List<Map<String, Object>> events = Json.maps(answers.get(1).get("output"));
        List<Map<String, Object>> programs = Json.maps(answers.get(2).get("output"));
        List<Expected> all = new ArrayList<>();
        for (Joined joined : stop.present()) {
            List<Expected> own = new ArrayList<>();
            if (joined.joiner().family() != Family.BPF) {
                joined.joiner().sites().forEach(site -> own.add(new Expected(joined, site, null, null, List.of())));
            }
            for (long id : joined.programs()) {
                String name =
                        String.valueOf(having(programs, "id", id).getFirst().get("name"));
                own.addAll(ofProgram(joined, id, name, having(links, "prog_id", id), having(events, "prog_id", id)));
            }
            assertThat(own.stream().map(Expected::place))
                    .as("the oracles' sites of %s in %s", joined.joiner(), stop.folder())
                    .containsAll(joined.joiner().sites());
            all.addAll(own);
        }
        assertListed(stop, all);
        return all;
    }

    /** How many ftrace_ops the kernel counts on each function. */
    static Map<String, Long> opsCounts(Stop stop) throws IOException {
        return ENABLED.matcher(Files.readString(stop.folder().resolve("enabled_functions")))
                .results()
                .collect(Collectors.toMap(line -> line.group(1), line -> Long.valueOf(line.group(2))));
    }

    private List<Expected> ofProgram(
            Joined maker, long id, String name, List<Map<String, Object>> links, List<Map<String, Object>> events) {
        Set<Place> sites = new LinkedHashSet<>();
        List<Object> pins = new ArrayList<>();
        for (Map<String, Object> link : links) {
            sites.addAll(ofLink(link));
            if (link.get("pinned") instanceof List<?> paths) {
                pins.addAll(paths);
            }
        }
        for (Map<String, Object> event : events) {
            assertThat(event).containsEntry("pid", maker.pid());
            sites.add(ofEvent(event));
        }
        // bpftool tells no target of freplace, of tracing_multi, or on 6.1 of a pinned perf event.
        if (sites.isEmpty() && !links.isEmpty() && name.equals(maker.joiner().name())) {
            sites.addAll(maker.joiner().sites());
        }
        return sites.stream()
                .map(site -> new Expected(maker, site, id, name, pins))
                .toList();
    }

    private List<Place> ofLink(Map<String, Object> link) {
        return switch (String.valueOf(link.get("type"))) {
            case "tracing" ->
                "ext".equals(link.get("prog_type"))
                        ? List.of()
                        : List.of(new Place(
                                "bpf", String.valueOf(kernelFunctions.get((Long) link.get("target_btf_id")))));
            case "raw_tracepoint" -> List.of(new Place("tracepoint", String.valueOf(link.get("tp_name"))));
            case "kprobe_multi" ->
                Json.maps(link.get("funcs")).stream()
                        .map(function -> new Place("ftrace", String.valueOf(function.get("func"))))
                        .toList();
            case "uprobe_multi" ->
                Json.maps(link.get("funcs")).stream()
                        .map(function -> places.uprobe(link.get("path"), function.get("offset")))
                        .toList();
            default -> List.of();
        };
    }

    private Place ofEvent(Map<String, Object> event) {
        if (event.containsKey("tracepoint")) {
            return new Place("tracepoint", String.valueOf(event.get("tracepoint")));
        }
        return event.containsKey("filename")
                ? places.uprobe(event.get("filename"), event.get("offset"))
                : Places.kprobe(event.get("func"), event.get("offset"));
    }

    private static void assertListed(Stop stop, List<Expected> all) throws IOException {
        List<Place> sites = all.stream().map(Expected::place).toList();
        assertThat(KPROBE.matcher(Files.readString(stop.folder().resolve("kprobes")))
                        .results()
                        .map(line -> Places.kprobe(line.group(1), Long.parseLong(line.group(2), 16))))
                .as("kprobes in %s", stop.folder())
                .containsExactlyInAnyOrderElementsOf(sites.stream()
                        .filter(site -> site.mechanism().equals("kprobe"))
                        .toList());
        assertThat(opsCounts(stop).keySet())
                .as("enabled_functions in %s", stop.folder())
                .isEqualTo(sites.stream()
                        .filter(site -> List.of("ftrace", "kprobe", "bpf").contains(site.mechanism()))
                        .map(Place::target)
                        .filter(target -> !target.endsWith("+") && !target.equals("kt_part"))
                        .collect(Collectors.toSet()));
    }

    private static List<Map<String, Object>> having(List<Map<String, Object>> rows, String key, long value) {
        return rows.stream().filter(row -> Objects.equals(row.get(key), value)).toList();
    }
}
