package dev.ktrail.decode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.fact.UserSymbolTable;
import dev.ktrail.format.perf.RecordBytes;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

class UserSymbolsTest {
    private static final long BASE = 0x7f00_0000_0000L;

    private final Context context = new Context();
    private final Decoder decoder = new Decoder(context, new Listener() {});
    private long time;

    UserSymbolsTest() {
        decoder.accept(Runs.start());
        table(1, "1000 20 __libc_write\n1000 20 write\nrubbish\n1100 10 cut\0\0off\n1200 10 with space\n");
        table(2, "1000 20 other\n");
    }

    private void table(long inode, String lines) {
        Blob blob = Blob.of(lines.getBytes(StandardCharsets.UTF_8));
        decoder.accept(Runs.note(RecordStream.TASKS, ++time, new UserSymbolTable(null, "/lib", inode, blob)));
    }

    private void play(RecordBytes record) {
        decoder.accept(RecordBytes.batch(
                RecordStream.TASKS, 0, record.trailer(1, 1, ++time).build()));
    }

    private void map(int pid, long address, long inode) {
        play(new RecordBytes(10, 2)
                .u32(pid)
                .u32(pid)
                .u64(address, 0x1000, 0x1000, 0, inode, 0, 0)
                .text("/lib"));
    }

    private String name(int pid, long address) {
        decoder.accept(new Batch.Mark(++time));
        Location location = context.resolve(pid, address);
        return location == null ? "unknown" : location.describe();
    }

    @Test
    void namesOnlyWhatAFunctionCovers() {
        map(10, BASE, 1);
        assertThat(name(10, BASE + 0x1f)).isEqualTo("write+0x1f [/lib]");
        assertThat(name(10, BASE + 0x20)).isEqualTo("[/lib]+0x1020");
        assertThat(name(10, BASE + 0x100)).isEqualTo("[/lib]+0x1100");
        assertThat(name(10, BASE + 0x200)).isEqualTo("with space [/lib]");
        assertThat(name(10, BASE + 0x1000)).isEqualTo("unknown");
        assertThat(name(11, BASE)).isEqualTo("unknown");
    }

    @Test
    void aForkCopiesAnExecClearsAndAReusedPidStartsAfresh() {
        map(10, BASE, 1);
        play(RecordBytes.fork(11, 10, 11, 10));
        map(10, BASE, 2);
        assertThat(name(10, BASE)).startsWith("other");
        assertThat(name(11, BASE)).startsWith("write");
        play(RecordBytes.comm(11, 11, "new"));
        assertThat(name(11, BASE)).isEqualTo("unknown");
        play(new RecordBytes(4, 0).u32(10).u32(1).u32(10).u32(1).u64(0));
        assertThat(name(10, BASE)).as("threads may outlive the first").startsWith("other");
        play(RecordBytes.fork(10, 99, 10, 99));
        assertThat(name(10, BASE)).isEqualTo("unknown");
    }

    @Test
    void anOlderProcessFindsItsTableByBuildIdWhateverThePath() {
        decoder.accept(Runs.note(
                RecordStream.TASKS,
                ++time,
                new UserSymbolTable("abcd", "/a", 0, Blob.of("0 8 main\n".getBytes(StandardCharsets.UTF_8)))));
        decoder.accept(Runs.note(
                RecordStream.TASKS,
                ++time,
                new ExistingProcess(
                        7, List.of(), List.of(new ExistingProcess.Mapping(BASE, 0x1000, 0, "/b", "abcd")))));
        assertThat(name(7, BASE + 4)).isEqualTo("main+0x4 [/b]");
    }

    @Test
    void endlessMappingsDoNotPushOutTheProgram() {
        map(10, BASE, 1);
        for (int page = 1; page <= 10_000; page++) {
            map(10, BASE + 0x1000L * page, 2);
        }
        assertThat(name(10, BASE)).startsWith("write");
        assertThat(name(10, BASE + 0x1000L * 10_000)).startsWith("other");
        assertThat(name(10, BASE + 0x1000L * 3000))
                .as("forgotten, to bound memory")
                .isEqualTo("unknown");
    }
}
