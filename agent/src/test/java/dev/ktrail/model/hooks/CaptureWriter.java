package dev.ktrail.model.hooks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.EarlierText;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.FactCodec;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.journal.Journal;
import dev.ktrail.model.hooks.evidence.Poke;
import dev.ktrail.model.hooks.evidence.PokeKind;
import dev.ktrail.model.timeline.Detail;
import dev.ktrail.model.timeline.TimelineEvent;
import dev.ktrail.testing.Json;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Capture} of a scenario: its changes, less the kernel's code and all symbols and switches that say nothing of hooks. */
final class CaptureWriter {
    private static final Pattern ADDRESS = Pattern.compile("-\\d{9,19}");

    private final Scenario scenario;
    private final List<Batch> recorded;
    private final Set<String> names = new HashSet<>(Set.of("_stext", "_etext"));
    private final TreeSet<Long> addresses = new TreeSet<>();
    private final Set<Long> needless = new HashSet<>();
    private final Map<String, String> blobs = new LinkedHashMap<>();

    CaptureWriter(Scenario scenario) {
        this.scenario = scenario;
        recorded = Replays.read(Journal.open(scenario.recording()), TimeRange.ALL);
        names.addAll(words(Replays.timeline(recorded, TimeRange.ALL)
                .replaceAll("(?m)^.*\"(switch|static_call|jump_label)\".*$", "")));
        for (TimelineEvent event : Replays.events(recorded, TimeRange.ALL)) {
            if (event.detail() instanceof Detail.RawPoke(Poke poke)) {
                if (poke.tracepoint() == null
                        && (poke.kind() == PokeKind.STATIC_CALL || poke.kind() == PokeKind.JUMP_LABEL)) {
                    needless.add(poke.origin().monoNs());
                } else {
                    addresses.addAll(List.of(
                            poke.address(), poke.before().target(), poke.after().target()));
                }
            }
        }
        for (Batch batch : recorded) {
            if (batch instanceof Batch.Note note && note.fact() instanceof HookInventory reading) {
                names.addAll(words(content(reading.enabledFunctions()) + " " + content(reading.kprobes())));
                ADDRESS.matcher(content(reading.tables()))
                        .results()
                        .forEach(found -> addresses.add(Long.valueOf(found.group())));
            }
        }
    }

    List<Batch> recorded() {
        return recorded;
    }

    /** What a capture must keep. Without the kernel's code, a site's offset may be unknown. */
    static List<String> hookEvents(List<Batch> batches) {
        return Json.lines(Replays.timeline(batches, TimeRange.ALL)).stream()
                .filter(event -> event.containsKey("user"))
                .map(event -> event.get("id") + " " + event.get("user") + " " + event.get("by"))
                .toList();
    }

    String text() throws IOException {
        List<Map.Entry<Long, String>> items = new ArrayList<>();
        for (Batch batch : recorded) {
            if (batch instanceof Batch.RunStart start) {
                items.add(fact(start.run().monoNs(), start.run()));
            } else if (batch instanceof Batch.Note note && !note.checkpoint() && !isOfCode(note.fact())) {
                items.add(fact(note.timeNs(), note.fact()));
            } else if (batch instanceof Batch.Records records && !records.checkpoint()) {
                PerfRecord record = new PerfRecord();
                for (int offset = 0; record.moveTo(records.bytes(), offset); offset += record.size()) {
                    long timeNs = Math.max(record.timeNs(), records.firstNs());
                    if (!needless.contains(record.timeNs())) {
                        items.add(Map.entry(
                                timeNs,
                                "record\t" + timeNs + "\t" + HexFormat.of().formatHex(record.copy(0, record.size()))));
                    }
                }
            }
        }
        items.sort(Map.Entry.comparingByKey());
        List<String> lines = new ArrayList<>(blobs.values());
        items.forEach(item -> lines.add(item.getValue()));
        for (Path step : scenario.steps()) {
            KernelLists lists = KernelLists.read(step);
            lines.add(line(
                    "step",
                    step.getFileName().toString(),
                    Scenario.time(step),
                    lists.enabledFunctions(),
                    lists.kprobes(),
                    lists.livepatches()));
        }
        for (String file : List.of("actors", "peak-link.json", "peak-perf.json")) {
            lines.add(line("file", file, scenario.file(file)));
        }
        return String.join("\n", lines) + "\n";
    }

    private static boolean isOfCode(Fact fact) {
        return fact instanceof TextBaseline
                || fact instanceof TextScan
                || fact instanceof EarlierText
                || fact instanceof ModelState;
    }

    private Map.Entry<Long, String> fact(long timeNs, Fact fact) {
        Set<Blob> code = fact instanceof ModuleTable || fact instanceof ModulesFound ? new HashSet<>() : Set.of();
        List<KernelModule> modules = fact instanceof ModuleTable table
                ? table.modules()
                : fact instanceof ModulesFound found ? found.modules() : List.of();
        modules.stream().map(KernelModule::text).filter(Objects::nonNull).forEach(code::add);
        byte[] json = FactCodec.encode(
                fact,
                blob -> blobs.computeIfAbsent(blob.name(), name -> {
                    if (fact instanceof DynamicCode || code.contains(blob)) {
                        return line(
                                "bytes",
                                name,
                                fact instanceof DynamicCode ? HexFormat.of().formatHex(bytes(blob)) : "");
                    }
                    return line(
                            "text",
                            name,
                            fact instanceof KernelSymbolTable || !modules.isEmpty()
                                    ? usedSymbols(content(blob))
                                    : content(blob));
                }));
        return Map.entry(timeNs, "fact\t" + timeNs + "\t" + new String(json, UTF_8));
    }

    /** Those that are named, those that hold an address in use, and all of the test modules'. */
    private String usedSymbols(String kallsyms) {
        List<String> lines = kallsyms.lines().sorted().toList();
        StringBuilder used = new StringBuilder();
        for (int index = 0; index < lines.size(); index++) {
            String[] words = lines.get(index).split("\\s");
            long address = Long.parseUnsignedLong(words[0], 16);
            boolean last = index == lines.size() - 1;
            Long held = addresses.ceiling(address);
            if (last
                    || names.contains(words[2])
                    || (words.length > 3 && words[3].startsWith("[kt_"))
                    || (address < 0
                            && held != null
                            && held
                                    < Long.parseUnsignedLong(
                                            lines.get(index + 1).substring(0, 16), 16))) {
                used.append(lines.get(index)).append('\n');
            }
        }
        return used.toString();
    }

    private static String line(String... fields) {
        return Stream.of(fields)
                .map(field -> field.replace("\\", "\\\\").replace("\n", "\\n").replace("\t", "\\t"))
                .collect(Collectors.joining("\t"));
    }

    private static List<String> words(String text) {
        return List.of(text.split("[^\\w.]+"));
    }

    private static String content(@Nullable Blob blob) {
        return blob == null ? "" : new String(bytes(blob), UTF_8);
    }

    private static byte[] bytes(Blob blob) {
        try (InputStream in = blob.open()) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
