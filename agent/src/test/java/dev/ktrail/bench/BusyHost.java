package dev.ktrail.bench;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.Capture;
import dev.ktrail.model.hooks.KernelLists;
import dev.ktrail.model.hooks.Replays;
import dev.ktrail.model.hooks.TestAgents;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a guest recorded of busy-host.sh: a start, and a round of changes that can be played again at any later time. */
final class BusyHost {
    /** Those of busy-host.sh. */
    static final int CHANGES_IN_A_ROUND = 14;

    private static final int PIDS_IN_A_ROUND = 2000;
    private static final int ROUNDS_UNTIL_PIDS_WRAP = 2000;

    private final RunStarted run;
    private final List<Batch> start;
    private final List<Batch> round;
    private final Capture.Step peak;
    private final long roundNs;

    /** The processes that live only during the round. */
    private final Set<Integer> passing;

    private final Map<List<?>, Blob> holders = new HashMap<>();

    /** @param folder has the guest's output, or gets it */
    BusyHost(Path folder) throws IOException {
        if (!Files.exists(folder)) {
            record(folder);
        }
        List<Batch> all = Replays.read(Journal.open(folder.resolve("rec")), TimeRange.ALL);
        run = ((Batch.RunStart) all.getFirst()).run();
        peak = step(folder, "01-peak");
        roundNs = monoNs(step(folder, "00-before"));
        start = between(all, Long.MIN_VALUE, roundNs);
        round = between(all, roundNs, monoNs(step(folder, "02-after")));
        passing = round.stream()
                .flatMap(batch -> batch instanceof Batch.Note note && note.fact() instanceof ProcessIdentity who
                        ? Stream.of(who)
                        : Stream.empty())
                .filter(who -> !who.own() && !who.kernelThread())
                .map(ProcessIdentity::pid)
                .collect(Collectors.toSet());
    }

    private static void record(Path folder) {
        Path tools = TestAgents.loader();
        try (Guest guest = Guest.fresh(new Kernel(Kernel.V6_12)).boot()) {
            guest.sh("bash " + Guest.quote(Programs.resource("bench/busy-host.sh"), "/scratch/out", tools));
            Command.of("cp", "-rT", guest.fetch("out"), folder).run().ok();
        }
    }

    private static Capture.Step step(Path folder, String name) throws IOException {
        Path step = folder.resolve("steps").resolve(name);
        return new Capture.Step(name, Files.readString(step.resolve("time")).strip(), KernelLists.read(step));
    }

    private long monoNs(Capture.Step step) {
        return step.wallNs() - run.wallNs() + run.monoNs();
    }

    private static List<Batch> between(List<Batch> all, long fromNs, long toNs) {
        return all.stream()
                .filter(batch -> batch instanceof Batch.Records
                        || (batch instanceof Batch.Note note && !(note.fact() instanceof ModelState)))
                .filter(batch -> Capture.timeNs(batch) >= fromNs && Capture.timeNs(batch) < toNs)
                .toList();
    }

    RunStarted run() {
        return run;
    }

    List<Batch> start() {
        return start;
    }

    /** When the guest's own round began. */
    long roundNs() {
        return roundNs;
    }

    /** When all that the guest's round attaches was there. */
    long peakNs() {
        return monoNs(peak);
    }

    KernelLists peakLists() {
        return peak.lists();
    }

    /** The round that much later, by other processes. */
    List<Batch> round(long number, long laterNs) {
        Shift shift = new Shift(laterNs, (int) (number % ROUNDS_UNTIL_PIDS_WRAP) * PIDS_IN_A_ROUND);
        return round.stream().map(shift::batch).toList();
    }

    private final class Shift {
        private final long laterNs;
        private final int pids;

        Shift(long laterNs, int pids) {
            this.laterNs = laterNs;
            this.pids = pids;
        }

        Batch batch(Batch batch) {
            return batch instanceof Batch.Note note
                    ? new Batch.Note(note.stream(), note.timeNs() + laterNs, false, (Fact) record((Record) note.fact()))
                    : records((Batch.Records) batch);
        }

        private Batch records(Batch.Records records) {
            ByteBuffer bytes = ByteBuffer.wrap(records.bytes().array().clone()).order(ByteOrder.LITTLE_ENDIAN);
            PerfRecord record = new PerfRecord();
            for (int offset = 0; record.moveTo(bytes, offset); offset += record.size()) {
                // The pid, the tid and the time follow each other in a sample and in a trailer alike.
                int at = offset + (record.type() == RecordType.SAMPLE ? 24 : record.size() - 24);
                bytes.putInt(at, pid(bytes.getInt(at)))
                        .putInt(at + 4, pid(bytes.getInt(at + 4)))
                        .putLong(at + 8, bytes.getLong(at + 8) + laterNs);
            }
            return new Batch.Records(
                    records.stream(),
                    records.cpu(),
                    records.firstNs() + laterNs,
                    records.lastNs() + laterNs,
                    records.count(),
                    false,
                    bytes);
        }

        private int pid(int pid) {
            return passing.contains(pid) ? pid + pids : pid;
        }

        private Object record(Record record) {
            RecordComponent[] components = record.getClass().getRecordComponents();
            Object[] values = new Object[components.length];
            Class<?>[] types = new Class<?>[components.length];
            try {
                for (int i = 0; i < values.length; i++) {
                    types[i] = components[i].getType();
                    values[i] = value(
                            components[i].getName(), components[i].getAccessor().invoke(record));
                }
                return record.getClass().getConstructor(types).newInstance(values);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("facts and their parts are public records", e);
            }
        }

        private Object value(String name, Object value) {
            return switch (value) {
                case Long timeNs when name.endsWith("Ns") -> timeNs + laterNs;
                case Integer pid when name.equals("pid") || name.equals("tid") || name.equals("pids") -> pid(pid);
                case Blob blob
                when name.equals("holders") ->
                    holders.computeIfAbsent(
                            List.of(blob, pids),
                            _ -> BlobCodec.encode((Record) record(BlobCodec.decode(blob, HookHolders.class))));
                case List<?> items ->
                    items.stream().map(item -> value(name, item)).toList();
                case Record part -> record(part);
                case null, default -> value;
            };
        }
    }
}
