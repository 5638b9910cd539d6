package dev.ktrail.ship;

import static dev.ktrail.ship.BpfLoads.ids;
import static dev.ktrail.ship.BpfLoads.loaded;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelStory;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.journal.Journal;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.Retention;
import dev.ktrail.model.timeline.HookedKernel;
import dev.ktrail.output.hooks.Severity;
import dev.ktrail.query.Replay;
import dev.ktrail.testing.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@Tag("slow")
class ShipmentTest {
    @TempDir
    Path folder;

    private final List<Map<String, Object>> topic = new ArrayList<>();
    private final List<Long> savedMarks = new ArrayList<>();
    private Cursor saved;
    private Shipment.Options options = new Shipment.Options(null, false, false, false, Duration.ofMinutes(15));

    @Test
    void aShipperThatKeepsDyingLosesNothingAcrossRebootsAndAClockSteppingBack() {
        try (BpfLoads run = run("boot-1", 1)) {
            run.load(20).setClock(Runs.BOOT_WALL_NS).load(20);
        }
        try (BpfLoads run = run("boot-2", 41)) {
            run.setClock(Runs.BOOT_WALL_NS / 2).load(20);
        }
        Random random = new Random(8);
        int deaths = 0;
        while (!ship(3 + random.nextInt(12))) {
            assertThat(++deaths).as("it makes progress").isLessThan(100);
        }

        assertThat(deaths).isGreaterThan(5);
        assertThat(loaded(topic).stream().distinct()).isEqualTo(ids(1, 60));
        assertThat(topic)
                .filteredOn(message -> "not_running".equals(message.get("reason")))
                .isNotEmpty();
        assertThat(topic.stream().distinct().map(message -> message.get("id")))
                .as("a repeat is the same message")
                .doesNotHaveDuplicates();
    }

    @Test
    void sendsNothingTwiceWhenNothingWentWrong() {
        try (BpfLoads run = run("boot-1", 1)) {
            run.load(5);
            ship(Integer.MAX_VALUE);
            run.load(5);
        }
        ship(Integer.MAX_VALUE);
        int sent = topic.size();
        ship(Integer.MAX_VALUE);

        assertThat(loaded(topic)).isEqualTo(ids(1, 10));
        assertThat(topic).hasSize(sent);
    }

    @Test
    void whatWasPrunedFirstIsSentAsAGap() {
        Instant lastSent;
        try (BpfLoads run = run("boot-1", 1)) {
            run.load(1000);
            ship(Integer.MAX_VALUE);
            lastSent = Instant.parse((String) topic.getLast().get("time"));
            topic.clear();
            run.load(7000);
        }
        ship(Integer.MAX_VALUE);

        List<Long> loaded = loaded(topic);
        assertThat(loaded.getFirst()).as("retention took some").isGreaterThan(1001);
        assertThat(loaded).isEqualTo(ids(loaded.getFirst(), 8000));
        assertThat(topic.getFirst()).containsEntry("type", "gap").containsEntry("reason", "pruned");
        assertThat(Instant.parse((String) topic.getFirst().get("from")))
                .isBetween(lastSent.minusSeconds(600), lastSent);

        Map<String, Object> narrowed = topic.getFirst();
        topic.clear();
        saved = null;
        ship(Integer.MAX_VALUE);
        assertThat(topic.getFirst()).containsEntry("reason", "pruned").doesNotContainEntry("id", narrowed.get("id"));
    }

    @Test
    void samplesPrunedOnBothSidesOfTheCursorAreSentAsAGap() {
        options = new Shipment.Options(null, true, false, false, Duration.ofMinutes(15));
        try (BpfLoads run = run("boot-1", 1)) {
            run.load(1).hit(2);
            ship(Integer.MAX_VALUE);
            topic.clear();
            run.hit(250);
        }

        assertThat(ship(2000)).isFalse();

        assertThat(topic.getFirst()).containsEntry("reason", "pruned").containsEntry("stream", "samples");
        assertThat(savedMarks).as("the cursor never goes back").isSorted();
    }

