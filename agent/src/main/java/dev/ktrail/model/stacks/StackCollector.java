package dev.ktrail.model.stacks;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Event;
import dev.ktrail.decode.Frames;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Location;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.NameCache;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.model.stacks.StackTree.Frame;
import dev.ktrail.model.stacks.StackTree.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Counts a range's probe hits by stack, under their thread's name. A hit without a stack counts under its function,
 * and a call counts once though both its entry and its return were probed.
 */
public final class StackCollector implements Listener {
    private static final Frame NO_NAME = new Frame("[unknown]", Kind.PROCESS);

    private final Context context;
    private final StackTree tree;
    private final Predicate<EventDefinition> wanted;
    private final boolean addresses;
    private final SampleListener hits;
    private final NameCache<Frame> names;
    private final List<Frame> frames = new ArrayList<>();
    private long withStack;

    /** @param addresses whether a frame that has no name shows its address, and not {@code [unknown]} */
    public StackCollector(
            Context context, TimeRange range, Predicate<EventDefinition> wanted, boolean addresses, StackTree tree) {
        this.context = context;
        this.tree = tree;
        this.wanted = wanted;
        this.addresses = addresses;
        this.names = new NameCache<>(context);
        this.hits = new SampleListener(context, range, this::hit);
    }

    /** How many of the counted hits had a stack. */
    public long withStack() {
        return withStack;
    }

    @Override
    public void record(PerfRecord record) {
        names.record(record);
        hits.record(record);
    }

    @Override
    public void fact(Fact fact) {
        names.fact(fact);
        hits.fact(fact);
    }

    @Override
    public void runFinished() {
        names.runFinished();
        hits.runFinished();
    }

    private void hit(Sample sample, @Nullable Call ended) {
        Event event = sample.event();
        if (event == null
                || !wanted.test(event.definition())
                || (ended != null && wanted.test(ended.entry().definition()))) {
            return;
        }
        String comm = context.processes().comm(sample.record().tid());
        frames.clear();
        frames.add(comm == null ? NO_NAME : new Frame(comm, Kind.PROCESS));
        long[] stack = sample.stack();
        withStack += stack.length > 0 ? 1 : 0;
        if (stack.length > StackTree.MAX_DEPTH) {
            frames.add(StackTree.TRUNCATED);
        }
        for (int index = Math.min(stack.length, StackTree.MAX_DEPTH) - 1; index >= 0; index--) {
            frames.add(frame(sample, stack, index));
        }
        addSubject(sample, event, stack.length > 0);
        tree.add(frames);
    }

    /** Ends a stack with what was probed, unless it does already. A return probe's stack starts in the caller. */
    private void addSubject(Sample sample, Event event, boolean stacked) {
        EventDefinition definition = event.definition();
        String function = definition.name();
        if (definition.kind() == EventDefinition.Kind.TRACEPOINT && function != null) {
            frames.add(new Frame(function, Kind.EVENT));
        } else if (!stacked || event.isReturn()) {
            long address = sample.functionAddress();
            frames.add(
                    function != null ? new Frame(function, kindOf(address)) : frame(sample, new long[] {address}, 0));
        }
    }

    private Frame frame(Sample sample, long[] stack, int index) {
        long address = stack[index];
        boolean returnSite = index > 0 && (stack[index - 1] < 0) == (address < 0);
        return names.get(
                sample,
                address,
                returnSite,
                () -> new Frame(name(Frames.frame(context, sample, stack, index), address), kindOf(address)));
    }

    private String name(@Nullable Location location, long address) {
        if (location == null) {
            return addresses ? Frames.describe(null, address) : "[unknown]";
        }
        String symbol = location.name();
        if (symbol != null) {
            return symbol;
        }
        String file = String.valueOf(location.module());
        return file.startsWith("[") ? file : "[" + file.substring(file.lastIndexOf('/') + 1) + "]";
    }

    private static Kind kindOf(long address) {
        return address < 0 ? Kind.KERNEL : Kind.USER;
    }
}
