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

    private void put(long address, long value) {
        memory.putLong((int) (address - BASE), value);
    }

    private void read(long address, byte[] into) throws IOException {
        if (address < BASE || address >= BASE + BYTES) {
            throw new IOException("no such memory");
        }
        memory.get((int) (address - BASE), into);
    }
}
