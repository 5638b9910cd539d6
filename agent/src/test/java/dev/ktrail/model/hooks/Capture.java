package dev.ktrail.model.hooks;

import static dev.ktrail.format.RecordStream.CHANGES;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.Journal;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

/**
 * The changes of a real run of a scenario, less the kernel's text, unused symbols and most switches, with the kernel's
 * own lists at each step. Those of scenario.sh were recorded by the first release. Tab-separated, with {@code \n} and {@code \t} spelt out:
 *
 * <pre>
 * text NAME CONTENT | bytes NAME HEX | fact NS JSON | record NS HEX | step NAME TIME FUNCTIONS KPROBES LIVEPATCHES
 * file NAME CONTENT
 * </pre>
 *
 * @param batches in time order, with no marks
 */
public record Capture(List<Batch> batches, List<Step> steps, Map<String, String> files) {

    /** What the kernel listed at an RFC 3339 time. */
    public record Step(String name, String time, KernelLists lists) {
        public long wallNs() {
            return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.parse(time));
        }
    }

    public static Capture of(String name) {
        return read(Programs.resource("hooks/" + name + ".tsv"));
    }

    /** By its name, less its number. */
    public Step step(String name) {
        return steps.stream()
                .filter(step -> step.name().substring(3).equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The process that the scenario's script started under a name. */
    public long pid(String actor) {
        return Scenario.pid(files.get("actors"), actor);
    }

    static Capture read(Path file) {
        Capture capture = new Capture(new ArrayList<>(), new ArrayList<>(), new HashMap<>());
        Map<String, Blob> blobs = new HashMap<>();
        try {
            for (String line : Files.readAllLines(file)) {
                capture.add(
                        line.transform(text -> List.of(text.split("\t", -1))).stream()
                                .map(field -> line.startsWith("fact") ? field : field.translateEscapes())
                                .toList(),
                        blobs);
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return capture;
    }

    private void add(List<String> fields, Map<String, Blob> blobs) {
        String key = fields.get(1);
        String value = fields.get(2);
        switch (fields.getFirst()) {
            case "text" -> blobs.put(key, Blob.of(value.getBytes(UTF_8)));
            case "bytes" -> blobs.put(key, Blob.of(HexFormat.of().parseHex(value)));
            case "file" -> files.put(key, value);
            case "record" ->
                batches.add(batch(Long.parseLong(key), HexFormat.of().parseHex(value)));
            case "step" ->
                steps.add(new Step(key, value, new KernelLists(fields.get(3), fields.get(4), fields.get(5))));
            default -> {
                Fact fact = Objects.requireNonNull(FactCodec.decode(value.getBytes(UTF_8), blobs::get));
                batches.add(
                        fact instanceof RunStarted run
                                ? new Batch.RunStart(run)
                                : new Batch.Note(CHANGES, Long.parseLong(key), false, fact));
            }
        }
    }

    static Batch batch(long timeNs, byte[] record) {
        return new Batch.Records(
                CHANGES, 0, timeNs, timeNs, 1, false, ByteBuffer.wrap(record).order(ByteOrder.LITTLE_ENDIAN));
    }

    public static long timeNs(Batch batch) {
        return switch (batch) {
            case Batch.RunStart start -> start.run().monoNs();
            case Batch.Records records -> records.firstNs();
            case Batch.Note note -> note.timeNs();
            case Batch.Mark mark -> mark.timeNs();
        };
    }

    /** The same batches, with a mark at every multiple of an interval and one at the end. */
    public static List<Batch> marked(List<Batch> batches, long intervalNs) {
        List<Batch> marked = new ArrayList<>();
        long markNs = timeNs(batches.getFirst()) + intervalNs;
        for (Batch batch : batches) {
            // Nothing marks the time between two runs.
            markNs = batch instanceof Batch.RunStart ? timeNs(batch) + intervalNs : markNs;
            for (; markNs <= timeNs(batch); markNs += intervalNs) {
                marked.add(new Batch.Mark(markNs));
            }
            marked.add(batch);
        }
        marked.add(new Batch.Mark(timeNs(batches.getLast()) + 1));
        return marked;
    }

    /** Stores the batches as a recorder does, beside a model whose state it saves after every few records. */
    public static Recording store(List<Batch> batches, JournalSettings settings) {
        return store(batches, settings, UnaryOperator.identity());
    }

    /** @param heard gives what the model gets in place of each batch */
    static Recording store(List<Batch> batches, JournalSettings settings, UnaryOperator<Batch> heard) {
        KernelModel model = new KernelModel(new Context());
        Decoder decoder = new Decoder(model.context(), model);
        try (JournalWriter writer = JournalWriter.open(settings)) {
            new ModelSaver(
                    model,
                    state -> writer.accept(
                            new Batch.Note(CHANGES, model.context().nowNs(), false, state)),
                    20);
            for (Batch batch : marked(batches, 250_000_000)) {
                writer.accept(batch);
                decoder.accept(heard.apply(batch));
            }
        }
        return Journal.open(settings.directory());
    }

    /** The same records and facts, as if a recorder that tracks attachments had written them, or one that does not. */
    Capture tracking(boolean tracks) {
        List<Batch> changed = new ArrayList<>(batches);
        changed.replaceAll(batch -> batch instanceof Batch.RunStart(RunStarted run)
                ? new Batch.RunStart(new RunStarted(
                        run.host(),
                        run.bootId(),
                        run.kernelRelease(),
                        run.kernelBuildId(),
                        run.recorder(),
                        run.pid(),
                        run.cpus(),
                        run.monoNs(),
                        run.wallNs(),
                        tracks))
                : batch);
        return new Capture(changed, steps, files);
    }
}
