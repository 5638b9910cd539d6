package dev.ktrail.ship;

import com.fasterxml.jackson.core.JsonPointer;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.DatedGap;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Moment;
import dev.ktrail.decode.Sample;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.model.calls.Call;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.model.hooks.KernelModel;
import dev.ktrail.model.hooks.state.HookState;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.Timeline;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.output.GapOutput;
import dev.ktrail.output.JsonLine;
import dev.ktrail.output.Out;
import dev.ktrail.output.hooks.EventLine;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.output.hooks.TimelineJson;
import dev.ktrail.output.hooks.TimelinePrinter;
import dev.ktrail.output.records.RecordPrinter;
import java.io.ByteArrayOutputStream;
import java.time.Duration;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Makes a recording's messages, and moves the cursor to a mark once all those before it are acknowledged. */
public final class Shipment implements Listener {
    /** A pause in the pokes that ends every action. */
    private static final long CALM_NS =
            Timeline.toRead(new TimeRange(0, 0), true).untilNs();

    /**
     * @param host stands in for the recorded host name
     * @param strings whether samples keep the strings that their probes read from memory
     */
    public record Options(
            @Nullable String host, boolean samples, boolean strings, boolean addresses, Duration inventoryInterval) {}

    private final Context context;
    private final Options options;
    private final Resumption resumption;
    private final SendWindow outbox;
    private final Consumer<Cursor> cursors;
    private final Envelope envelope;
    private final MessageLines lines;
    private final KernelModel model;
    private final Listener parts;

    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();
    private final Out out = new Out(printed);
    private final JsonLine json = new JsonLine(out);
    private final SampleListener.Hits sampleJson;

    /** The earliest mark that can cover a message made now. */
    private long nextMarkNs;

    private long lastMarkNs;
    private long lastPokeNs;
    private long calmNs;
    private long inventoryDueNs;
    private boolean inventoryStale;
    private boolean unsaved;

    public Shipment(
            Context context, Options options, Resumption resumption, SendWindow outbox, Consumer<Cursor> cursors) {
        this.context = context;
        this.options = options;
        this.resumption = resumption;
        this.outbox = outbox;
        this.cursors = cursors;
        this.envelope = new Envelope(options.addresses());
        this.lines = new MessageLines(context, options.addresses());
        this.sampleJson = RecordPrinter.sampleJson(context, out);
        this.model = new KernelModel(context);
        new Timeline(model, this::event).onBaseline(_ -> inventoryDueNs = Long.MIN_VALUE);
        this.parts = options.samples()
                ? Listener.all(model, new SampleListener(context, TimeRange.ALL, this::sample))
                : model;
    }

    @Override
    public void runStarted(RunStarted run) {
        resumption.runStarted(run);
        nextMarkNs = lastMarkNs = lastPokeNs = calmNs = run.monoNs();
        inventoryDueNs = Long.MAX_VALUE;
        inventoryStale = false;
        parts.runStarted(run);
    }

    @Override
    public void record(PerfRecord record) {
        nextMarkNs = Math.max(nextMarkNs, context.nowNs() + 1);
        if (record.type() == RecordType.TEXT_POKE) {
            lastPokeNs = Math.max(lastPokeNs, context.nowNs());
        }
        parts.record(record);
    }

    @Override
    public void fact(Fact fact) {
        nextMarkNs = Math.max(nextMarkNs, context.nowNs() + 1);
        if (fact instanceof Gap gap) {
            resumption.heard(gap);
            if (options.samples() && (gap.stream() == RecordStream.SAMPLES || gap.probe() != null)) {
                sampleGap(gap);
            }
        }
        parts.fact(fact);
    }

    @Override
    public void advance(long markNs) {
        nextMarkNs = Math.max(nextMarkNs, markNs);
        parts.advance(markNs);
        if (markNs >= inventoryDueNs) {
            inventory();
            // Counted from the run's start, so that it does not depend on where the reading began.
            long intervalNs = options.inventoryInterval().toNanos();
            inventoryDueNs =
                    markNs + intervalNs - Math.floorMod(markNs - context.run().monoNs(), intervalNs);
        }
        if (markNs - lastPokeNs > CALM_NS && model.isSettled()) {
            calmNs = markNs;
        }
        lastMarkNs = markNs;
        commit();
        nextMarkNs = Math.max(nextMarkNs, markNs + 1);
    }

