package dev.ktrail.daemon;

import dev.ktrail.linux.Proc;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** The workload of capture/hits.c, and ways to look at what was recorded of it. */
final class Workloads {
    private Workloads() {}

    static Path hits() {
        return Programs.compileC("capture/hits.c");
    }

    static String hotProbe() {
        return "uprobe:" + hits() + ":hot(a:s32,b:s64)";
    }

    static List<Map<String, Object>> decode(Path recording) {
        return Ktrail.json("decode", recording);
    }

    static List<Map<String, Object>> only(List<Map<String, Object>> lines, String field, Object value) {
        return lines.stream().filter(line -> value.equals(line.get(field))).toList();
    }

    /** The samples of the probes of one kind, such as {@code uprobe}. */
    static List<Map<String, Object>> samples(List<Map<String, Object>> lines, String kind) {
        return only(lines, "type", "sample").stream()
                .filter(sample -> ((String) sample.get("probe")).startsWith(kind + ":"))
                .toList();
    }

    static Object argument(Map<String, Object> sample, String name) {
        return Json.map(sample.get("args")).get(name);
    }

    static Map<Object, List<Map<String, Object>>> byThread(List<Map<String, Object>> samples) {
        return samples.stream().collect(Collectors.groupingBy(sample -> sample.get("tid")));
    }

    static List<Object> range(long from, long count) {
        return LongStream.range(from, from + count)
                .<Object>mapToObj(Long::valueOf)
                .toList();
    }

    static long lost(List<Map<String, Object>> lines) {
        return only(only(lines, "type", "gap"), "stream", "samples").stream()
                .mapToLong(gap -> (Long) gap.get("count"))
                .sum();
    }

    /** Every thread of a process has stopped, so that none is still draining. */
    static void suspend(Running process) {
        process.signal("STOP");
        int pid = (int) process.pid();
        Await.until(
                "all threads to stop",
                () -> Arrays.stream(Proc.tids(pid))
                        .allMatch(tid -> Proc.stat(pid, tid).state() == 'T'));
    }

    /** The number of a process's descriptors that are perf events. */
    static long perfDescriptors(Running process) {
        return Long.parseLong(Command.shell("ls -l /proc/$1/fd 2>/dev/null | grep -c perf_event || :", process.pid())
                .run()
                .stdout()
                .lines()
                .findFirst()
                .orElseThrow());
    }
}
