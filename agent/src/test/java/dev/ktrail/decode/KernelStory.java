package dev.ktrail.decode;

import static dev.ktrail.format.RecordStream.CHANGES;

import dev.ktrail.format.Batch;
import dev.ktrail.format.BatchSource;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Recording;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Gap;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.fact.ReadTime;
import dev.ktrail.format.fact.TextBaseline;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.format.perf.SampleLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes what a made-up kernel and its recorder would, as batches. Its clock counts milliseconds. */
public final class KernelStory {
    public static final long MILLISECOND = 1_000_000;
    public static final long TEXT = 0xffffffff81000000L;
    /** After 16 bytes of padding, as {@code vfs_read} is. */
    public static final long VFS_MKDIR = TEXT + 0x10010;

    public static final long VFS_READ = TEXT + 0x110;
    public static final String NOP = "0f1f440000";
    public static final int TEXT_BYTES = 0x28000;

    private static final String SYMBOLS = """
            0000000000000000 A fixed_percpu_data
            ffffffff81000000 T _stext
            ffffffff81000100 T __pfx_vfs_read
            ffffffff81000110 T vfs_read
            ffffffff81000120 T spin_lock
            ffffffff81010000 T __pfx_vfs_mkdir
            ffffffff81010010 T vfs_mkdir
            ffffffff81010020 T rest
            ffffffff81028000 T _etext
            ffffffff82000000 D kprobe_ftrace_ops
            ffffffff82001000 B _end
            """;

    private final List<Batch> batches = new ArrayList<>();
    private long nowNs;
    private boolean checkpoint;

    /** Both functions are {@code nop; push %rbp; mov %rsp,%rbp; pop %rbp; ret}; {@code spin_lock} has a DS prefix. */
    public static byte[] image() {
        byte[] image = new byte[TEXT_BYTES];
        Arrays.fill(image, (byte) 0xcc);
        for (long function : new long[] {VFS_READ, VFS_MKDIR}) {
            write(image, function - 16, "90".repeat(16) + NOP + "554889e55dc3");
        }
        write(image, TEXT + 0x120, "3eff073eff06c3");
        return image;
    }

    public static void write(byte[] image, long address, String bytes) {
        System.arraycopy(hex(bytes), 0, image, (int) (address - TEXT), bytes.length() / 2);
    }

    public static byte[] hex(String digits) {
        return HexFormat.of().parseHex(digits);
    }

    public static Blob text(String lines) {
        return Blob.of(lines.getBytes(StandardCharsets.UTF_8));
    }

    public List<Batch> batches() {
        return batches;
    }

    public KernelStory at(long millis) {
        nowNs = millis * MILLISECOND;
        return this;
    }

    public KernelStory checkpoint(boolean repeating) {
        checkpoint = repeating;
        return this;
    }

    /** A read that began at that time and ends now. */
    public ReadTime since(long millis) {
        return new ReadTime(millis * MILLISECOND, nowNs);
    }

    public KernelStory start() {
        return start("boot-a");
    }

    public KernelStory start(String bootId) {
        batches.add(Runs.start(bootId, nowNs, Runs.BOOT_WALL_NS + nowNs));
        return fact(new KernelSymbolTable(text(SYMBOLS)))
                .fact(moduleEvent("module_load", 71, 12))
                .fact(moduleEvent("module_free", 72, 8));
    }

    public KernelStory baseline(byte[] image) {
        return fact(new TextBaseline(new ReadTime(nowNs, nowNs), TEXT, Blob.of(image), true));
    }

    public KernelStory fact(Fact fact) {
        batches.add(new Batch.Note(CHANGES, nowNs, checkpoint, fact));
        return this;
    }

    public KernelStory mark() {
        batches.add(new Batch.Mark(nowNs));
        return this;
    }

    public KernelStory poke(long address, String before, String after) {
        return add(RecordBytes.poke(address, hex(before), hex(after)).trailer(7, 7, nowNs));
    }

    public KernelStory ksymbol(long address, int length, int kind, boolean unregister, String name) {
        return add(RecordBytes.ksymbol(address, length, kind, unregister, name).trailer(7, 7, nowNs));
    }

    public KernelStory moduleLoad(String name) {
        return moduleLoad(name, 0);
    }

    /** @param taints a mask of the kernel's {@code TAINT_*} bits */
    public KernelStory moduleLoad(String name, int taints) {
        return moduleSample(71, 1, taints, name);
    }

    public KernelStory moduleFree(String name) {
        return moduleSample(72, 0, 0, name);
    }

    public KernelStory gap(Gap.Reason reason, long fromMillis, @Nullable Long toMillis) {
        Long toNs = toMillis == null ? null : toMillis * MILLISECOND;
        return fact(new Gap(reason, CHANGES, 1, null, null, fromMillis * MILLISECOND, toNs));
    }

    /** The story so far as a recording that gives every batch, whatever the query. */
    public Recording recording() {
        List<Batch> stored = List.copyOf(batches);
        Recording.Span span = new Recording.Span(Runs.BOOT_WALL_NS, Runs.BOOT_WALL_NS + nowNs);
        return new Recording() {
            @Override
            public Span span() {
                return span;
            }

            @Override
            public long bytes() {
                return 0;
            }

            @Override
            public BatchSource read(Query query) {
                return source(stored.iterator());
            }
        };
    }

    private static BatchSource source(Iterator<Batch> stored) {
        return new BatchSource() {
            @Override
            public @Nullable Batch next() {
                return stored.hasNext() ? stored.next() : null;
            }

            @Override
            public List<Damage> damage() {
                return List.of();
            }

            @Override
            public double progress() {
                return stored.hasNext() ? 0 : 1;
            }

            @Override
            public void close() {}
        };
    }

    /** The payload is the common fields, {@code words} more, then the name's place and the name. */
    private KernelStory moduleSample(long id, int words, int taints, String name) {
        int nameOffset = 12 + 4 * words;
        byte[] padded = Arrays.copyOf(name.getBytes(StandardCharsets.UTF_8), 64 + 4 * words);
        return add(RecordBytes.sample(id, TEXT, 7, 7, nowNs)
                .u32(nameOffset + padded.length)
                .u16((int) id)
                .raw(new byte[6])
                .raw(Arrays.copyOf(new byte[] {(byte) taints, (byte) (taints >> 8)}, 4 * words))
                .u16(nameOffset)
                .u16(name.length() + 1)
                .raw(padded));
    }

    private static EventDefinition moduleEvent(String name, long id, int nameOffset) {
        String format = "name: " + name + "\nID: " + id + "\nformat:\n\tfield:__data_loc char[] name;\toffset:"
                + nameOffset + ";\tsize:4;\tsigned:0;\n"
                + (nameOffset > 8 ? "\tfield:unsigned int taints;\toffset:8;\tsize:4;\tsigned:0;\n" : "");
        return new EventDefinition(
                name,
                name,
                EventDefinition.Kind.TRACEPOINT,
                "module:" + name,
                0,
                null,
                List.of(),
                null,
                null,
                format,
                RecordBytes.attr(SampleLayout.RAW, 0),
                List.of(id));
    }

    private KernelStory add(RecordBytes record) {
        ByteBuffer bytes = ByteBuffer.wrap(record.build()).order(ByteOrder.LITTLE_ENDIAN);
        batches.add(new Batch.Records(CHANGES, 0, nowNs, nowNs, 1, checkpoint, bytes));
        return this;
    }
}
