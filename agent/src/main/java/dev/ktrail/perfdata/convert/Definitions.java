package dev.ktrail.perfdata.convert;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.TracingData;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Describes a file's events as a recording describes its probes. */
final class Definitions {
    private static final Set<String> MODULE_TRACEPOINTS = Set.of("module:module_load", "module:module_free");
    private static final List<String> HARDWARE =
            List.of("cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses");
    private static final List<String> SOFTWARE =
            List.of("cpu-clock", "task-clock", "page-faults", "context-switches", "cpu-migrations");

    private final Metadata metadata;
    private final Batcher batcher;
    private final Set<String> moduleTracepoints = new HashSet<>();
    private @Nullable Map<List<Long>, EventDefinition> exported;

    Definitions(Metadata metadata, Batcher batcher) {
        this.metadata = metadata;
        this.batcher = batcher;
    }

    /** So that an event with no hits is listed too. */
    void publishAll() {
        for (EventTable.Entry event : metadata.events.all()) {
            if (!event.attr.isDummy()) {
                streamOf(event);
            }
        }
    }

    /** Where an event's samples belong. The first call publishes its definition there. */
    RecordStream streamOf(EventTable.Entry event) {
        RecordStream stream = event.stream;
        if (stream == null) {
            TracingData.Format format = metadata.formatOf(event.attr);
            // As in a recording, a module's coming and going is a change. A second event on it is a plain probe.
            boolean change = format != null
                    && event.attr.samples(SampleLayout.RAW)
                    && MODULE_TRACEPOINTS.contains(format.fullName())
                    && moduleTracepoints.add(format.fullName());
            stream = change ? RecordStream.CHANGES : RecordStream.SAMPLES;
            event.stream = stream;
            batcher.note(stream, 0, define(event, format));
        }
        return stream;
    }

    private EventDefinition define(EventTable.Entry event, TracingData.@Nullable Format format) {
        String attr = event.attr.canonical(0).toHex();
        List<Long> ids = List.of(event.id);
        if (exported == null) {
            exported = new HashMap<>();
            for (EventDefinition original : metadata.own(EventDefinition.class)) {
                exported.put(original.ids(), original);
            }
        }
        EventDefinition original = exported.get(ids);
        if (original != null) {
            return original.opened(attr, ids);
        }
        String identity = "perf:" + event.id;
        if (format == null) {
            String name = event.name != null ? event.name : nameOf(event.attr);
            return new EventDefinition(
                    identity, name, EventDefinition.Kind.OTHER, null, 0, null, List.of(), null, null, null, attr, ids);
        }
        boolean tracer = format.fullName().equals("ftrace:function");
        return new EventDefinition(
                identity,
                tracer ? format.fullName() : "tracepoint:" + format.fullName(),
                tracer ? EventDefinition.Kind.FTRACE : EventDefinition.Kind.TRACEPOINT,
                tracer ? null : format.fullName(),
                0,
                null,
                List.of(),
                null,
                null,
                format.text(),
                attr,
                ids);
    }

    /** For a file that has lost its names. */
    private static String nameOf(Attr attr) {
        List<String> names = attr.type() == 0 ? HARDWARE : attr.type() == Attr.TYPE_SOFTWARE ? SOFTWARE : List.of();
        if (attr.config() >= 0 && attr.config() < names.size()) {
            return names.get((int) attr.config());
        }
        return attr.type() == Attr.TYPE_TRACEPOINT
                ? "tracepoint:" + attr.config()
                : "type" + attr.type() + ":0x" + Long.toHexString(attr.config());
    }
}
