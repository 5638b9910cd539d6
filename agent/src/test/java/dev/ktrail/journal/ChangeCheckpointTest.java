package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.CHANGES;
import static dev.ktrail.journal.Feed.CALL;
import static dev.ktrail.journal.Feed.NOP;
import static dev.ktrail.journal.Feed.SECOND;
import static dev.ktrail.journal.Feed.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.KernelModule;
import dev.ktrail.format.fact.ModelState;
import dev.ktrail.format.fact.ModuleTable;
import dev.ktrail.format.fact.ModulesFound;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.journal.checkpoint.Checkpoint;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

class ChangeCheckpointTest {
    private static final long DYNAMIC = 0xffffffffc0100000L;
    private static final byte[] NONE = {};
    private static final Blob EMPTY = Blob.of(NONE);

    private final Checkpoint checkpoint = new Checkpoint(CHANGES);
    private final Feed feed = new Feed(checkpoint);
    private final List<Fact> facts = new ArrayList<>();
    private final List<PerfRecord> records = new ArrayList<>();

    @Test
    void forgetsAStormThatWasSwitchedOffAgain() {
        for (int site = 0; site < 40_000; site++) {
            poke(1, TEXT + 16L * site, NOP, CALL);
        }
        assertThat(settled()).hasSize(40_000);
        for (int site = 0; site < 40_000; site++) {
            poke(1, TEXT + 16L * site, CALL, NOP);
        }
        assertThat(settled()).isEmpty();
    }

    @Test
    void keepsOnlyTheLiveOnesOfTenThousandPrograms() {
        for (int id = 1; id <= 10_000; id++) {
            long address = DYNAMIC + 256L * (id < 4 ? id : 4 + id % 50);
            feed.note(CHANGES, identity(id, "loader"));
            program(id, address, false);
            poke(id, address + 4, NOP, CALL);
            if (id >= 4) {
                program(id, address, true);
            }
        }

        assertThat(settled()).hasSize(9).extracting(PerfRecord::tid).containsOnly(1, 2, 3);
        assertThat(facts).hasSize(8192 + 3).contains(identity(1, "loader"));
    }

    @Test
    void keepsTheOwnerOfAnOptimisedKprobeWhateverOrderTheCpusComeIn() {
        feed.note(CHANGES, identity(7, "owner"));
        ByteBuffer jump = ByteBuffer.wrap(RecordBytes.poke(TEXT, hex("cc4889e541"), hex("e901020304"))
                .trailer(8, 8, feed.nowNs() + 100)
                .build());
        long timeNs = feed.nowNs() + 100;
        checkpoint.accept(new Batch.Records(CHANGES, 1, timeNs, timeNs, 1, false, jump.order(ByteOrder.LITTLE_ENDIAN)));
        poke(7, TEXT, hex("55"), hex("cc"));
        feed.note(CHANGES, identity(7, "someone else")).pass(SECOND);
        for (int i = 0; i < 100; i++) {
            poke(9, TEXT, hex("e901020304"), hex("cc4889e541"));
            poke(9, TEXT, hex("cc4889e541"), hex("e901020304"));
        }

        assertThat(settled()).extracting(PerfRecord::tid).containsExactly(7, 8, 9, 9, 9, 9, 9, 9);
        assertThat(facts).containsExactly(identity(7, "owner"), identity(7, "someone else"));

        poke(9, TEXT, hex("e901020304"), hex("cc4889e541"));
        poke(9, TEXT, hex("cc"), hex("55"));
        assertThat(settled()).isEmpty();
    }

    @Test
    void keepsASiteThatIsOnlyBackAtWhatAnEarlierCheckpointBeganWith() {
        byte[] returnsZero = hex("2e2e2e31c0");
        Checkpoint earlier = new Checkpoint(CHANGES);
        Feed before = new Feed(earlier);
        before.record(CHANGES, 0, 1, RecordBytes.poke(TEXT, NOP, returnsZero));
        before.record(CHANGES, 0, 2, RecordBytes.poke(TEXT, returnsZero, CALL));
        before.pass(30 * SECOND);
        earlier.replay(checkpoint);
        feed.pass(30 * SECOND);
        poke(3, TEXT, CALL, returnsZero);

        assertThat(settled()).extracting(PerfRecord::tid).containsExactly(2, 3);
    }

