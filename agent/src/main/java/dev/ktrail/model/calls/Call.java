package dev.ktrail.model.calls;

import dev.ktrail.decode.Event;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A function's entry, kept until its return. */
public final class Call {
    private final Event entry;
    private final long enteredNs;
    private final int pid;
    private final int tid;
    private final boolean wanted;
    private final long[] values;
    private final boolean[] known;
    private @Nullable String @Nullable [] strings;

    Call(Event entry, Sample sample, boolean wanted) {
        this.wanted = wanted;
        this.entry = entry;
        this.enteredNs = sample.record().timeNs();
        this.pid = sample.record().pid();
        this.tid = sample.record().tid();
        List<Argument> arguments = entry.definition().arguments();
        values = new long[arguments.size()];
        known = new boolean[values.length];
        for (int i = 0; i < values.length; i++) {
            Argument argument = arguments.get(i);
            if (argument.type() == ValueType.STR) {
                strings = strings == null ? new String[values.length] : strings;
                strings[i] = sample.text(argument);
                known[i] = strings[i] != null;
            } else {
                known[i] = sample.knows(argument);
                values[i] = known[i] ? sample.value(argument) : 0;
            }
        }
    }

    /** The entry probe, whose definition names and types the arguments. */
    public Event entry() {
        return entry;
    }

    /** Whether its time and its thread, by the name that it then had, were asked for. */
    boolean wanted() {
        return wanted;
    }

    public long enteredNs() {
        return enteredNs;
    }

    public int pid() {
        return pid;
    }

    public int tid() {
        return tid;
    }

    public boolean knows(int argument) {
        return known[argument];
    }

    public long value(int argument) {
        return values[argument];
    }

    /** As {@link Sample#text}. */
    public @Nullable String text(int argument) {
        ValueType type = entry.definition().arguments().get(argument).type();
        if (type == ValueType.STR) {
            return strings == null ? null : strings[argument];
        }
        return known[argument] ? type.format(values[argument]) : null;
    }
}
