package dev.ktrail.capture;

import dev.ktrail.capture.process.ProcessTree;
import dev.ktrail.format.FactSink;
import dev.ktrail.linux.ErrnoException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/** Opens and closes event groups, and keeps them on every covered CPU. The control thread calls it. */
public final class EventGroups {
    /** Beyond this many descriptors for one event, it is cheaper to open it CPU-wide and sieve. */
    private static final int MAX_INHERITING_DESCRIPTORS = 4096;

    private static final int CLOSING_THREADS = 4;
    private static final int CLOSING_SECONDS = 30;

    private final PerfSupport support;
    private final Rings rings;
    private final Drain drain;
    private final Coverage coverage;
    private final FactSink facts;
    private final BitSet cpus;
    private final Set<EventGroup> groups = new LinkedHashSet<>();
    private final ThreadPoolExecutor closer = new ThreadPoolExecutor(
            CLOSING_THREADS,
            CLOSING_THREADS,
            1,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            Thread.ofPlatform().name("ktrail-close").daemon().factory());

    EventGroups(PerfSupport support, Rings rings, Drain drain, Coverage coverage, FactSink facts, BitSet cpus) {
        this.support = support;
        this.rings = rings;
        this.drain = drain;
        this.coverage = coverage;
        this.facts = facts;
        this.cpus = (BitSet) cpus.clone();
        closer.allowCoreThreadTimeOut(true);
    }

    /** Makes sure that events of these reaches can all be opened, each with a descriptor to spare. */
    public void reserveDescriptors(List<EventSpec.Reach> reaches) throws ErrnoException {
        long inheriting = inheritingDescriptors();
        long needed = 0;
        for (EventSpec.Reach reach : reaches) {
            boolean single = reach instanceof EventSpec.Reach.Single;
            needed += 1 + (single ? 1 : mayInherit(reach) && affordable(inheriting) ? inheriting : cpus.cardinality());
        }
        ResourceBudget.reserveDescriptors(needed, cpus.cardinality());
    }

    /** Opens an event, disabled. If that fails anywhere, nothing of it stays open. */
    public EventGroup open(EventSpec spec) throws ErrnoException {
        if (support.countsLoss()) {
            spec.attr().countLost();
        }
        boolean inherits = mayInherit(spec.reach()) && affordable(inheritingDescriptors());
        EventGroup group = new EventGroup(spec, inherits, rings, drain, coverage, facts);
        try {
            group.cover(cpus);
        } catch (ErrnoException e) {
            retire(group.members());
            group.announceKprobes(0);
            throw e;
        }
        groups.add(group);
        return group;
    }

    private boolean mayInherit(EventSpec.Reach reach) {
        return coverage.followsProcesses() && reach instanceof EventSpec.Reach.OfTarget target && target.mayInherit();
    }

    private boolean affordable(long descriptors) {
        return descriptors <= MAX_INHERITING_DESCRIPTORS || !support.cpuWide();
    }

    private long inheritingDescriptors() throws ErrnoException {
        boolean running = coverage.followsProcesses() && coverage.waitingLauncher() == 0;
        long threads = running ? ProcessTree.threadsOf(coverage.processes()).cardinality() : 1;
        return threads * cpus.cardinality();
    }

    /** Stops the events, takes their last records and losses, and leaves the slow closing to other threads. */
    public void close(Collection<EventGroup> closing) throws ErrnoException {
        List<EventGroup.Member> members = new ArrayList<>();
        for (EventGroup group : closing) {
            if (groups.remove(group)) {
                group.disable();
                group.announceKprobes(0);
                members.addAll(group.members());
            }
        }
        retire(members);
    }

    /** Takes a CPU's dead events away. */
    void uncover(int cpu) throws ErrnoException {
        cpus.clear(cpu);
        List<EventGroup.Member> dead = new ArrayList<>();
        groups.forEach(group -> dead.addAll(group.abandon(cpu)));
        retire(dead);
    }

    /** Opens every group on a CPU. One that fails does not keep the others off it, and a later call tries it again. */
    void cover(int cpu) throws ErrnoException {
        cpus.set(cpu);
        ErrnoException failure = null;
        for (EventGroup group : groups) {
            try {
                group.cover(cpus);
            } catch (ErrnoException e) {
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    private void retire(List<EventGroup.Member> members) throws ErrnoException {
        if (members.isEmpty()) {
            return;
        }
        Set<Ring> affected = new HashSet<>();
        members.forEach(member -> affected.add(member.ring()));
        drain.settle(affected);
        for (EventGroup.Member member : members) {
            drain.unfeed(member.ring(), member.feeder());
            closer.execute(member.event()::close);
        }
    }

    /** Waits for the closes, so that the pokes that undo the probes are recorded. No group may be closed afterwards. */
    void awaitClosed() throws InterruptedException {
        closer.shutdown();
        closer.awaitTermination(CLOSING_SECONDS, TimeUnit.SECONDS);
    }

    /** Closes what is left, at once. The drain must have finished. */
    void closeAll() {
        closer.shutdown();
        groups.forEach(group -> group.members().forEach(member -> member.event().close()));
        groups.clear();
    }
}
