package dev.ktrail.decode;

import dev.ktrail.format.DamagedException;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.SampleLayout;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.TracepointFormat;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An event's definition, parsed once. Compared by identity, so it serves as a cheap key. */
public final class Event {
    /** The first field of a system call, of a defined probe and of a defined return probe. */
    private static final List<String> FETCHING = List.of("__syscall_nr", "__probe_ip", "__probe_func");

    private final EventDefinition definition;
    private final SampleLayout layout;
    private final List<TracepointFormat.Field> fields;
    private final EventDefinition.@Nullable Argument result;

    Event(EventDefinition definition) {
        this.definition = definition;
        this.layout = SampleLayout.of(definition.attr());
        this.fields = parseFields(definition);
        this.result = definition.result();
    }

    private static List<TracepointFormat.Field> parseFields(EventDefinition definition) {
        String format = definition.format();
        if (format == null || definition.kind() == EventDefinition.Kind.FTRACE) {
            return List.of();
        }
        try {
            return TracepointFormat.parse(format).fields();
        } catch (MalformedException e) {
            throw new DamagedException("the format of " + definition.probe() + " " + e.getMessage());
        }
    }

    /**
     * The names of the fields that hold text from wherever a pointer led. The newest kernels add those to a system
     * call's entry, with what {@code write} wrote among them, and anyone may define a probe in tracefs that has some.
     */
    public List<String> fetchedTextFields() {
        boolean fetches =
                !fields.isEmpty() && FETCHING.contains(fields.getFirst().name());
        return fields.stream()
                .filter(field -> fetches && field.shape() == TracepointFormat.Shape.STRING)
                .map(TracepointFormat.Field::name)
                .toList();
    }

    /** A tracepoint's own fields. */
    public List<TracepointFormat.Field> fields() {
        return fields;
    }

    /** As {@link EventDefinition#result}, made once. */
    public EventDefinition.@Nullable Argument result() {
        return result;
    }

    public EventDefinition definition() {
        return definition;
    }

    public SampleLayout layout() {
        return layout;
    }

    public boolean isReturn() {
        return isReturn(definition);
    }

    public static boolean isReturn(EventDefinition definition) {
        return definition.kind() == EventDefinition.Kind.KRETPROBE
                || definition.kind() == EventDefinition.Kind.URETPROBE;
    }
}
