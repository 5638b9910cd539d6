package dev.ktrail.capture;

import dev.ktrail.capture.process.ProcessTree;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.OwnKprobes;
import dev.ktrail.linux.Descriptor;
import dev.ktrail.linux.Errno;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PerfAttr;
import dev.ktrail.linux.PerfEvent;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The descriptors of one event, on all the CPUs and threads that it needs. The control thread calls it. */
public final class EventGroup {
    /** Threads that appear later than this have a parent that is attached. */
    private static final int MAX_ROUNDS = 8;

    /** @param onExec enabled by the kernel when the command starts, and not by us */
    record Member(PerfEvent event, Ring ring, Feeder feeder, boolean onExec) {}

    private final EventSpec spec;
    private final PerfAttr attr;
    private final boolean inherits;
    private final Rings rings;
    private final Drain drain;
    private final Coverage coverage;
    private final FactSink facts;
    private final List<Member> members = new ArrayList<>();
    private final BitSet covered = new BitSet();
    private boolean enabled;
    private boolean defined = true;

    EventGroup(EventSpec spec, boolean inherits, Rings rings, Drain drain, Coverage coverage, FactSink facts) {
        this.spec = spec;
        this.attr = spec.attr().copy().set(PerfAttr.Flag.DISABLED);
        this.inherits = inherits;
        this.rings = rings;
        this.drain = drain;
        this.coverage = coverage;
        this.facts = facts;
        if (inherits) {
            attr.set(PerfAttr.Flag.INHERIT);
        }
    }

    /** Publishes the definition, if there is news in it, and starts recording. */
    public void enable() throws ErrnoException {
        EventDefinition definition = spec.definition();
        if (!defined && definition != null) {
            List<Long> ids = new ArrayList<>();
            members.forEach(member -> ids.add(member.feeder().id));
            facts.publish(spec.stream(), definition.opened(HexFormat.of().formatHex(attr.bytes()), ids));
        }
        defined = true;
        enabled = true;
        for (Member member : members) {
            if (!member.onExec()) {
                member.event().enable();
            }
        }
    }

    /** Stops recording. A probe stays attached, and still costs its trap. */
    public void disable() throws ErrnoException {
        enabled = false;
        for (Member member : members) {
            member.event().disable();
        }
    }

    /** Opens what is missing on these CPUs. */
    void cover(BitSet cpus) throws ErrnoException {
        BitSet missing = (BitSet) cpus.clone();
        missing.andNot(covered);
        int before = members.size();
        if (!missing.isEmpty()) {
            announceKprobes(spec.reach() instanceof EventSpec.Reach.Single ? 1 : before + missing.cardinality());
        }
        if (spec.reach() instanceof EventSpec.Reach.Single single) {
            if (members.isEmpty() && (single.cpu() == PerfEvent.ANY || missing.get(single.cpu()))) {
                open(attr, single.tid(), single.cpu(), null);
            }
        } else if (inherits) {
            openOnThreads(missing);
        } else {
            openCpuWide(missing);
        }
        if (enabled && members.size() > before) {
            enable();
        }
    }

    /**
     * Each descriptor of the kprobe PMU is a kprobe, while those of a definition share one. They are announced ahead, so
     * that no reading takes them for a stranger's.
     */
    void announceKprobes(int descriptors) {
        int count = attr.type() == PerfAttr.TYPE_TRACEPOINT ? Math.min(descriptors, 1) : descriptors;
        EventDefinition event = spec.definition();
        String function = event == null ? null : event.function();
        if (event != null
                && function != null
                && (event.kind() == EventDefinition.Kind.KPROBE || event.kind() == EventDefinition.Kind.KRETPROBE)) {
            boolean returns = event.kind() == EventDefinition.Kind.KRETPROBE;
            facts.publish(
                    RecordStream.CHANGES,
                    new OwnKprobes(event.identity(), function, event.offset(), event.object(), returns, count));
        }
    }

