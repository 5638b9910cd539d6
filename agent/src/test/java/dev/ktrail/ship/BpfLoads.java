package dev.ktrail.ship;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.format.RecordStream.SAMPLES;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.RunEnded;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;

/** One made-up run in a real journal. Its BPF programs have consecutive ids, so a reader can tell if one is missing. */
public final class BpfLoads implements AutoCloseable {
    private static final long SECOND = 1_000_000_000;

    private final JournalWriter journal;
    private long nowNs = 100 * SECOND;
    private int nextId;

    public BpfLoads(JournalSettings settings, String host, String bootId, int firstId) {
        this(settings, host, bootId, firstId, null);
    }

    /** @param tracking whether the run says that it tracks attachments, so that a shipper seeks in it */
    BpfLoads(JournalSettings settings, String host, String bootId, int firstId, Boolean tracking) {
        journal = JournalWriter.open(settings);
        nextId = firstId;
        long wallNs = (System.currentTimeMillis() / 1000 - 86_400) * SECOND;
        journal.accept(
                new Batch.RunStart(new RunStarted(host, bootId, "6.12", null, "test", 1, 2, nowNs, wallNs, tracking)));
    }

    /** A load a second, each followed by an unload and a mark. */
    public BpfLoads load(int programs) {
        for (int i = 0; i < programs; i++) {
            int id = nextId++;
            long timeNs = nowNs + 1;
            Batch.Records records = RecordBytes.batch(
                    CHANGES,
                    0,
                    symbol(id, false, timeNs),
                    event(id, 1, timeNs + 1),
                    symbol(id, true, timeNs + 2),
                    event(id, 2, timeNs + 3));
            journal.accept(new Batch.Records(CHANGES, 0, timeNs, timeNs + 3, 4, false, records.bytes()));
            nowNs += SECOND;
            journal.accept(new Batch.Mark(nowNs));
        }
        return this;
    }

    /** Hits of an event that is not defined, a thousand a second, at times that do not compress. */
    BpfLoads hit(int seconds) {
        Random random = new Random(nowNs);
        for (int i = 0; i < seconds; i++) {
            byte[][] hits = new byte[1000][];
            for (int hit = 0; hit < hits.length; hit++) {
                hits[hit] = RecordBytes.sample(1, random.nextLong() >>> 20, 7, 7, nowNs + 1 + hit)
                        .build();
            }
            ByteBuffer bytes = RecordBytes.batch(SAMPLES, 0, hits).bytes();
            journal.accept(new Batch.Records(SAMPLES, 0, nowNs + 1, nowNs + hits.length, hits.length, false, bytes));
            nowNs += SECOND;
            journal.accept(new Batch.Mark(nowNs));
        }
        return this;
    }

    /** Flips a jump label and stores one mark at once, as a recorder that is killed just after. */
    public BpfLoads flipAndFallSilent() {
        byte[] poke = RecordBytes.poke(0xffffffff81000000L, new byte[] {0x66, (byte) 0x90}, new byte[] {(byte) 0xeb, 4})
                .trailer(7, 7, nowNs + 1)
                .build();
        ByteBuffer bytes = RecordBytes.batch(CHANGES, 0, poke).bytes();
        journal.accept(new Batch.Records(CHANGES, 0, nowNs + 1, nowNs + 1, 1, false, bytes));
        nowNs += 1_000_000;
        journal.accept(new Batch.Mark(nowNs));
        return this;
    }

    BpfLoads setClock(long wallNs) {
        journal.accept(Runs.note(CHANGES, nowNs, new ClockPair(nowNs, wallNs)));
        return this;
    }

    /** Lets go of the recording with no end to the run. */
    public void die() {
        journal.close();
    }

    @Override
    public void close() {
        journal.accept(Runs.note(CHANGES, nowNs, new RunEnded("test")));
        journal.accept(new Batch.Mark(nowNs + 1));
        journal.close();
    }

    /** The programs that these messages say were loaded, in order, repeats included. */
    static List<Long> loaded(List<Map<String, Object>> messages) {
        return messages.stream()
                .filter(message -> message.get("type").equals("bpf_loaded"))
                .map(message -> (Long) message.get("program_id"))
                .toList();
    }

    static List<Long> ids(long first, long last) {
        return LongStream.rangeClosed(first, last).boxed().toList();
    }

    private static byte[] symbol(int id, boolean gone, long timeNs) {
        return RecordBytes.ksymbol(0xffffffffc0001000L, 64, 1, gone, "bpf_prog_%016x_p".formatted(id))
                .trailer(7, 7, timeNs)
                .build();
    }

    private static byte[] event(int id, int kind, long timeNs) {
        return new RecordBytes(18, 0)
                .u16(kind)
                .u16(0)
                .u32(id)
                .u64(Long.reverseBytes(id))
                .trailer(7, 7, timeNs)
                .build();
    }
}
