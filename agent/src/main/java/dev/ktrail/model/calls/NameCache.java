package dev.ktrail.model.calls;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.perf.PerfRecord;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What was made of the code addresses seen lately. Naming them is most of the work on a hit, and symbols seldom change.
 * It must hear the recording, to know when they may have.
 */
public final class NameCache<T> implements Listener {
    private static final int SLOTS = 1 << 14;

    private record Named<T>(long address, int pid, boolean returnSite, long era, T name) {}

    private final Context context;

    @SuppressWarnings("unchecked")
    private final @Nullable Named<T>[] slots = (Named<T>[]) new Named<?>[SLOTS];

    private long kernelEra;
    private long userEra;

    public NameCache(Context context) {
        this.context = context;
    }

    /** @param returnSite whether the address follows a call, and so is named after that */
    public T get(Sample sample, long address, boolean returnSite, Supplier<T> naming) {
        int pid = address < 0 ? 0 : sample.record().pid();
        long era = address < 0 ? kernelEra : userEra;
        int slot = (int) (((address + pid) * 0x9e3779b97f4a7c15L) >>> 40) & (SLOTS - 1);
        Named<T> known = slots[slot];
        if (known == null
                || known.address() != address
                || known.pid() != pid
                || known.returnSite() != returnSite
                || known.era() != era) {
            known = new Named<>(address, pid, returnSite, era, naming.get());
            slots[slot] = known;
        }
        return known.name();
    }

    @Override
    public void record(PerfRecord record) {
        if (context.stream() == RecordStream.CHANGES) {
            kernelEra++;
        } else if (context.stream() == RecordStream.TASKS) {
            userEra++;
        }
    }

    @Override
    public void fact(Fact fact) {
        forget();
    }

    @Override
    public void runFinished() {
        forget();
    }

    private void forget() {
        kernelEra++;
        userEra++;
    }
}