    private void openCpuWide(BitSet cpus) throws ErrnoException {
        for (int cpu = cpus.nextSetBit(0); cpu >= 0; cpu = cpus.nextSetBit(cpu + 1)) {
            try {
                open(attr, PerfEvent.ANY, cpu, null);
                covered.set(cpu);
            } catch (ErrnoException e) {
                // A CPU that has just gone offline is the CPU watch's business.
                if (e.errno() != Errno.ENODEV || !LiveCpus.isOffline(cpu)) {
                    throw e;
                }
            }
        }
    }

    /** An inherited event cannot be mapped unless it is bound to a CPU, so each thread needs one on every CPU. */
    private void openOnThreads(BitSet cpus) throws ErrnoException {
        if (cpus.isEmpty()) {
            return;
        }
        Map<Integer, Feeder.Echoes> echoes = new HashMap<>();
        cpus.stream().forEach(cpu -> echoes.put(cpu, new Feeder.Echoes()));
        covered.or(cpus);
        if (coverage.waitingLauncher() != 0) {
            openOnThread(attr.copy().set(PerfAttr.Flag.ENABLE_ON_EXEC), coverage.waitingLauncher(), echoes);
            return;
        }
        BitSet attached = new BitSet();
        for (int round = 0; round < MAX_ROUNDS; round++) {
            BitSet threads = ProcessTree.threadsOf(coverage.processes());
            threads.andNot(attached);
            if (threads.isEmpty()) {
                return;
            }
            if (round > 0) {
                echoes.values().forEach(Feeder.Echoes::expect);
            }
            for (int tid = threads.nextSetBit(0); tid >= 0; tid = threads.nextSetBit(tid + 1)) {
                openOnThread(attr, tid, echoes);
            }
            attached.or(threads);
        }
    }

    private void openOnThread(PerfAttr actual, int tid, Map<Integer, Feeder.Echoes> byCpu) throws ErrnoException {
        try {
            for (Map.Entry<Integer, Feeder.Echoes> cpu : byCpu.entrySet()) {
                open(actual, tid, cpu.getKey(), cpu.getValue());
            }
        } catch (ErrnoException e) {
            if (e.errno() != Errno.ESRCH) {
                throw e;
            }
        }
    }

    private void open(PerfAttr actual, int tid, int cpu, Feeder.@Nullable Echoes echoes) throws ErrnoException {
        boolean ofTarget = !(spec.reach() instanceof EventSpec.Reach.Machine);
        Descriptor cgroup = ofTarget && tid == PerfEvent.ANY ? coverage.cgroup() : null;
        PerfEvent event =
                cgroup == null ? PerfEvent.open(actual, tid, cpu) : PerfEvent.openInCgroup(actual, cgroup, cpu);
        try {
            if (spec.filter() != null) {
                event.setFilter(spec.filter());
            }
            Feeder feeder = new Feeder(event.id(), event::lost, spec.hits(), !inherits, echoes);
            Ring ring = rings.connect(event, spec.stream(), cpu, tid);
            drain.feed(ring, feeder);
            members.add(new Member(event, ring, feeder, actual.has(PerfAttr.Flag.ENABLE_ON_EXEC)));
            defined = false;
        } catch (ErrnoException e) {
            event.close();
            throw e;
        }
    }

    /** Gives up the events that died with a CPU. Those bound to a thread survive it. */
    List<Member> abandon(int cpu) {
        boolean onThread = spec.reach() instanceof EventSpec.Reach.Single single && single.tid() != PerfEvent.ANY;
        List<Member> dead = new ArrayList<>();
        if (!inherits && !onThread) {
            members.removeIf(member -> member.ring().cpu == cpu && dead.add(member));
            covered.clear(cpu);
            announceKprobes(members.size());
        }
        return dead;
    }

    List<Member> members() {
        return members;
    }
}
