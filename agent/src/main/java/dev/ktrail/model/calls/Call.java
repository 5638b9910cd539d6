package dev.ktrail.model.calls;

import dev.ktrail.decode.Event;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition.Argument;
import java.util.List;

/** A function's entry, kept until its return. */
public final class Call {
    private final Event entry;
    private final long enteredNs;
    private final int pid;
    private final int tid;
    private final long[] values;
    private final boolean[] known;

    Call(Event entry, Sample sample) {
        this.entry = entry;
        this.enteredNs = sample.record().timeNs();
        this.pid = sample.record().pid();
        this.tid = sample.record().tid();
        List<Argument> arguments = entry.definition().arguments();
        values = new long[arguments.size()];
        known = new boolean[values.length];
        for (int i = 0; i < values.length; i++) {
            known[i] = sample.knows(arguments.get(i));
            values[i] = known[i] ? sample.value(arguments.get(i)) : 0;
        }
    }

    /** The entry probe, whose definition names and types the arguments. */
    public Event entry() {
        return entry;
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
}
