package dev.ktrail.output.metrics;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.List;

/** The heap and its collectors. Micrometer's binders label memory by pool, and listen to every collection. */
final class JvmReadings {
    private JvmReadings() {}

    static void bind(Metrics metrics) {
        double startSeconds = ManagementFactory.getRuntimeMXBean().getStartTime() / 1e3;
        metrics.gauge("process_start_time_seconds", "Start time of the process since unix epoch.", () -> startSeconds);
        List<String> area = List.of("area");
        metrics.of(Runtime::getRuntime)
                .gauges(
                        "jvm_memory_used_bytes",
                        "Memory in use, garbage included.",
                        area,
                        (jvm, rows) -> rows.put(jvm.totalMemory() - jvm.freeMemory(), "heap"))
                .gauges(
                        "jvm_memory_committed_bytes",
                        "Memory that the JVM has taken from the system.",
                        area,
                        (jvm, rows) -> rows.put(jvm.totalMemory(), "heap"))
                .gauges(
                        "jvm_memory_max_bytes",
                        "The most that the JVM may take.",
                        area,
                        (jvm, rows) -> rows.put(jvm.maxMemory(), "heap"));
        List<GarbageCollectorMXBean> collectors = ManagementFactory.getGarbageCollectorMXBeans();
        List<String> gc = List.of("gc");
        metrics.of(() -> collectors)
                .counters(
                        "jvm_gc_collections_total",
                        "Garbage collections.",
                        gc,
                        (all, rows) -> all.forEach(one -> rows.put(one.getCollectionCount(), one.getName())))
                .counters(
                        "jvm_gc_collection_seconds_total",
                        "Time spent collecting garbage.",
                        gc,
                        (all, rows) -> all.forEach(one -> rows.put(one.getCollectionTime() / 1e3, one.getName())));
    }
}
