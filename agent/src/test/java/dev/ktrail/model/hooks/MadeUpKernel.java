package dev.ktrail.model.hooks;

import static dev.ktrail.format.RecordStream.CHANGES;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.fact.BlobCodec;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HookHolders;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.HookTables;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.timeline.TimelineEvent;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the records of a small kernel, for what a real one does too rarely or too fast to be caught at. */
public final class MadeUpKernel {
    public static final long MILLISECOND = 1_000_000;
    public static final long TEXT = 0xffffffff81000000L;
    public static final long TRAMPOLINES = 0xffffffffc0000000L;
    public static final byte[] NOP = HexFormat.of().parseHex("0f1f440000");

    private static final int FUNCTION_BYTES = 0x100;
    private static final List<String> NAMES = List.of(
            "_stext",
            "ftrace_caller",
            "ftrace_regs_caller",
            "function_trace_call",
            "function_stack_trace_call",
            "kprobe_ftrace_handler",
            "ftrace_stub",
            "vfs_read",
            "vfs_write",
            "twin",
            "twin",
            "__SCT__tp_func_sched_switch",
            "__SCT__tp_func_kfree",
            "bpf_trampoline_get");

    private final List<Batch> batches = new ArrayList<>(List.of(Runs.start()));
    private long nowNs = MILLISECOND;
    private int pid;
    private int readings;
    private List<HookInventory.Livepatch> livepatches = List.of();

    /** With that many more functions, named f0, f1 and so on. */
    public MadeUpKernel(int functions, boolean hidesAddresses) {
        StringBuilder kallsyms = new StringBuilder();
        for (int index = 0; index <= NAMES.size() + functions; index++) {
            String name = index < NAMES.size() ? NAMES.get(index) : "f" + (index - NAMES.size());
            long address = hidesAddresses ? 0 : TEXT + (long) index * FUNCTION_BYTES;
            kallsyms.append(HexFormat.of().toHexDigits(address))
                    .append(" T ")
                    .append(name)
                    .append('\n');
        }
        fact(new KernelSymbolTable(blob(kallsyms.toString())));
        as(100, "sh");
    }

    public MadeUpKernel() {
        this(0, false);
    }

    public static long address(String name) {
        return TEXT + (long) NAMES.indexOf(name) * FUNCTION_BYTES;
    }

    public static long numbered(int index) {
        return TEXT + (long) (NAMES.size() + index) * FUNCTION_BYTES;
    }

    public static byte[] call(long from, long to) {
        return ByteBuffer.allocate(5)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) 0xe8)
                .putInt((int) (to - from - 5))
                .array();
    }

    public static Blob blob(String text) {
        return Blob.of(text.getBytes(UTF_8));
    }

    public List<Batch> batches() {
        return batches;
    }

    public long nowNs() {
        return nowNs;
    }

    public MadeUpKernel after(long millis) {
        nowNs += millis * MILLISECOND;
        return this;
    }

    public MadeUpKernel as(int newPid, String comm) {
        pid = newPid;
        boolean kernelThread = comm.startsWith("kworker");
        String exe = kernelThread ? null : "/bin/" + comm;
        return fact(new ProcessIdentity(pid, pid, comm, exe, 0L, "/", kernelThread, comm.equals("ktrail")));
    }

    public MadeUpKernel fact(Fact fact) {
        batches.add(Runs.note(CHANGES, nowNs++, fact));
        return this;
    }

    public MadeUpKernel record(RecordBytes body) {
        batches.add(Capture.batch(nowNs, body.trailer(pid, pid, nowNs).build()));
        nowNs++;
        return this;
    }

    public MadeUpKernel poke(long address, byte[] before, byte[] after) {
        return record(RecordBytes.poke(address, before, after));
    }

    public MadeUpKernel poke(long address, String before, String after) {
        return poke(address, HexFormat.of().parseHex(before), HexFormat.of().parseHex(after));
    }

    /** Points a call site from one target to another; 0 stands for the nop. */
    public MadeUpKernel site(long address, long from, long to) {
        return poke(address, from == 0 ? NOP : call(address, from), to == 0 ? NOP : call(address, to));
    }

    /** Its call is at {@code address + 13}, after an operand that holds the byte of a call. */
    public MadeUpKernel trampoline(long address, String callback, boolean savesRegisters) {
        ByteBuffer code = ByteBuffer.allocate(32).order(ByteOrder.LITTLE_ENDIAN);
        code.put((byte) (savesRegisters ? 0x9c : 0x90)).put(HexFormat.of().parseHex("b8e8e8e8e8"));
        code.put(HexFormat.of().parseHex("488b15")).putInt(24 - 13);
        code.put(call(address + 13, address(callback))).put(HexFormat.of().parseHex("c3cccccccccc"));
        code.putLong(0xffff888000001000L);
        record(RecordBytes.ksymbol(address, 32, Ksymbol.KIND_OOL, false, "ftrace_trampoline"));
        return poke(address, new byte[0], code.array());
    }

    /** A reading of the lists that takes {@code millis}, during which later records race with it. */
    public MadeUpKernel lists(@Nullable String functions, @Nullable String kprobes, long millis) {
        HookInventory.Trigger trigger = readings == 0 ? HookInventory.Trigger.START : HookInventory.Trigger.RECORDS;
        return fact(new HookInventory(
                new ReadTime(nowNs, nowNs + millis * MILLISECOND),
                trigger,
                readings++,
                false,
                functions == null ? null : blob(functions),
                kprobes == null ? null : blob(kprobes),
                true,
                true,
                false,
                livepatches,
                List.of(),
                null,
                null,
                null));
    }

    public MadeUpKernel patches(HookInventory.Livepatch... listed) {
        livepatches = List.of(listed);
        return after(1000).lists("", "");
    }

    public MadeUpKernel lists(@Nullable String functions, @Nullable String kprobes) {
        return lists(functions, kprobes, 0).after(1);
    }

    /** A reading by a recorder that can walk the tables. The first must precede all other readings. */
    public MadeUpKernel tables(HookTables tables, HookHolders.PerfDescriptor... descriptors) {
        return tables(0, tables, descriptors);
    }

    /** The same, taking that long. */
    public MadeUpKernel tables(long millis, HookTables tables, HookHolders.PerfDescriptor... descriptors) {
        if (readings == 0) {
            batches.set(
                    0,
                    new Capture(batches.subList(0, 1), List.of(), Map.of())
                            .tracking(true)
                            .batches()
                            .getFirst());
        }
        HookInventory.Trigger trigger = readings == 0 ? HookInventory.Trigger.START : HookInventory.Trigger.RECORDS;
        HookHolders holders = new HookHolders(List.of(), List.of(), List.of(descriptors));
        return fact(new HookInventory(
                        new ReadTime(nowNs, nowNs + millis * MILLISECOND),
                        trigger,
                        readings++,
                        false,
                        blob(""),
                        blob(""),
                        true,
                        true,
                        false,
                        List.of(),
                        List.of(),
                        BlobCodec.encode(tables),
                        BlobCodec.encode(holders),
                        List.of()))
                .after(2);
    }

    public List<TimelineEvent> events() {
        return Replays.events(batches, TimeRange.ALL, false);
    }

    /** The text timeline, less dates and times. */
    public List<String> lines() {
        return Replays.lines(events());
    }

    public HooksAt.Answer at(long monoNs) {
        return Replays.at(batches, monoNs == HooksAt.END ? monoNs : Runs.BOOT_WALL_NS + monoNs);
    }

    public List<Hook> hooks() {
        return at(HooksAt.END).state().hooks();
    }
}
