package dev.ktrail.output.report;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.timeline.HookedKernel;
import java.util.ArrayList;
import java.util.List;

/** A made-up run in which a kprobe is hit with kernel stacks. */
final class StackedHits {
    private static final long CONTEXT_KERNEL = -128;

    private final List<Batch> batches;
    private long nowNs = 1000;

    StackedHits(String... functions) {
        batches = new ArrayList<>(new HookedKernel(functions.length, i -> functions[i]).until(nowNs));
        EventDefinition probe = Runs.stackedEvent("k", "kprobe:f", EventDefinition.Kind.KPROBE);
        batches.add(Runs.note(RecordStream.SAMPLES, nowNs, probe));
    }

    /** @param stack the numbers of its functions, outermost first */
    StackedHits hits(int count, int... stack) {
        for (int hit = 0; hit < count; hit++) {
            RecordBytes sample = RecordBytes.sample(1, inside(stack[stack.length - 1]), 7, 7, ++nowNs)
                    .u64(stack.length + 1, CONTEXT_KERNEL);
            for (int index = stack.length - 1; index >= 0; index--) {
                sample.u64(inside(stack[index]));
            }
            batches.add(RecordBytes.batch(RecordStream.SAMPLES, 0, sample.build()));
        }
        return this;
    }

    private static long inside(int function) {
        return HookedKernel.site(function) + 8;
    }

    List<Batch> batches() {
        return batches;
    }
}
