package dev.ktrail.capture;

import dev.ktrail.format.RecordStream;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.Mapping;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import dev.ktrail.linux.PerfRing;
import dev.ktrail.linux.Self;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Creates and owns the rings. The control thread calls it.
 *
 * <p>Each ring belongs to an idle event of its own, and the events that record are redirected into it. They can then
 * come and go, with a probe or a CPU, while the ring and what it holds stay.
 */
final class Rings implements AutoCloseable {
    private record Owned(Ring ring, PerfEvent owner, Mapping mapping) implements AutoCloseable {
        @Override
        public void close() {
            mapping.close();
            owner.close();
        }
    }

    private final PerfSupport support;
    private final Drain drain;
    private final DrainLoop loop;
    private final Map<Long, Owned> rings = new LinkedHashMap<>();
    private RingSizes sizes = new RingSizes(0, 0, 0);

    Rings(PerfSupport support, Drain drain, DrainLoop loop) {
        this.support = support;
        this.drain = drain;
        this.loop = loop;
    }

    RingSizes sizes() {
        return sizes;
    }

    /** Applies to rings that do not exist yet. */
    void resize(RingSizes newSizes) {
        sizes = newSizes;
    }

    /**
     * Sends an event's records to its stream's ring, which is created on first use.
     *
     * @param tid matters only where {@code cpu} is {@link PerfEvent#ANY}: such a ring follows that thread
     */
    Ring connect(PerfEvent event, RecordStream stream, int cpu, int tid) throws ErrnoException {
        long key = (long) stream.ordinal() << Integer.SIZE | Integer.toUnsignedLong(cpu < 0 ? -tid : cpu);
        Owned owned = rings.get(key);
        if (owned == null) {
            owned = create(stream, cpu, tid);
            rings.put(key, owned);
            drain.add(owned.ring());
            announce();
        }
        event.outputTo(owned.owner());
        return owned.ring();
    }

    private Owned create(RecordStream stream, int cpu, int tid) throws ErrnoException {
        int bytes = sizes.of(stream);
        PerfAttr attr = PerfSupport.quiet(PerfAttr.dummy())
                .wakeAfterBytes(stream == RecordStream.CHANGES ? 1 : Ring.watermark(bytes));
        // Any event on a task adds work to every context switch on the machine, so a CPU-wide owner is preferred.
        int ownerTid = cpu < 0 ? tid : support.cpuWide() ? PerfEvent.ANY : Self.pid();
        PerfEvent owner = PerfEvent.open(attr, ownerTid, cpu);
        try {
            Mapping mapping = Mapping.ringOf(owner, bytes);
            return new Owned(
                    new Ring(stream, cpu, new PerfRing(mapping.buffer()), support.countsLoss()), owner, mapping);
        } catch (ErrnoException e) {
            owner.close();
            throw e;
        }
    }

    /** Frees the sample rings, once nothing feeds them. */
    void closeSampleRings() {
        List<Owned> closing = new ArrayList<>();
        rings.values().removeIf(owned -> owned.ring().stream == RecordStream.SAMPLES && closing.add(owned));
        announce();
        for (Owned owned : closing) {
            drain.remove(owned.ring());
            owned.close();
        }
        sizes = new RingSizes(sizes.changes(), sizes.tasks(), 0);
    }

    private void announce() {
        List<Descriptor> others = new ArrayList<>();
        List<Descriptor> changes = new ArrayList<>();
        boolean sampling = false;
        for (Owned owned : rings.values()) {
            RecordStream stream = owned.ring().stream;
            (stream == RecordStream.CHANGES ? changes : others)
                    .add(owned.owner().descriptor());
            sampling |= stream == RecordStream.SAMPLES;
        }
        others.addAll(changes);
        loop.watch(new DrainLoop.Watched(others, changes.size(), sampling));
    }

    /** The drain must have finished. */
    @Override
    public void close() {
        rings.values().forEach(Owned::close);
        rings.clear();
    }
}
