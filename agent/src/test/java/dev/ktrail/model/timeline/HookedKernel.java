package dev.ktrail.model.timeline;

import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.HookInventory;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A made-up run in which process 7 hooks functions through one ftrace trampoline. The callback is {@code tracer}. */
public final class HookedKernel {
    public static final long TEXT = 0xffffffff81000000L;
    public static final long TRAMPOLINE = 0xffffffffc0000000L;
    /** The trampoline's ftrace_ops, on the heap. */
    public static final long OPS = 0xffff888012345678L;

    private static final int FUNCTION_BYTES = 64;
    private static final byte[] NOP = {0x0f, 0x1f, 0x44, 0, 0};

    private final List<Batch> batches = new ArrayList<>(List.of(Runs.start()));
    private final int functions;

    public HookedKernel(int functions, IntFunction<String> names) {
        this.functions = functions;
        StringBuilder symbols = new StringBuilder();
        for (int i = 0; i <= functions + 1; i++) {
            symbols.append(Long.toHexString(site(i))).append(" T ");
            symbols.append(i < functions ? names.apply(i) : i == functions ? "tracer" : "_etext")
                    .append('\n');
        }
        fact(0, new KernelSymbolTable(Blob.of(symbols.toString().getBytes(StandardCharsets.UTF_8))));
        // mov ops(%rip),%rdx; call tracer; ret; the pointer.
        ByteBuffer body = ByteBuffer.allocate(21).order(ByteOrder.LITTLE_ENDIAN);
        body.put(new byte[] {0x48, (byte) 0x8b, 0x15}).putInt(6).put(call(TRAMPOLINE + 7, site(functions)));
        body.put((byte) 0xc3).putLong(OPS);
        record(10, RecordBytes.ksymbol(TRAMPOLINE, body.capacity(), 2, false, "ftrace_trampoline"));
        record(11, RecordBytes.poke(TRAMPOLINE, new byte[0], body.array()));
    }

    public static long site(int function) {
        return TEXT + (long) FUNCTION_BYTES * function;
    }

    /** Adds what a recorder with every feature reads at its start: empty lists of hooks, and the kernel's code. */
    public HookedKernel inventoried() {
        return inventoried("");
    }

    public HookedKernel inventoried(String enabledFunctions) {
        byte[] text = new byte[FUNCTION_BYTES * (functions + 1)];
        for (int i = 0; i < functions; i++) {
            System.arraycopy(NOP, 0, text, FUNCTION_BYTES * i, NOP.length);
        }
        fact(0, new TextBaseline(new ReadTime(0, 1), TEXT, Blob.of(text), true));
        return listed(0, enabledFunctions);
    }

    /** Adds a reading of the kernel's lists. */
    public HookedKernel listed(long timeNs, String enabledFunctions) {
        return fact(
                timeNs,
                new HookInventory(
                        new ReadTime(timeNs, timeNs + 1),
                        timeNs == 0 ? HookInventory.Trigger.START : HookInventory.Trigger.INTERVAL,
                        (int) (timeNs >> 30),
                        false,
                        Blob.of(enabledFunctions.getBytes(StandardCharsets.UTF_8)),
                        Blob.of(new byte[0]),
                        true,
                        true,
                        false,
                        List.of(),
                        List.of(),
                        null,
                        null,
                        null));
    }

    public HookedKernel by(String comm, String exe) {
        return fact(0, new ProcessIdentity(7, 7, comm, exe, 0L, "/", false, false));
    }

    public HookedKernel hook(int function, long timeNs) {
        return record(timeNs, RecordBytes.poke(site(function), NOP, call(site(function), TRAMPOLINE)));
    }

    public HookedKernel unhook(int function, long timeNs) {
        return record(timeNs, RecordBytes.poke(site(function), call(site(function), TRAMPOLINE), NOP));
    }

    /** Gives the trampoline another callback. */
    public HookedKernel redirect(long from, long to, long timeNs) {
        return record(timeNs, RecordBytes.poke(TRAMPOLINE + 7, call(TRAMPOLINE + 7, from), call(TRAMPOLINE + 7, to)));
    }

    public HookedKernel record(long timeNs, RecordBytes body) {
        batches.add(RecordBytes.batch(
                RecordStream.CHANGES, 0, body.trailer(7, 7, timeNs).build()));
        return this;
    }

    public HookedKernel fact(long timeNs, Fact fact) {
        batches.add(Runs.note(RecordStream.CHANGES, timeNs, fact));
        return this;
    }

    /** Adds another made-up run's batches, less its start. */
    public HookedKernel with(List<Batch> run) {
        batches.addAll(run.subList(1, run.size()));
        return this;
    }

    public List<Batch> until(long endNs) {
        return Stream.concat(batches.stream(), Stream.of(new Batch.Mark(endNs))).toList();
    }

    private static byte[] call(long from, long to) {
        byte[] call = new byte[5];
        ByteBuffer.wrap(call).order(ByteOrder.LITTLE_ENDIAN).put((byte) 0xe8).putInt((int) (to - from - 5));
        return call;
    }
}
