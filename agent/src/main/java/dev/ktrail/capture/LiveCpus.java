package dev.ktrail.capture;

import dev.ktrail.linux.Cpus;
import dev.ktrail.linux.ErrnoException;
import dev.ktrail.linux.PolledFile;
import java.io.IOException;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * This machine's CPUs and the events on them.
 *
 * @param sentinels an enabled CPU-wide event; null if there can be none, and so none can die
 */
record LiveCpus(EventGroups groups, @Nullable EventGroup sentinels) implements CpuWatch.Machine {
    private static final PolledFile UEVENTS = new PolledFile("/sys/kernel/uevent_seqnum");

    static boolean isOffline(int cpu) {
        try {
            return !Cpus.online().get(cpu);
        } catch (IOException unknown) {
            return false;
        }
    }

    @Override
    public BitSet possible() {
        return Cpus.possible();
    }

    @Override
    public BitSet online() throws IOException {
        return Cpus.online();
    }

    @Override
    public Map<Integer, Long> softirqs() {
        return Cpus.softirqs();
    }

    @Override
    public @Nullable String uevents() {
        try {
            return UEVENTS.read();
        } catch (IOException unknown) {
            return null;
        }
    }

    @Override
    public @Nullable Long arrival(int cpu) {
        return Cpus.arrival(cpu);
    }

    @Override
    public boolean hasSentinels() {
        return sentinels != null;
    }

    @Override
    public @Nullable Long timeEnabledNs(int cpu) throws ErrnoException {
        for (EventGroup.Member member : sentinels == null ? List.<EventGroup.Member>of() : sentinels.members()) {
            if (member.ring().cpu == cpu) {
                return member.event().timeEnabledNanos();
            }
        }
        return null;
    }

    @Override
    public void sleep(long nanos) throws InterruptedException {
        TimeUnit.NANOSECONDS.sleep(nanos);
    }

    @Override
    public void cover(int cpu) throws ErrnoException {
        groups.cover(cpu);
    }

    @Override
    public void uncover(int cpu) throws ErrnoException {
        groups.uncover(cpu);
    }
}
