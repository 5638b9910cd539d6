package dev.ktrail.perfdata.write;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.perfdata.file.Attr;
import dev.ktrail.perfdata.file.TracingData;
import dev.ktrail.symbols.MalformedException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The events of a file that is being written. A probe is one event however often it was reopened. */
final class ExportedEvents {
    /** The event that every record but a sample is ascribed to. */
    static final long SIDE_BAND_ID = 1;

    /** No PMU has this number, so perf shows such an event by its name alone. */
    private static final int TYPE_UNKNOWN = 0x7fff;

    /** Tracepoints' ids have 16 bits, and the kernel hands them out from below. */
    private static final int LAST_FORMAT_ID = 0xffff;

    /** An event's id is its place in the list, from 1. */
    record Entry(String name, Attr attr) {}

    private final List<Entry> entries = new ArrayList<>();
    private final Map<EventDefinition, Long> ids = new LinkedHashMap<>();
    private final Map<Integer, TracingData.Format> formats = new TreeMap<>();

    long idOf(EventDefinition definition) {
        Attr attr = Attr.parse(definition.attr()).canonical(Attr.CPU);
        return ids.computeIfAbsent(definition.opened(attr.toHex(), List.of()), key -> add(key, attr));
    }

    /** The attr of an id that {@link #idOf} gave. */
    Attr attrOf(long id) {
        return entries.get((int) (id - SIDE_BAND_ID - 1)).attr();
    }

    private long add(EventDefinition definition, Attr attr) {
        TracingData.Format format = attr.type() == Attr.TYPE_TRACEPOINT ? formatOf(definition) : null;
        if (format != null) {
            entries.add(new Entry(format.fullName(), attr.as(Attr.TYPE_TRACEPOINT, format.id())));
        } else {
            // Perf reads nothing of a file in which a tracepoint has no format.
            boolean bare = attr.type() == Attr.TYPE_TRACEPOINT;
            entries.add(new Entry(nameOf(definition), bare ? attr.as(TYPE_UNKNOWN, attr.config()) : attr));
        }
        return SIDE_BAND_ID + entries.size();
    }

    private TracingData.@Nullable Format formatOf(EventDefinition definition) {
        String text = definition.format();
        if (text == null) {
            return null;
        }
        String function = Objects.requireNonNullElse(definition.function(), "");
        boolean tracer = definition.kind() == EventDefinition.Kind.FTRACE;
        TracingData.Format format;
        try {
            format = TracingData.Format.of(tracer ? TracingData.FTRACE : function.split(":", 2)[0], text);
        } catch (MalformedException e) {
            return null;
        }
        // A module's tracepoint may get the id of one that has gone.
        if (!format.equals(formats.getOrDefault(format.id(), format))) {
            format = format.withId(LAST_FORMAT_ID - entries.size());
        }
        formats.put(format.id(), format);
        return format;
    }

    /** The matches of a glob share a probe, and are told apart by their function. */
    private static String nameOf(EventDefinition definition) {
        String function = definition.function();
        return function != null && definition.probe().matches(".*[*?].*")
                ? definition.kind().name().toLowerCase(Locale.ROOT) + ":" + function
                : definition.probe();
    }

    /** @param pokes whether the kernel was asked for text pokes */
    List<Entry> entries(boolean pokes) {
        long flags = Attr.FLAG_KSYMBOL | Attr.FLAG_BPF_EVENT | Attr.FLAG_BUILD_ID | (pokes ? Attr.FLAG_TEXT_POKE : 0);
        List<Entry> all = new ArrayList<>(entries);
        all.addFirst(new Entry(
                "dummy", Attr.of(Attr.TYPE_SOFTWARE, Attr.CONFIG_DUMMY, flags, SampleLayout.PREFIX | Attr.CPU, 0)));
        return all;
    }

    Collection<TracingData.Format> formats() {
        return formats.values();
    }

    /** The definitions, each with the id that it has in the file. */
    List<EventDefinition> definitions() {
        List<EventDefinition> definitions = new ArrayList<>();
        ids.forEach((key, id) -> definitions.add(key.opened(key.attr(), List.of(id))));
        return definitions;
    }
}
