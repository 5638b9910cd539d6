package dev.ktrail.capture.process;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.Batch;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.ProcessIdentity;
import dev.ktrail.format.perf.RecordBytes;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Pids above the kernel's maximum stand for processes that have gone from /proc. */
class IdentitiesTest {
    private static final int SHELL = 5_000_001;
    private static final int CHILD = 5_000_002;

    private final TaskHistory history =
            new TaskHistory(ByteBuffer.allocate(1 << 17).order(ByteOrder.LITTLE_ENDIAN));
    private final List<ProcessIdentity> identities = new ArrayList<>();
    private final Identities sink = new Identities(
            batch -> {
                if (batch instanceof Batch.Note note) {
                    identities.add((ProcessIdentity) note.fact());
                }
            },
            history,
            () -> {});

    @Test
    void aForkIsItsParentUntilItExecs() {
        exec(SHELL, "sh", "/usr/bin/dash", 10);
        add(CHILD, RecordBytes.fork(CHILD, SHELL, CHILD, SHELL), 20);
        exec(SHELL, "sleep", "/usr/bin/sleep", 25);
        exec(CHILD, "sysctl", "/usr/sbin/sysctl", 40);
        poke(CHILD, CHILD, 30, 31, 50);

        assertThat(identities)
                .containsExactly(gone(CHILD, "sh", "/usr/bin/dash"), gone(CHILD, "sysctl", "/usr/sbin/sysctl"));
    }

    @Test
    void aLivingProcessIsReadFromProc() throws IOException {
        int pid = (int) ProcessHandle.current().pid();
        poke(pid, pid, 10);

        ProcessIdentity identity = identities.getFirst();
        assertThat(identity.exe())
                .isEqualTo(ProcessHandle.current().info().command().orElseThrow());
        assertThat(identity.uid())
                .isEqualTo(((Integer) Files.getAttribute(Path.of("/proc/self"), "unix:uid")).longValue());
        assertThat(Files.readString(Path.of("/proc/self/cgroup"))).contains(":" + identity.cgroup() + "\n");
        assertThat(identity.own()).isTrue();
    }

    @Test
    void theNextHolderOfAPidIsNotBlamed() {
        int pid = (int) ProcessHandle.current().parent().orElseThrow().pid();
        exec(pid, "modprobe", "/usr/bin/kmod", 10);
        add(pid, RecordBytes.fork(pid, SHELL, pid, SHELL), 30);
        poke(pid, pid, 20);

        assertThat(identities).containsExactly(gone(pid, "modprobe", "/usr/bin/kmod"));
    }

    @Test
    void whatTheHistoryHasForgottenIsUnknown() {
        exec(SHELL, "sh", "/usr/bin/dash", 10);
        for (int pid = CHILD; pid < CHILD + 10_000; pid++) {
            exec(pid, "p" + pid, "/bin/p" + pid, 20);
        }
        int last = CHILD + 9_999;
        poke(SHELL, SHELL, 30);
        poke(last, last, 30);

        assertThat(identities).containsExactly(gone(SHELL, null, null), gone(last, "p" + last, "/bin/p" + last));
    }

    private static ProcessIdentity gone(int pid, @Nullable String comm, @Nullable String exe) {
        return new ProcessIdentity(pid, pid, comm, exe, null, null, false, false);
    }

    private void exec(int pid, String comm, String exe, long timeNs) {
        add(pid, RecordBytes.comm(pid, pid, comm), timeNs);
        for (String path : List.of(exe, "/lib64/ld-linux-x86-64.so.2")) {
            add(pid, new RecordBytes(10, 2).u32(pid).u32(pid).u64(new long[7]).text(path), timeNs + 1);
        }
    }

    private void add(int pid, RecordBytes record, long timeNs) {
        byte[] bytes = record.trailer(pid, pid, timeNs).build();
        history.add(pid, ByteBuffer.wrap(bytes), 0, bytes.length);
    }

    private void poke(int pid, int tid, long... timesNs) {
        byte[][] pokes = LongStream.of(timesNs)
                .mapToObj(timeNs -> RecordBytes.poke(1, new byte[5], new byte[5])
                        .trailer(pid, tid, timeNs)
                        .build())
                .toArray(byte[][]::new);
        sink.accept(RecordBytes.batch(RecordStream.CHANGES, 0, pokes));
    }
}
