package dev.ktrail.inventory;

import static dev.ktrail.decode.KernelStory.TEXT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.KernelStory;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;

/** The kernel's files in a folder, and a sink that keeps what an inventory makes of them. */
final class FakeKernel implements FactSink {
    static final long AREA = 0xffffffffc0000000L;
    static final String FUNCTIONS = "sys/kernel/tracing/enabled_functions";
    static final String IMAGE_SYMBOLS = "ffffffff81000000 T _stext\nffffffff81028000 T _etext\n";

    private static final int TEXT_OFFSET = 0x1000;
    private static final int AREA_OFFSET = 0x100000;

    final KernelPaths paths;
    final List<Batch.Note> notes = new CopyOnWriteArrayList<>();
    final AtomicLong openHolds = new AtomicLong();

    FakeKernel(Path root) throws IOException {
        paths = new KernelPaths(
                root, () -> Optional.of(root.resolve(FUNCTIONS).getParent()).filter(Files::exists));
        write("proc/kallsyms", IMAGE_SYMBOLS);
        write("proc/modules", "");
        write("proc/sys/kernel/ftrace_enabled", "1\n");
        write("proc/sys/debug/kprobes-optimization", "1\n");
        write("sys/kernel/debug/kprobes/list", "");
        write(FUNCTIONS, "");
        ByteBuffer core = ByteBuffer.allocate(2 * AREA_OFFSET).order(ByteOrder.LITTLE_ENDIAN);
        core.put(KernelStory.hex("7f454c46")).putLong(32, 64).putShort(56, (short) 2);
        core.putInt(64, 1).putLong(64 + 8, TEXT_OFFSET).putLong(64 + 16, TEXT).putLong(64 + 32, KernelStory.TEXT_BYTES);
        core.putInt(120, 1)
                .putLong(120 + 8, AREA_OFFSET)
                .putLong(120 + 16, AREA)
                .putLong(120 + 32, AREA_OFFSET);
        Files.write(
                paths.of("proc/kcore"),
                core.put(TEXT_OFFSET, KernelStory.image()).array());
    }

    void write(String path, String content) throws IOException {
        Files.createDirectories(paths.of(path).getParent());
        Files.writeString(paths.of(path), content);
    }

    void writeMemory(long address, String bytes) throws IOException {
        try (RandomAccessFile core = new RandomAccessFile(paths.of("proc/kcore").toFile(), "rw")) {
            core.seek(address >= AREA ? address - AREA + AREA_OFFSET : address - TEXT + TEXT_OFFSET);
            core.write(KernelStory.hex(bytes));
        }
    }

    <T extends Fact> List<T> facts(Class<T> type) {
        return notes.stream()
                .map(Batch.Note::fact)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    static Map<Long, String> runs(Blob blob) {
        Map<Long, String> runs = new TreeMap<>();
        assertThat(ByteRuns.forEach(
                        blob,
                        (address, bytes) -> runs.put(address, HexFormat.of().formatHex(bytes))))
                .isTrue();
        return runs;
    }

    @Override
    public void publish(RecordStream stream, Fact fact) {
        notes.add(new Batch.Note(stream, System.nanoTime(), false, fact));
    }

    @Override
    public Hold hold() {
        return holdAt(System.nanoTime());
    }

    Hold holdAt(long timeNs) {
        openHolds.incrementAndGet();
        return new Hold() {
            @Override
            public long timeNs() {
                return timeNs;
            }

            @Override
            public void publish(RecordStream stream, Fact fact) {
                notes.add(new Batch.Note(stream, timeNs, false, fact));
            }

            private boolean closed;

            @Override
            public void close() {
                openHolds.addAndGet(closed ? 0 : -1);
                closed = true;
            }
        };
    }
}
