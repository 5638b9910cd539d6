package dev.ktrail.capture;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import java.io.IOException;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Follows CPU hotplug. The control thread calls it.
 *
 * <p>A CPU that goes offline takes its CPU-wide events with it, silently and for good. Their {@code time_enabled} stops,
 * which gives the moment away even if the CPU is back before the next look. Reading it interrupts the CPU, so it is
 * read only where sysfs shows that the CPU has been away. That is looked at after any uevent, and now and then.
 *
 * <p>A CPU that was offline has no such event. If it comes and goes between two looks, its count of softirqs tells.
 */
public final class CpuWatch {
    private static final long SECOND_NS = 1_000_000_000;
    private static final long MAX_UNCHECKED_NS = 30 * SECOND_NS;

    /** Nothing runs on an offline CPU, so one that stays away must not cast doubt on every later answer. */
    private static final long MAX_OPEN_GAP_NS = 60 * SECOND_NS;

    private static final long MAX_DRIFTING_NS = 60 * SECOND_NS;

    /** Longer than a tick of the coarsest scheduler clock. */
    private static final long SECOND_LOOK_NS = 25_000_000;

    /** What is watched. */
    interface Machine {
        BitSet possible();

        BitSet online() throws IOException;

        Map<Integer, Long> softirqs();

        /** Changes with every uevent; null if unknown. */
        @Nullable
        String uevents();

        /** As {@link Cpus#arrival}. */
        @Nullable
        Long arrival(int cpu);

        /** Whether each covered CPU has an enabled event to ask. */
        boolean hasSentinels();

        /** Interrupts the CPU. Null if it has no sentinel. */
        @Nullable
        Long timeEnabledNs(int cpu) throws ErrnoException;

        void sleep(long nanos) throws InterruptedException;

        void cover(int cpu) throws ErrnoException;

        void uncover(int cpu) throws ErrnoException;
    }

    private record Reading(
            long monoNs, long enabledNs, @Nullable Long arrival) {}

    private final Machine machine;
    private final LongSupplier clock;
    private final FactSink facts;
    private final Consumer<String> log;
    private final BitSet covered;
    private final Map<Integer, Reading> readings = new HashMap<>();
    private final Map<Integer, Gap> openGaps = new HashMap<>();
    private final BitSet failing = new BitSet();
    private final BitSet possible;
    /** The softirqs of each CPU that had no events at the last look. */
    private Map<Integer, Long> absent;

    private @Nullable String uevents;
    private long checkedNs;
    private long calledNs;
    private volatile int uncovered;

    CpuWatch(Machine machine, BitSet cpus, LongSupplier clock, FactSink facts, Consumer<String> log)
            throws ErrnoException {
        this.machine = machine;
        this.covered = (BitSet) cpus.clone();
        this.clock = clock;
        this.facts = facts;
        this.log = log;
        possible = machine.possible();
        calledNs = clock.getAsLong();
        readings.putAll(read(covered));
        // One that left while its events were being opened has a new arrival already.
        readings.replaceAll((_, first) -> new Reading(first.monoNs(), first.enabledNs(), null));
        absent = softirqsOfUncovered();
    }

    /** Online CPUs on which some event is missing. Any thread may ask. */
    public int uncovered() {
        return uncovered;
    }

    /** @param suspicious whether the machine may have been suspended, which offlines CPUs without a uevent */
    public void check(boolean suspicious) throws IOException, InterruptedException {
        long nowNs = clock.getAsLong();
        // A CPU runs tasks for a while before its uevent is sent, so where one may come, the list is read each time.
        long unseenSinceNs = calledNs - SECOND_NS;
        calledNs = nowNs;
        String sequence = machine.uevents();
        boolean noUevent = sequence != null && sequence.equals(uevents);
        boolean quiet = noUevent && nowNs - checkedNs < MAX_UNCHECKED_NS;
        if (quiet && !suspicious && openGaps.isEmpty() && (absent.isEmpty() || covered.equals(machine.online()))) {
            return;
        }
        long gapFromNs = noUevent ? Math.min(checkedNs, unseenSinceNs) : unseenSinceNs;
        uevents = sequence;
        checkedNs = nowNs;
        dropDead(suspicious, gapFromNs);
        Map<Integer, Long> before = absent;
        absent = softirqsOfUncovered();
        BitSet online = machine.online();
        reportBriefVisits(before, online, gapFromNs);
        BitSet missing = (BitSet) online.clone();
        missing.andNot(covered);
        uncovered = missing.cardinality();
        for (int cpu = missing.nextSetBit(0); cpu >= 0; cpu = missing.nextSetBit(cpu + 1)) {
            openGap(cpu, gapFromNs);
            reopen(cpu);
        }
        uncovered = (int) missing.stream().filter(cpu -> !covered.get(cpu)).count();
        absent.keySet().removeIf(covered::get);
        for (Map.Entry<Integer, Gap> open : List.copyOf(openGaps.entrySet())) {
            long fromNs = Objects.requireNonNull(open.getValue().fromNs());
            if (!online.get(open.getKey()) && nowNs - fromNs > MAX_OPEN_GAP_NS) {
                closeGap(open.getKey());
            }
        }
    }

