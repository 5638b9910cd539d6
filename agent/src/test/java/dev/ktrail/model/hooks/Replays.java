package dev.ktrail.model.hooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.hooks.HookTable;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.output.hooks.TrampolineTable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.function.Consumer;

/** The answers of the commands, for batches in memory. */
public final class Replays {
    private Replays() {}

    /** A source lends its bytes, so they are copied. */
    public static List<Batch> read(Recording recording, TimeRange range) {
        List<Batch> batches = new ArrayList<>();
        Recording.Query query =
                new Recording.Query(EnumSet.of(RecordStream.CHANGES), range.sinceNs(), range.untilNs(), false, true);
        try (BatchSource source = recording.read(query)) {
            for (Batch batch = source.next(); batch != null; batch = source.next()) {
                batches.add(batch instanceof Batch.Records lent ? lent.copy() : batch);
            }
        }
        return batches;
    }

    /** As a kernel such as RHEL 8's would have recorded it: with no OOL symbol, no new code and no kprobe's int3. */
    public static List<Batch> withoutKprobeRecords(List<Batch> batches) {
        List<Batch> kept = new ArrayList<>();
        PerfRecord record = new PerfRecord();
        for (Batch batch : batches) {
            if (!(batch instanceof Batch.Records records)) {
                kept.add(batch);
                continue;
            }
            for (int at = 0; record.moveTo(records.bytes(), at); at += record.size()) {
                if (!isOfKprobesOrOol(record)) {
                    ByteBuffer bytes = records.bytes().slice(at, record.size()).order(ByteOrder.LITTLE_ENDIAN);
                    long timeNs = record.timeNs();
                    kept.add(new Batch.Records(
                            records.stream(), records.cpu(), timeNs, timeNs, 1, records.checkpoint(), bytes));
                }
            }
        }
        return kept;
    }

    private static boolean isOfKprobesOrOol(PerfRecord record) {
        if (record.type() != RecordType.TEXT_POKE) {
            return record.type() == RecordType.KSYMBOL && Ksymbol.of(record).kind() == Ksymbol.KIND_OOL;
        }
        TextPoke poke = TextPoke.of(record);
        return poke.oldBytes().length != poke.newBytes().length
                || poke.oldBytes()[0] == (byte) 0xcc
                || poke.newBytes()[0] == (byte) 0xcc;
    }

    public static List<Batch> withoutTables(List<Batch> batches) {
        return batches.stream()
                .map(batch -> batch instanceof Batch.Note note && note.fact() instanceof HookInventory read
                        ? new Batch.Note(note.stream(), note.timeNs(), note.checkpoint(), listsOf(read))
                        : batch)
                .toList();
    }

    private static HookInventory listsOf(HookInventory read) {
        return new HookInventory(
                read.read(),
                read.trigger(),
                read.revision(),
                read.repeat(),
                read.enabledFunctions(),
                read.kprobes(),
                read.kprobesEnabled(),
                read.ftraceEnabled(),
                read.ftraceFailed(),
                read.livepatches(),
                List.of(),
                null,
                null,
                read.otherPrograms());
    }

    public static HooksAt.Answer at(List<Batch> batches, long wallNs) {
        KernelModel model = new KernelModel(new Context());
        HooksAt hooks = new HooksAt(model, wallNs);
        Runs.decode(model.context(), model, batches);
        return hooks.answer();
    }

    /** {@code hooks} and {@code trampolines}, as JSON. */
    static String state(List<Batch> batches, long wallNs) {
        HookState state = at(batches, wallNs).state();
        return text(out -> {
            HookTable.json(out, state.hooks(), state);
            TrampolineTable.print(out, OutputFormat.JSON, state.trampolines());
        });
    }

    static String table(List<Batch> batches, long wallNs) {
        HookState state = at(batches, wallNs).state();
        return text(out -> HookTable.text(out, state.hooks(), _ -> true, state, false));
    }

    /** With every poke. */
    static List<TimelineEvent> events(List<Batch> batches, TimeRange range) {
        return events(batches, range, true);
    }

    static List<TimelineEvent> events(List<Batch> batches, TimeRange range, boolean raw) {
        List<TimelineEvent> events = new ArrayList<>();
        KernelModel model = new KernelModel(new Context());
        new Timeline(model, range, raw, events::add);
        Runs.decode(model.context(), model, batches);
        return events;
    }

    /** {@code timeline --raw}, as JSON. */
    static String timeline(List<Batch> batches, TimeRange range) {
        return json(events(batches, range));
    }

    static String json(List<TimelineEvent> events) {
        return text(out -> events.forEach(new TimelinePrinter(out, OutputFormat.JSON, false, true)));
    }

    /** The text timeline, less dates and times. */
    public static List<String> lines(List<TimelineEvent> events) {
        return text(out -> events.forEach(new TimelinePrinter(out, OutputFormat.TEXT, false, false)))
                .lines()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.substring(14))
                .toList();
    }

    private static String text(Consumer<Out> printer) {
        return new String(Out.render(printer), UTF_8);
    }
}