    @Test
    void anInventoryFollowsEachIntervalOfRecordedTimeAndALargeOneComesInParts() {
        long second = 1_000_000_000;
        HookedKernel kernel = new HookedKernel(2000, i -> "f" + i).inventoried();
        for (int i = 0; i < 2000; i++) {
            kernel.hook(i, 10 * second + i);
        }
        List<Batch> batches = new ArrayList<>(kernel.until(second));
        LongStream.rangeClosed(2, 130).forEach(seconds -> batches.add(new Batch.Mark(seconds * second)));
        options = new Shipment.Options(null, false, false, false, Duration.ofMinutes(1));

        send(batches);

        Map<Object, List<Map<String, Object>>> inventories = topic.stream()
                .filter(message -> message.get("type").equals("inventory"))
                .collect(Collectors.groupingBy(message -> message.get("mono_ns")));
        assertThat(inventories).containsOnlyKeys("1000000000", "60000000000", "120000000000");
        List<Map<String, Object>> parts = inventories.get("60000000000");
        assertThat(parts)
                .hasSizeGreaterThan(1)
                .allMatch(part -> part.get("parts").equals((long) parts.size()));
        assertThat(parts).map(part -> part.get("part")).isEqualTo(ids(1, parts.size()));
        assertThat(parts.stream()
                        .flatMap(part -> Json.maps(part.get("hooks")).stream())
                        .map(hook -> hook.get("function")))
                .isEqualTo(IntStream.range(0, 2000).mapToObj(i -> "f" + i).toList());
    }

    @Test
    void severityFollowsTheLineWhichHasMachineCodeOnlyOnRequest() {
        long second = 1_000_000_000;
        Blob found = new ByteRuns()
                .add(HookedKernel.site(2) + 16, new byte[] {1, 2, 3, 4, 5})
                .build();
        List<Batch> batches = new HookedKernel(4, i -> "f" + i)
                .inventoried()
                .by("sh", "/bin/sh")
                .fact(0, new ExpectedHooks(List.of()))
                .fact(
                        5 * second,
                        new TextScan(new ReadTime(4 * second, 5 * second), found, new ByteRuns().build(), false, 0))
                .hook(0, 10 * second)
                .hook(1, 10 * second + 1)
                .unhook(1, 30 * second + 1)
                .until(60 * second);

        assertThat(lines(batches))
                .contains(
                        "info + trampoline  (address)  by sh[7]  -> tracer",
                        "error ! mismatch  f2+0x10  (code)  unexplained",
                        "warning + ftrace  f0  by sh[7]  -> tracer  UNEXPECTED",
                        "warning + ftrace  f1  by sh[7]  -> tracer  UNEXPECTED",
                        "info - ftrace  f1  by sh[7]  -> tracer  after 20.0s",
                        "warning . inventory  1 hook  1 UNEXPECTED");
        options = new Shipment.Options(null, false, false, true, Duration.ofMinutes(15));
        assertThat(lines(batches)).contains("error ! mismatch  f2+0x10  0000000000 -> 0102030405  unexplained");
    }

    @Test
    void anInventoryWarnsOfWhatWasWrongBeforeTheRecorderStarted() {
        long second = 1_000_000_000;
        HostRules.Rule guard = new HostRules.Rule(List.of(new HostRules.Term("owner", List.of("guard"))), true);
        HostRules.Rule inTree = new HostRules.Rule(List.of(new HostRules.Term("in_tree", List.of("true"))), false);
        List<KernelModule> modules = List.of(module("ext4", "", 1), module("foreign", "OE", 2));
        List<Batch> batches = new HookedKernel(4, i -> "f" + i)
                .fact(0, new ModuleTable(new ReadTime(0, 0), modules))
                .inventoried()
                .fact(0, new HostRules(List.of(guard), List.of(inTree)))
                .until(60 * second);

        assertThat(lines(batches))
                .contains("warning . inventory  0 hooks  module foreign UNEXPECTED  1 required MISSING");
        Map<String, Object> inventory = topic.stream()
                .filter(message -> message.get("type").equals("inventory"))
                .findFirst()
                .orElseThrow();
        assertThat(Json.maps(inventory.get("modules")))
                .extracting("module", "taint", "unexpected")
                .containsExactly(tuple("foreign", "OE", true));
        assertThat(Json.maps(inventory.get("missing")))
                .extracting("rule")
                .containsExactly("{owner: guard, required: true}");
    }

