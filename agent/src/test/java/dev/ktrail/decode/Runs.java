package dev.ktrail.decode;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.RecordBytes;
import java.util.List;

/** Made-up runs for a decoder. */
public final class Runs {
    /** 2026-03-01T00:00:00Z, the wall-clock time of monotonic 0 in {@link #start()}. */
    public static final long BOOT_WALL_NS = 1_772_323_200_000_000_000L;

    private static final long PERF_SAMPLE_CALLCHAIN = 1 << 5;

    private Runs() {}

    public static Batch start() {
        return start("boot-a", 0, BOOT_WALL_NS);
    }

    public static Batch start(String bootId, long monoNs, long wallNs) {
        return new Batch.RunStart(new RunStarted("host", bootId, "6.12", null, "test", 1, 2, monoNs, wallNs));
    }

    public static Batch note(RecordStream stream, long timeNs, Fact fact) {
        return new Batch.Note(stream, timeNs, false, fact);
    }

    /** An event with the id 1 and no fields, whose samples have a call chain. */
    public static EventDefinition stackedEvent(String name, String spec, EventDefinition.Kind kind) {
        String attr = RecordBytes.attr(PERF_SAMPLE_CALLCHAIN, 0);
        return new EventDefinition(name, spec, kind, null, 0, null, List.of(), null, null, null, attr, List.of(1L));
    }

    public static Decoder decode(Context context, Listener listener, List<? extends Batch> batches) {
        Decoder decoder = new Decoder(context, listener);
        batches.forEach(decoder::accept);
        decoder.finish();
        return decoder;
    }
}
