package dev.ktrail.probe;

import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The samples of a recording, as {@code decode} prints them. */
public record Samples(List<Map<String, Object>> all) {

    public static Samples decode(Path recording) {
        return new Samples(
                Ktrail.run("decode", recording, "--format", "json").ok().json("sample"));
    }

    /** Whether a live recording shows a gap of that probe that has ended, as one does after an attachment to new code. */
    public static boolean resumed(Path recording, String probe) {
        return Ktrail.run("decode", recording, "--format", "json").json("gap").stream()
                .anyMatch(gap -> probe.equals(gap.get("probe")) && gap.get("to") != null);
    }

    /** {@code -e} before each probe. */
    public static List<String> options(String... probes) {
        return Stream.of(probes).flatMap(probe -> Stream.of("-e", probe)).toList();
    }

    public Samples by(String comm) {
        return new Samples(
                all.stream().filter(sample -> comm.equals(sample.get("comm"))).toList());
    }

    public List<Map<String, Object>> of(String probe) {
        return all.stream().filter(sample -> probe.equals(sample.get("probe"))).toList();
    }

    public List<Object> values(String probe, String key) {
        return of(probe).stream().map(sample -> sample.get(key)).toList();
    }

    public List<Object> argument(String probe, String name) {
        return of(probe).stream()
                .map(sample -> Json.map(sample.get("args")).get(name))
                .toList();
    }
}
