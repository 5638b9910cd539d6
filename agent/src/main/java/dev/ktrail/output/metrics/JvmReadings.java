package dev.ktrail.output.metrics;

import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.function.Supplier;

/** The heap and its collectors. Micrometer's binders label memory by pool, and listen to every collection. */
final class JvmReadings implements MeterBinder {
    @Override
    public void bindTo(MeterRegistry registry) {
        Runtime jvm = Runtime.getRuntime();
        heap(
                registry,
                "jvm_memory_used_bytes",
                "Memory in use, garbage included.",
                () -> jvm.totalMemory() - jvm.freeMemory());
        heap(
                registry,
                "jvm_memory_committed_bytes",
                "Memory that the JVM has taken from the system.",
                jvm::totalMemory);
        heap(registry, "jvm_memory_max_bytes", "The most that the JVM may take.", jvm::maxMemory);
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            // A counter holds its object weakly, so the functions hold the bean.
            FunctionCounter.builder("jvm_gc_collections_total", collector, _ -> collector.getCollectionCount())
                    .description("Garbage collections.")
                    .tag("gc", collector.getName())
                    .register(registry);
            FunctionCounter.builder(
                            "jvm_gc_collection_seconds_total", collector, _ -> collector.getCollectionTime() / 1e3)
                    .description("Time spent collecting garbage.")
                    .tag("gc", collector.getName())
                    .register(registry);
        }
    }

    private static void heap(MeterRegistry registry, String name, String help, Supplier<Number> bytes) {
        Gauge.builder(name, bytes).description(help).tag("area", "heap").register(registry);
    }
}
