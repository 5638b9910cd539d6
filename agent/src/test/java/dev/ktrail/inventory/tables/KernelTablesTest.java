package dev.ktrail.inventory.tables;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.format.fact.HookTables;
import dev.ktrail.symbols.MalformedException;
import dev.ktrail.symbols.btf.Layouts;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Memory that changes under a walk. The walks' results are compared with real kernels' in the guest tests. */
class KernelTablesTest {
    private static final long BASE = 0xffff888000000000L;
    private static final int BYTES = 1 << 14;
    private static final long TABLE = BASE;
    private static final long KPROBE = BASE + 0x1000;
    private static final long SITE = 0xffffffff81000100L;
    private static final long HANDLER = 0xffffffffc0001000L;
    private static final Map<String, Integer> MEMBERS = Map.of(
            "kprobe.hlist",
            0,
            "kprobe.list",
            16,
            "kprobe.addr",
            40,
            "kprobe.pre_handler",
            64,
            "kprobe.post_handler",
            72,
            "kprobe.flags",
            120,
            "kretprobe.kp",
            0);
    private static final Map<String, Long> SYMBOLS =
            Map.of("kprobe_table", TABLE, "aggr_pre_handler", 0xffffffff81000900L);

    private final ByteBuffer memory = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
    private final KernelTables tables = new KernelTables(new Layouts(MEMBERS, Map.of()), SYMBOLS);

    KernelTablesTest() {
        put(TABLE + 8, KPROBE);
        put(KPROBE + 40, SITE);
        put(KPROBE + 64, HANDLER);
    }

    @Test
    void aSoundTableIsRead() {
        assertThat(tables.walk(this::read).orElseThrow().tables().kprobes())
                .extracting(HookTables.Kprobe::site, kprobe -> kprobe.probe().callback())
                .containsExactly(tuple(SITE, HANDLER));
    }

    @Test
    void aWalkIsRepeatedOnlyIfAWordThatItUsedHasChanged() {
        KernelTables.Walk first = tables.walk(this::read).orElseThrow();
        put(KPROBE + 200, 1);
        assertThat(tables.walk(this::read)).containsSame(first);

        put(KPROBE + 64, HANDLER + 16);
        assertThat(tables.walk(this::read).orElseThrow().tables().kprobes())
                .extracting(kprobe -> kprobe.probe().callback())
                .containsExactly(HANDLER + 16);
        put(TABLE + 8, 0);
        assertThat(tables.walk(this::read).orElseThrow().tables().kprobes()).isEmpty();
        put(TABLE + 16, KPROBE);
        assertThat(tables.walk(this::read).orElseThrow().tables().kprobes()).hasSize(1);
    }

    /** Itself, the kernel's list poison, user memory, memory that kcore lacks, and no pointer at all. */
    @ParameterizedTest
    @ValueSource(longs = {KPROBE, 0xdead000000000100L, 0x7000_0000L, BASE + BYTES, KPROBE + 1})
    void aPointerThatLeadsAstrayEndsTheWalk(long next) {
        put(KPROBE, next);

        assertThat(tables.walk(this::read)).isEmpty();
    }

    @Test
    void aStructThatIsNotAsKnownIsNamed() {
        KernelTables other = new KernelTables(new Layouts(Map.of("kprobe.hlist", 0), Map.of()), SYMBOLS);

        assertThatThrownBy(() -> other.walk(this::read))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("kprobe.addr");
    }

    @Test
    void aTableThatKallsymsLacksIsNotTakenForAnEmptyOne() {
        assertThat(KernelTables.unlisted(Map.of("init_task", BASE, "aggr_pre_handler", SITE)))
                .contains("kprobe_table");
        assertThat(KernelTables.unlisted(Map.of("init_task", BASE))).isEmpty();
    }

    /** Linux 5.10 leaves the sites of an unloaded module in a filter, and another module may get its memory. */
    @Test
    void aFilteredAddressIsASiteOnlyIfFtraceHasARecordOfIt() {
        long head = BASE + 0x2000;
        long ops = head + 0x100;
        long hashes = head + 0x200;
        long hash = head + 0x300;
        long bucket = head + 0x400;
        long page = head + 0x500;
        long records = head + 0x600;
        long entries = head + 0x800;
        long listEnd = SITE + 0x100;
        Map<String, Integer> members = new HashMap<>(MEMBERS);
        for (String struct : List.of(
                "ftrace_ops next func saved_func private trampoline flags func_hash",
                "ftrace_ops_hash filter_hash notrace_hash",
                "ftrace_hash count size_bits buckets",
                "ftrace_func_entry hlist ip",
                "ftrace_page next records index",
                "dyn_ftrace ip",
                "trace_array list")) {
            String[] words = struct.split(" ", -1);
            for (int index = 1; index < words.length; index++) {
                members.put(words[0] + "." + words[index], 8 * (index - 1));
            }
        }
        Map<String, Long> symbols = new HashMap<>(SYMBOLS);
        symbols.putAll(Map.of(
                "ftrace_ops_list",
                head,
                "ftrace_list_end",
                listEnd,
                "ftrace_pages_start",
                head + 8,
                "_etext",
                listEnd));
        put(head, ops, page);
        put(ops, listEnd, SITE, 0, 0, 0, 0, hashes);
        put(hashes, hash);
        put(hash, 7, 0, bucket);
        put(bucket, entries);
        put(page, 0, records, 4);
        put(records, HANDLER, HANDLER + 0x40, HANDLER + 0x80, HANDLER + 0xc0);
        long[] offsets = {-0x10, 0, 0x10, 0x70, 0x80, 0xc0, 0x100};
        for (int index = 0; index < offsets.length; index++) {
            long entry = entries + 16L * index;
            put(entry, index + 1 < offsets.length ? entry + 16 : 0, HANDLER + offsets[index]);
        }

        KernelTables withFtrace = new KernelTables(new Layouts(members, Map.of("dyn_ftrace", 8)), symbols);

        assertThat(withFtrace.walk(this::read).orElseThrow().tables().ftrace())
                .extracting(HookTables.Ops::sites)
                .containsExactly(List.of(HANDLER, HANDLER + 0x80, HANDLER + 0xc0));
    }

    private void put(long address, long... words) {
        memory.slice((int) (address - BASE), Long.BYTES * words.length)
                .order(ByteOrder.LITTLE_ENDIAN)
                .asLongBuffer()
                .put(words);
    }

    private void read(long address, byte[] into) throws IOException {
        if (address < BASE || address >= BASE + BYTES) {
            throw new IOException("no such memory");
        }
        memory.get((int) (address - BASE), into);
    }
}