    @Test
    void keepsATrampolineWithItsLastRetargetUntilItIsFreed() {
        byte[] body = new byte[200];
        feed.record(CHANGES, 0, 1, RecordBytes.ksymbol(DYNAMIC, 200, 2, false, "ftrace_trampoline"));
        poke(1, DYNAMIC, NONE, body);
        poke(2, DYNAMIC + 126, CALL, hex("e809090909"));
        assertThat(settled()).hasSize(3);

        poke(1, DYNAMIC, body, NONE);
        feed.record(CHANGES, 0, 1, RecordBytes.ksymbol(DYNAMIC, 200, 2, true, "ftrace_trampoline"));
        assertThat(settled()).isEmpty();
    }

    @Test
    void keepsWhatDiffersFromTheBaselineThoughItLooksUndone() {
        feed.record(CHANGES, 0, 1, RecordBytes.ksymbol(DYNAMIC, 64, 1, true, "older_than_the_run"));
        poke(2, TEXT, CALL, NOP);
        poke(3, TEXT, NOP, CALL);

        assertThat(settled()).extracting(PerfRecord::tid).containsExactly(1, 2, 3);
    }

    @Test
    void keepsASiteThatRacedWithTheBaselineOrFollowsAGap() {
        ReadTime read = new ReadTime(feed.nowNs(), feed.nowNs() + SECOND);
        feed.note(CHANGES, new TextBaseline(read, TEXT, Blob.of(new byte[4096]), true));
        onAndOff(1, TEXT);
        feed.pass(5 * SECOND);
        onAndOff(2, TEXT + 16);
        feed.note(CHANGES, new Gap(Gap.Reason.RING_FULL, CHANGES, 0, null, 1L, 0L, 1L));
        onAndOff(3, TEXT + 32);

        assertThat(settled()).extracting(PerfRecord::tid).containsExactly(1, 1, 3, 3);
    }

    @Test
    void aGapIsOverOnceHooksAndTextHaveBeenReadAgain() {
        feed.note(CHANGES, new TextBaseline(now(), TEXT, Blob.of(new byte[4096]), true));
        Gap gap = new Gap(Gap.Reason.RING_FULL, CHANGES, 0, null, null, feed.nowNs(), null);
        feed.note(CHANGES, gap).pass(SECOND);
        inventory();
        scan();
        onAndOff(1, TEXT);
        assertThat(settled()).hasSize(2);

        feed.note(CHANGES, gap.closedAt(feed.nowNs(), 1L)).pass(SECOND);
        inventory();
        onAndOff(2, TEXT + 16);
        assertThat(settled()).hasSize(4);

        scan();
        onAndOff(3, TEXT + 32);
        assertThat(settled()).isEmpty();
    }

    @Test
    void repeatsOnlyTheLatestOpeningOfAnEvent() {
        for (long id = 0; id < 100; id++) {
            feed.note(CHANGES, Feed.EVENT.opened(Feed.EVENT.attr(), List.of(id)));
        }
        settled();

        assertThat(facts).containsExactly(Feed.EVENT.opened(Feed.EVENT.attr(), List.of(99L)));
    }

    @Test
    void keepsAnUndoneChangeForAsLongAsAScanThatSawIt() {
        poke(1, TEXT, NOP, CALL);
        scan();
        poke(1, TEXT, CALL, NOP);
        assertThat(settled()).hasSize(2);

        scan();
        assertThat(settled()).isEmpty();
    }

    @Test
    void keepsAModulesPokesAndFirstListingUntilItIsGone() {
        KernelModule module = new KernelModule("m", DYNAMIC, 4096, "", "", 1, null, EMPTY, null);
        ModulesFound found = new ModulesFound(now(), List.of(module));
        feed.note(CHANGES, found);
        poke(1, DYNAMIC, NOP, CALL);
        poke(2, DYNAMIC + 4096, NOP, CALL);
        feed.note(CHANGES, new ModuleTable(now(), List.of(module)));
        assertThat(settled()).hasSize(2);
        assertThat(facts).hasSize(2).startsWith(found);

        feed.note(CHANGES, new ModuleTable(now(), List.of()));
        assertThat(settled()).extracting(PerfRecord::tid).containsExactly(2);
        assertThat(facts).hasSize(1);
    }

    @Test
    void keepsTheLatestFactOfEachKeyAndWhatNoMarkCoversYet() {
        feed.note(CHANGES, new Feature("a", false, null)).note(CHANGES, new Feature("b", true, null));
        feed.note(CHANGES, new Feature("a", true, null)).pass(SECOND);
        onAndOff(1, TEXT);

        assertThat(replay()).hasSize(2);
        assertThat(facts).containsExactly(new Feature("b", true, null), new Feature("a", true, null));
    }

