package dev.ktrail.perfdata.convert;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.perfdata.file.Bytes;
import dev.ktrail.perfdata.file.FileFormat;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;

/**
 * Gives samples the user frames that the kernel unwinds only on the way back to user space. A cookie ties them. The
 * thread may have changed CPUs meanwhile, so either can come first in the file.
 */
public final class DeferredChains {
    /** How far apart in the file the two may be. Later records wait for a sample, so this bounds memory. */
    public static final int MAX_DISTANCE_BYTES = 16 << 20;

    private static final int CHAIN = PerfRecord.SAMPLE_PREFIX_BYTES;
    private static final byte[] NO_FRAMES = {};

    private record Held(RecordStream stream, Stamp stamp, byte[] sample) {}

    private record Waiting(long position, List<Held> samples) {}

    private record Chain(long position, long timeNs, byte[] frames) {}

    private final SequencedMap<Long, Waiting> waiting = new LinkedHashMap<>();
    private final SequencedMap<Long, Chain> chains = new LinkedHashMap<>();
    private final Bytes out = new Bytes();
    private final Batcher batcher;
    private final long patienceNs;
    private long position;

    /** @param patienceNs how long a sample may hold back the marks */
    DeferredChains(Batcher batcher, long patienceNs) {
        this.batcher = batcher;
        this.patienceNs = patienceNs;
    }

    /** Takes a transcoded sample that has only its kernel frames. */
    void sample(long cookie, RecordStream stream, Stamp stamp, Bytes sample) {
        Held held = new Held(stream, stamp.copy(), sample.toArray());
        Chain chain = chains.get(cookie);
        if (chain != null) {
            release(held, chain.frames());
        } else {
            waiting.computeIfAbsent(cookie, _ -> new Waiting(position, new ArrayList<>()))
                    .samples()
                    .add(held);
        }
    }

    /** Takes the body of PERF_RECORD_CALLCHAIN_DEFERRED: {@code u64 cookie | u64 count | frames}. */
    void chain(ByteBuffer body, long timeNs) {
        long cookie = body.getLong();
        long count = body.getLong();
        int from = body.position();
        FileFormat.skip(body, count, Long.BYTES);
        byte[] frames = FileFormat.array(body.slice(from, body.position() - from));
        chains.putLast(cookie, new Chain(position, timeNs, frames));
        Waiting found = waiting.remove(cookie);
        if (found != null) {
            release(found, frames);
        }
    }

    /** Hears the size of every record. */
    void passed(int bytes) {
        position += bytes;
        while (!waiting.isEmpty() && position - waiting.firstEntry().getValue().position() > MAX_DISTANCE_BYTES) {
            release(waiting.pollFirstEntry().getValue(), NO_FRAMES);
        }
        while (!chains.isEmpty() && position - chains.firstEntry().getValue().position() > MAX_DISTANCE_BYTES) {
            chains.pollFirstEntry();
        }
    }

    /** Given that the file has no more records before {@code timeNs}, returns the time before which none waits here. */
    long settle(long timeNs) {
        while (!chains.isEmpty() && chains.firstEntry().getValue().timeNs() < timeNs) {
            chains.pollFirstEntry();
        }
        long settledNs = timeNs;
        for (Iterator<Waiting> all = waiting.values().iterator(); all.hasNext(); ) {
            Waiting next = all.next();
            long sinceNs = next.samples().stream()
                    .mapToLong(held -> held.stamp().timeNs)
                    .min()
                    .orElseThrow();
            if (timeNs - sinceNs > patienceNs) {
                all.remove();
                release(next, NO_FRAMES);
            } else {
                settledNs = Math.min(settledNs, sinceNs);
            }
        }
        return settledNs;
    }

    void finish() {
        waiting.values().forEach(rest -> release(rest, NO_FRAMES));
        waiting.clear();
    }

    private void release(Waiting group, byte[] frames) {
        group.samples().forEach(held -> release(held, frames));
    }

    private void release(Held held, byte[] frames) {
        ByteBuffer sample = ByteBuffer.wrap(held.sample()).order(ByteOrder.LITTLE_ENDIAN);
        int count = (int) sample.getLong(CHAIN);
        int end = CHAIN + Long.BYTES * (1 + count);
        boolean joined =
                frames.length > 0 && sample.limit() + Long.BYTES + frames.length <= FileFormat.MAX_RECORD_BYTES;
        out.clear().put(sample, 0, end);
        if (joined) {
            out.u64(FileFormat.CONTEXT_USER)
                    .put(frames)
                    .content()
                    .putLong(CHAIN, count + 1L + frames.length / Long.BYTES);
        }
        batcher.add(
                held.stream(),
                held.stamp(),
                out.put(sample, end, sample.limit() - end).record());
    }
}
