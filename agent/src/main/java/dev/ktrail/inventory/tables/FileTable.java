package dev.ktrail.inventory.tables;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What open and pinned files refer to. Unlike bpf(2), looking here takes no reference and needs no write access. */
public final class FileTable {
    private static final long BPF_FS_MAGIC = 0xcafe4a11L;
    private static final int MINOR_BITS = 20;

    /** A file as stat(2) knows it. The device of a bpffs is a minor number alone. */
    public record Inode(long minor, long number) {}

    /**
     * An open perf event.
     *
     * @param call its {@code trace_event_call}, or 0
     * @param program the id of its BPF program
     */
    public record OpenEvent(
            long address, long call, long id, @Nullable Long program) {}

    private final KernelMemory memory;
    private final Map<Long, Long> tasks = new HashMap<>();

    FileTable(KernelMemory memory) {
        this.memory = memory;
    }

    /** The link that each pinned file holds. */
    public Map<Inode, Long> pinnedLinks() {
        Map<Long, Long> ids = new BpfLinkTable(memory).idsByAddress();
        Map<Inode, Long> pinned = new HashMap<>();
        for (long superblock : memory.list(memory.symbol("super_blocks"), "super_block.s_list")) {
            if (memory.word(superblock, "super_block.s_magic") == BPF_FS_MAGIC) {
                long minor = memory.u32(superblock, "super_block.s_dev") & ((1 << MINOR_BITS) - 1);
                for (long inode : memory.list(memory.member(superblock, "super_block.s_inodes"), "inode.i_sb_list")) {
                    Long id = ids.get(memory.word(inode, "inode.i_private"));
                    if (id != null) {
                        pinned.put(new Inode(minor, memory.word(inode, "inode.i_ino")), id);
                    }
                }
            }
        }
        return pinned;
    }

    /** Empty if the process or its descriptor has gone. The pid is one of the initial namespace. */
    public Optional<OpenEvent> perfEvent(int pid, int descriptor) {
        if (tasks.isEmpty()) {
            long head = memory.member(memory.symbol("init_task"), "task_struct.tasks");
            memory.list(head, "task_struct.tasks")
                    .forEach(task -> tasks.put(memory.u32(task, "task_struct.tgid"), task));
        }
        Long task = tasks.get((long) pid);
        long files = task == null ? 0 : memory.word(task, "task_struct.files");
        long table = files == 0 ? 0 : memory.word(files, "files_struct.fdt");
        long file = table == 0 || descriptor >= memory.u32(table, "fdtable.max_fds")
                ? 0
                : memory.word(memory.word(table, "fdtable.fd") + (long) descriptor * Long.BYTES);
        if (file == 0 || !memory.is(memory.word(file, "file.f_op"), "perf_fops")) {
            return Optional.empty();
        }
        long event = memory.word(file, "file.private_data");
        long prog = memory.word(event, "perf_event.prog");
        return Optional.of(new OpenEvent(
                event,
                memory.word(event, "perf_event.tp_event"),
                memory.word(event, "perf_event.id"),
                prog == 0 ? null : memory.u32(memory.word(prog, "bpf_prog.aux"), "bpf_prog_aux.id")));
    }
}