    @Test
    void repeatsAStateOnlyWithAllThatFollowedIt() {
        ModelState state = new ModelState(now().fromNs(), EMPTY, null);
        feed.note(CHANGES, state).pass(SECOND);
        onAndOff(1, TEXT);
        assertThat(settled()).hasSize(2);
        assertThat(facts).contains(state);

        for (int count = 0; count < 100_000; count++) {
            onAndOff(1, TEXT);
        }
        assertThat(settled()).isEmpty();
        assertThat(facts).doesNotContain(state);
    }

    @Test
    void rebuildsTheBytesAfterAnyPokes() {
        Random random = new Random(11);
        byte[][] choices = {NOP, NOP, NOP, CALL, hex("e907070707"), hex("cc"), hex("0f"), hex("6690")};
        byte[] baseline = new byte[16 * 8];
        for (int site = 0; site < 16; site++) {
            System.arraycopy(site % 4 == 0 ? CALL : NOP, 0, baseline, site * 8, 5);
        }
        byte[] memory = baseline.clone();
        for (int step = 0; step < 400; step++) {
            for (int pokes = random.nextInt(random.nextInt(20) == 0 ? 2000 : 20); pokes > 0; pokes--) {
                int at = random.nextInt(16) * 8;
                byte[] after = choices[random.nextInt(choices.length)];
                poke(1, TEXT + at, Arrays.copyOfRange(memory, at, at + after.length), after);
                System.arraycopy(after, 0, memory, at, after.length);
            }
            feed.pass(random.nextLong(15 * SECOND));

            byte[] rebuilt = baseline.clone();
            for (PerfRecord record : replay()) {
                TextPoke poke = TextPoke.of(record);
                System.arraycopy(poke.newBytes(), 0, rebuilt, (int) (poke.address() - TEXT), poke.newBytes().length);
            }
            assertThat(rebuilt).as("step %d", step).isEqualTo(memory);
        }
        assertThat(settled()).hasSizeLessThanOrEqualTo(16 * 11);
    }

    private void poke(int tid, long address, byte[] before, byte[] after) {
        feed.record(CHANGES, 0, tid, RecordBytes.poke(address, before, after));
    }

    private void onAndOff(int tid, long address) {
        poke(tid, address, NOP, CALL);
        poke(tid, address, CALL, NOP);
    }

    private void program(int id, long address, boolean unload) {
        feed.record(CHANGES, 0, id, RecordBytes.ksymbol(address, 4096, 1, unload, "bpf_prog_" + id));
        feed.record(
                CHANGES,
                0,
                id,
                new RecordBytes(RecordType.BPF_EVENT, 0)
                        .u16(unload ? 2 : 1)
                        .u16(0)
                        .u32(id)
                        .u64(0));
    }

    private void inventory() {
        HookInventory.Trigger trigger = HookInventory.Trigger.GAP;
        feed.note(
                CHANGES,
                new HookInventory(
                        now(), trigger, 0, false, null, null, null, null, null, null, List.of(), null, null, null));
        feed.pass(SECOND);
    }

    private void scan() {
        feed.pass(SECOND)
                .note(CHANGES, new TextScan(now(), EMPTY, EMPTY, false, 0))
                .pass(SECOND);
    }

    private ReadTime now() {
        return new ReadTime(feed.nowNs(), feed.nowNs());
    }

    private List<PerfRecord> settled() {
        feed.pass(30 * SECOND);
        return replay();
    }

    private List<PerfRecord> replay() {
        facts.clear();
        records.clear();
        checkpoint.replay(batch -> {
            if (batch instanceof Batch.Note note) {
                facts.add(note.fact());
            } else if (batch instanceof Batch.Records kept) {
                for (int offset = 0;
                        offset < kept.bytes().limit();
                        offset += records.getLast().size()) {
                    records.add(new PerfRecord());
                    records.getLast().moveTo(kept.bytes(), offset);
                }
            }
        });
        records.sort(Comparator.comparingLong(PerfRecord::timeNs));
        return records;
    }

    private static ProcessIdentity identity(int tid, String comm) {
        return new ProcessIdentity(tid, tid, comm, null, null, null, false, false);
    }

    private static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }
}
