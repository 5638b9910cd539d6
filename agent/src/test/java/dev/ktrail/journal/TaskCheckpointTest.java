package dev.ktrail.journal;

import static dev.ktrail.format.RecordStream.TASKS;
import static dev.ktrail.journal.Feed.MS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.Runs;
import dev.ktrail.format.Batch;
import dev.ktrail.format.fact.ExistingProcess;
import dev.ktrail.format.perf.Mmap;
import dev.ktrail.format.perf.PerfRecord;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.format.perf.RecordType;
import dev.ktrail.journal.checkpoint.Checkpoint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class TaskCheckpointTest {
    private final Checkpoint checkpoint = new Checkpoint(TASKS);
    private final Feed feed = new Feed(checkpoint);
    private final Context context = new Context();
    private final List<String> mapped = new ArrayList<>();
    private int records;

    @Test
    void aHundredThousandProcessesLeaveNothingBehind() {
        existing(1, "init");
        for (int pid = 2; pid <= 100_000; pid++) {
            fork(pid, 1);
            exec(pid, "true");
            map(pid, 0x1000, "/bin/true");
            exit(pid);
            feed.pass(MS);
        }

        replay();

        assertThat(records).isZero();
        assertThat(context.processes().comm(1)).isEqualTo("init");
    }

    @Test
    void aDaemonKeepsTheNameAndMappingsOfItsDeadAncestors() {
        existing(1, "init");
        fork(2, 1);
        map(2, 0x1000, "/before/exec");
        exec(2, "server");
        map(2, 0x2000, "/bin/server");
        fork(3, 2);
        map(2, 0x3000, "/after/fork");
        exit(2);
        feed.record(TASKS, 0, 3, RecordBytes.fork(3, 3, 4, 3));
        exit(3);

        replay();

        assertThat(context.processes().comm(4)).isEqualTo("server");
        assertThat(mapped).containsExactly("/bin/server");
    }

    @Test
    void namesEveryLiveThreadAfterAnyForksRenamesAndExits() {
        Random random = new Random(5);
        Map<Integer, String> live = new TreeMap<>(Map.of(1, "init"));
        existing(1, "init");
        for (int step = 0; step < 20_000; step++) {
            int pid = random.nextInt(2, 60);
            if (!live.containsKey(pid)) {
                int parent = List.copyOf(live.keySet()).get(random.nextInt(live.size()));
                fork(pid, parent);
                live.put(pid, live.get(parent));
            } else if (random.nextInt(3) == 0) {
                exec(pid, "p" + step);
                live.put(pid, "p" + step);
            } else {
                exit(pid);
                live.remove(pid);
            }
            if (step % 500 == 0) {
                replay();
                live.forEach(
                        (tid, name) -> assertThat(context.processes().comm(tid)).isEqualTo(name));
                assertThat(records).isLessThan(400);
            }
        }
    }

    private void existing(int pid, String name) {
        feed.note(TASKS, new ExistingProcess(pid, List.of(new ExistingProcess.Task(pid, name)), List.of()));
    }

    private void fork(int pid, int parent) {
        feed.record(TASKS, pid % 2, parent, RecordBytes.fork(pid, parent, pid, parent));
    }

    private void exec(int pid, String name) {
        feed.record(TASKS, 0, pid, RecordBytes.comm(pid, pid, name));
    }

    private void map(int pid, long address, String path) {
        feed.record(
                TASKS,
                0,
                pid,
                new RecordBytes(RecordType.MMAP, 0)
                        .u32(pid)
                        .u32(pid)
                        .u64(address, 4096, 0)
                        .text(path));
    }

    private void exit(int pid) {
        feed.record(
                TASKS,
                1,
                pid,
                new RecordBytes(RecordType.EXIT, 0)
                        .u32(pid)
                        .u32(1)
                        .u32(pid)
                        .u32(1)
                        .u64(0));
    }

    private void replay() {
        feed.pass(MS);
        List<Batch> batches = new ArrayList<>(List.of(Runs.start()));
        checkpoint.replay(batches::add);
        records = 0;
        Runs.decode(
                context,
                new Listener() {
                    @Override
                    public void record(PerfRecord record) {
                        records++;
                        if (record.type() == RecordType.MMAP) {
                            mapped.add(Mmap.of(record).path());
                        }
                    }
                },
                batches);
    }
}