    /** Leaves a gap for each CPU that is offline again, but has run since {@code before} was read. */
    private void reportBriefVisits(Map<Integer, Long> before, BitSet online, long fromNs) {
        before.forEach((cpu, count) -> {
            if (!online.get(cpu) && !count.equals(absent.getOrDefault(cpu, count))) {
                log.accept("CPU " + cpu + " was online for a moment, unwatched");
                openGap(cpu, fromNs);
                closeGap(cpu);
            }
        });
    }

    private Map<Integer, Long> softirqsOfUncovered() {
        Map<Integer, Long> counts = covered.equals(possible) ? new HashMap<>() : machine.softirqs();
        counts.keySet().removeIf(covered::get);
        return counts;
    }

    private void dropDead(boolean suspicious, long lastLookNs) throws ErrnoException, InterruptedException {
        BitSet suspects = (BitSet) failing.clone();
        covered.stream().filter(cpu -> suspicious || !hasStayed(cpu)).forEach(suspects::set);
        if (!machine.hasSentinels() || suspects.isEmpty()) {
            return;
        }
        Map<Integer, Reading> first = read(suspects);
        machine.sleep(SECOND_LOOK_NS);
        Map<Integer, Reading> second = read(suspects);
        for (int cpu = suspects.nextSetBit(0); cpu >= 0; cpu = suspects.nextSetBit(cpu + 1)) {
            Reading before = first.get(cpu);
            Reading now = second.get(cpu);
            if (before != null && now != null && now.enabledNs() != before.enabledNs()) {
                readings.put(cpu, before);
                continue;
            }
            Reading alive = readings.remove(cpu);
            // The two clocks drift apart, so an old reading cannot say more than that it was since the last look.
            long diedNs = alive == null || now == null || checkedNs - alive.monoNs() > MAX_DRIFTING_NS
                    ? lastLookNs
                    : alive.monoNs() + now.enabledNs() - alive.enabledNs() - SECOND_LOOK_NS;
            if (covered.get(cpu)) {
                log.accept("CPU " + cpu + " went offline; its events will be reopened when it is back");
            }
            covered.clear(cpu);
            openGap(cpu, diedNs);
            machine.uncover(cpu);
        }
    }

    private boolean hasStayed(int cpu) {
        Reading alive = readings.get(cpu);
        return alive != null && alive.arrival() != null && alive.arrival().equals(machine.arrival(cpu));
    }

    private Map<Integer, Reading> read(BitSet cpus) throws ErrnoException {
        Map<Integer, Reading> all = new HashMap<>();
        for (int cpu = cpus.nextSetBit(0); cpu >= 0; cpu = cpus.nextSetBit(cpu + 1)) {
            Long enabledNs = machine.timeEnabledNs(cpu);
            if (enabledNs != null) {
                all.put(cpu, new Reading(clock.getAsLong(), enabledNs, machine.arrival(cpu)));
            }
        }
        return all;
    }

    private void reopen(int cpu) {
        try {
            Long arrival = machine.arrival(cpu);
            machine.cover(cpu);
            Long enabledNs = machine.timeEnabledNs(cpu);
            if (enabledNs != null) {
                readings.put(cpu, new Reading(clock.getAsLong(), enabledNs, arrival));
            } else if (machine.hasSentinels()) {
                return;
            }
            covered.set(cpu);
            failing.clear(cpu);
            closeGap(cpu);
            log.accept("CPU " + cpu + " is online and covered");
        } catch (ErrnoException e) {
            if (!failing.get(cpu)) {
                log.accept("cannot cover CPU " + cpu + ", and will keep trying: " + Obstacles.explain(e));
            }
            failing.set(cpu);
        }
    }

    private void openGap(int cpu, long fromNs) {
        Gap gap = new Gap(Gap.Reason.CPU_OFFLINE, null, cpu, null, null, fromNs, null);
        if (openGaps.putIfAbsent(cpu, gap) == null) {
            facts.publish(RecordStream.CHANGES, gap);
        }
    }

    private void closeGap(int cpu) {
        Gap gap = openGaps.remove(cpu);
        if (gap != null) {
            facts.publish(RecordStream.CHANGES, gap.closedAt(clock.getAsLong(), null));
        }
    }
}
