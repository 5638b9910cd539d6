package dev.ktrail.output.records;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.output.Out;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Prints what follows a hit's time. In a flood, a hit often repeats its CPU's last one in all but the time: the same
 * thread, values and stack. Its text is then copied, and not worked out again.
 */
final class RepeatedHits implements SampleListener.Hits {
    private static final int SLOTS = 256;

    /** Where hits keep differing, at most this many go uncompared. */
    private static final int MAX_PAUSE = 63;

    private static final class Slot {
        byte[] sample = {};
        int size;
        int cpu;
        long revision;
        byte @Nullable [] text;
        int misses;
        int pause;
    }

    private final Context context;
    private final Out out;
    private final SampleListener.Hits printer;
    private final Slot[] slots = new Slot[SLOTS];
    private byte[] scratch = {};
    private byte @Nullable [] copied;

    /** @param printer writes to {@code out}, and depends on a hit's time only if that ends a call */
    RepeatedHits(Context context, Out out, SampleListener.Hits printer) {
        this.context = context;
        this.out = out;
        this.printer = printer;
        Arrays.setAll(slots, _ -> new Slot());
    }

    @Override
    public void hit(Sample sample, @Nullable Call ended) {
        Slot slot = slots[context.cpu() & (SLOTS - 1)];
        copied = null;
        if (ended != null || !repeats(slot, sample.record())) {
            printer.hit(sample, ended);
        } else if (slot.text != null) {
            copied = slot.text;
            out.put(slot.text);
        } else {
            long start = out.length();
            printer.hit(sample, null);
            slot.text = out.since(start);
        }
    }

    /** The last hit's text, if that was a copy. */
    byte @Nullable [] copied() {
        return copied;
    }

    /** Whether the slot has this record; if not, it may take it. */
    private boolean repeats(Slot slot, PerfRecord record) {
        if (slot.pause > 0) {
            slot.pause--;
            return false;
        }
        int size = record.size();
        byte[] copy = scratch.length < size ? new byte[size] : scratch;
        record.copyTo(copy);
        int rest = PerfRecord.SAMPLE_TIME + Long.BYTES;
        if (slot.size == size
                && slot.cpu == context.cpu()
                && slot.revision == context.revision()
                && Arrays.equals(copy, 0, PerfRecord.SAMPLE_TIME, slot.sample, 0, PerfRecord.SAMPLE_TIME)
                && Arrays.equals(copy, rest, size, slot.sample, rest, size)) {
            scratch = copy;
            slot.misses = 0;
            return true;
        }
        scratch = slot.sample;
        slot.sample = copy;
        slot.size = size;
        slot.cpu = context.cpu();
        slot.revision = context.revision();
        slot.text = null;
        slot.misses = Math.min(slot.misses + 1, MAX_PAUSE + 1);
        slot.pause = slot.misses - 1;
        return false;
    }
}