    /**
     * A run that is still going, or was killed, may leave events undecided. They are sent as they stand, but the cursor
     * stays at the last mark, so that a later pass sends what became of them.
     */
    @Override
    public void runFinished() {
        parts.runFinished();
        if (inventoryStale) {
            inventory();
        }
        commit();
    }

    private void commit() {
        if (!unsaved) {
            return;
        }
        outbox.flush();
        if (!resumption.delivered(lastMarkNs)) {
            cursors.accept(position());
            unsaved = false;
        }
    }

    /** The last mark heard. */
    private Cursor position() {
        return new Cursor(Cursor.name(context.run()), lastMarkNs, calmNs, context.wallNs(lastMarkNs));
    }

    private boolean isNew() {
        return !resumption.delivered(nextMarkNs);
    }

    private void event(TimelineEvent event) {
        if (!isNew()) {
            return;
        }
        inventoryStale = true;
        TimelineEvent told = event;
        if (event.detail() instanceof Detail.Missing(DatedGap gap)) {
            DatedGap narrowed = resumption.narrow(gap, context);
            told = new TimelineEvent(
                    event.id() + idSuffix(gap, narrowed),
                    event.origin(),
                    event.supporting(),
                    new Detail.Missing(narrowed));
        }
        TimelineJson.write(json, told);
        send(event.at().wallNs(), label(null, lines.event(told), Severity.of(told)), Set.of());
    }

    private void sample(Sample sample, @Nullable Call ended) {
        if (isNew()) {
            PerfRecord record = sample.record();
            sampleJson.hit(sample, ended);
            String id = record.timeNs() + ":sample:" + context.cpu() + ":" + record.id();
            send(
                    context.wallNs(record.timeNs()),
                    label(id, lines.sample(sample)),
                    options.strings() ? Set.of() : ProbedStrings.in(sample, ended));
        }
    }

    /** The timeline tells only the gaps in {@code changes}. */
    private void sampleGap(Gap gap) {
        if ((isNew() || resumption.straddles(gap)) && !context.replaying()) {
            DatedGap whole = context.dated(gap);
            DatedGap narrowed = resumption.narrow(whole, context);
            GapOutput.fields(json.begin("gap").at(context.now()), narrowed).end();
            String id = context.nowNs() + ":" + gap.identity() + idSuffix(whole, narrowed);
            send(context.now().wallNs(), label(id, lines.gap(narrowed)), Set.of());
        }
    }

    /** A consumer keeps the last message of an id, so a gap cut to a later cursor must not replace a wider one. */
    private static String idSuffix(DatedGap whole, DatedGap narrowed) {
        Moment from = narrowed.from();
        return from == null || narrowed.equals(whole) ? "" : ":from:" + from.monoNs();
    }

    private void inventory() {
        inventoryStale = false;
        if (!isNew()) {
            return;
        }
        HookState state = model.state();
        InventoryJson inventory = new InventoryJson(context, state);
        for (int part = 1; part <= inventory.parts(); part++) {
            inventory.write(out, part);
            EventLine line = lines.inventory(state, part, inventory.parts());
            send(context.now().wallNs(), label(context.nowNs() + ":inventory:" + part, line), Set.of());
        }
    }

    private Envelope.Label label(String idInBoot, EventLine line) {
        return label(context.run().bootId() + ":" + idInBoot, line, Severity.of(line));
    }

    private Envelope.Label label(@Nullable String id, EventLine line, Severity severity) {
        String host = options.host() != null
                ? options.host()
                : Objects.requireNonNullElse(context.run().host(), "unknown");
        return new Envelope.Label(host, id, severity, TimelinePrinter.plain(line));
    }

    /** Sends the object just printed. */
    private void send(long wallNs, Envelope.Label label, Set<JsonPointer> withheld) {
        out.flush();
        byte[] message = envelope.wrap(printed.toByteArray(), label, withheld);
        printed.reset();
        unsaved = true;
        outbox.add(new Message(label.host(), wallNs, label.severity(), message));
    }
}