    private static KernelModule module(String name, String taints, int loading) {
        long address = 0xffffffffc1000000L + loading * 0x10000L;
        return new KernelModule(
                name, address, 4096, "Live", taints, loading, (long) loading, KernelStory.text(""), null);
    }

    @Test
    void refusesADamagedCursorAndAnotherTopics() throws IOException {
        try (CursorStore store = new CursorStore(folder, "topic a")) {
            Files.writeString(folder.resolve("cursor"), "topic=a\nrun=x\nmark_ns=1\nwall_ns=2\n");
            assertThat(store.load()).as("the first release's").isEqualTo(new Cursor("x", 1, 0, 2));
            store.save(new Cursor("run", 1, 1, 2));
        }
        try (CursorStore store = new CursorStore(folder, "topic b")) {
            assertThatThrownBy(store::load).hasMessageContaining("give topic b its own --state");
            Files.writeString(folder.resolve("cursor"), "run=x\nmark_ns=");
            assertThatThrownBy(store::load).hasMessageContaining("is damaged; remove it");
        }
    }

    @Test
    void takesOutWhateverLooksLikeAKernelAddress() {
        byte[] object = """
                {"address":"0xffffffff81000000","old":"e8aabbccdd","probe":"kprobe:0xFFFFFFFF81000000",
                 "note":"at ffff888012345678","cgroup":"/1ffff888012345678a",
                 "args":{"user":"0x7ffc1000","page":18446612682070032384,"signed":-2130706432,"error":18446744073709551614,"new":"name"}}
                """.getBytes(UTF_8);
        Envelope.Label label = new Envelope.Label("h", "1", Severity.INFO, "+ trampoline  0xffffffffc0000000");

        assertThat(new String(new Envelope(false).wrap(object, label, Set.of()), UTF_8))
                .isEqualTo("""
                {"host":"h","id":"1","severity":"info","message":"+ trampoline  (address)",\
                "address":null,"old":null,"probe":"kprobe:(address)","note":"at (address)","cgroup":"/1ffff888012345678a",\
                "args":{"user":"0x7ffc1000","page":null,"signed":null,"error":18446744073709551614,"new":"name"}}""");
        assertThat(Json.object(new String(new Envelope(true).wrap(object, label, Set.of()), UTF_8)))
                .containsAllEntriesOf(Json.object(new String(object, UTF_8)));
    }

    private List<String> lines(List<Batch> batches) {
        topic.clear();
        send(batches);
        return topic.stream()
                .map(message -> message.get("severity") + " " + message.get("message"))
                .toList();
    }

    private void send(List<Batch> batches) {
        Context context = new Context();
        SendWindow outbox = new SendWindow(acknowledging(Integer.MAX_VALUE), false, (_, _) -> {});
        Runs.decode(context, new Shipment(context, options, Resumption.of(null, null), outbox, moved -> {}), batches);
    }

    private BpfLoads run(String bootId, int firstId) {
        JournalSettings settings =
                JournalSettings.of(folder.resolve("rec")).withRetention(new Retention(Retention.MIN_BYTES, null));
        return new BpfLoads(settings, "host", bootId, firstId, true);
    }

    private Destination acknowledging(int limit) {
        int end = topic.size() + Math.min(limit, 1 << 30);
        return messages -> {
            for (Message message : messages) {
                topic.add(Json.object(new String(message.json(), UTF_8)));
                if (topic.size() >= end) {
                    throw new Destination.Failure("gone", 0);
                }
            }
        };
    }

    /** One pass to a topic that stops acknowledging after {@code limit} messages; false if it came to that. */
    private boolean ship(int limit) {
        Context context = new Context();
        try (CursorStore cursors = new CursorStore(folder.resolve("state"), "a test")) {
            Recording recording = Journal.open(folder.resolve("rec"));
            if (saved != null) {
                cursors.save(saved);
                recording = new Backlog(recording, cursors);
            }
            new Replay(recording)
                    .run(
                            context,
                            new Shipment(
                                    context,
                                    options,
                                    Resumption.of(recording, saved),
                                    new SendWindow(acknowledging(limit), false, (_, _) -> {}),
                                    moved -> {
                                        saved = moved;
                                        savedMarks.add(moved.markNs());
                                    }));
            return true;
        } catch (Destination.Failure e) {
            return false;
        }
    }
}
