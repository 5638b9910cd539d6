package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.perf.RecordBytes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class IdleTaskTest {
    private static final int MISC_USER = 2;

    @TempDir
    Path folder;

    @Test
    void pidZeroIsSwapperWherePerfListedKernelThreadsOrNothing() throws IOException {
        assertThat(names(listed(1, "systemd"), listed(2, "kthreadd"), sample(10)))
                .containsExactly("swapper");
        assertThat(names(sample(10))).containsExactly("swapper");
    }

    @Test
    void inAPidNamespaceItHasNoName() throws IOException {
        assertThat(names(listed(1, "sh"), listed(2, "perf"), sample(10))).containsExactly((Object) null);
        RecordBytes inUserMode =
                new RecordBytes(9, MISC_USER).u64(100, 0x1000).u32(0).u32(0).u64(10, 0);
        assertThat(names(inUserMode)).containsExactly((Object) null);
    }

    @Test
    void oneOutsidersExecDoesNotNameThemAll() throws IOException {
        RecordBytes exec = PerfFile.trailer(RecordBytes.comm(0, 0, "cron"), 0, 20, 0);

        assertThat(names(exec, sample(30))).containsExactly((Object) null);
    }

    private static RecordBytes listed(int pid, String name) {
        return PerfFile.trailer(RecordBytes.comm(pid, pid, name), 0, 0, 0);
    }

    private static RecordBytes sample(long timeNs) {
        return PerfFile.sample(0xffffffff81000000L, 0, timeNs, 0);
    }

    private List<Object> names(RecordBytes... records) throws IOException {
        Path file = Files.write(
                folder.resolve("perf.data"), PerfFile.plain().add(records).asFile());
        return Decoded.of(file).ofType("sample").stream()
                .map(line -> line.get("comm"))
                .toList();
    }
}
