package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.HookTables.Probe;
import dev.ktrail.format.fact.HookTables.Uprobe;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;

/** The BPF programs on user code. */
final class UprobeTable {
    private static final int MAX_DEPTH = 256;

    private final KernelMemory memory;
    private final BpfLinkTable links;
    private final TraceEventTable events;
    private final List<Uprobe> found = new ArrayList<>();

    UprobeTable(KernelMemory memory, BpfLinkTable links, TraceEventTable events) {
        this.memory = memory;
        this.links = links;
        this.events = events;
    }

    List<Uprobe> programs() {
        if (memory.symbol("uprobe_dispatcher") != 0) {
            visit(memory.word(memory.symbol("uprobes_tree")), 0);
        }
        links.ofType(BpfLinkTable.UPROBE_MULTI).forEach(this::addMulti);
        return found;
    }

    private void visit(long node, int depth) {
        if (node == 0) {
            return;
        }
        checkDepth(depth);
        visit(memory.word(node, "rb_node.rb_left"), depth + 1);
        long consumers = memory.member(memory.container(node, "uprobe.rb_node"), "uprobe.consumers");
        (memory.has("uprobe_consumer.cons_node")
                        ? memory.list(consumers, "uprobe_consumer.cons_node")
                        : memory.linked(memory.word(consumers), 0, "uprobe_consumer.next"))
                .reversed()
                .forEach(this::addConsumer);
        visit(memory.word(node, "rb_node.rb_right"), depth + 1);
    }

    private void addConsumer(long consumer) {
        long handler = memory.word(consumer, "uprobe_consumer.handler");
        if (!memory.is(handler, "uprobe_dispatcher")) {
            return;
        }
        long uprobe = memory.container(consumer, "trace_uprobe.consumer");
        for (Probe user : events.users(memory.member(uprobe, "trace_uprobe.tp"), consumer, handler)) {
            if (user.program() != null) {
                String file = path(memory.member(uprobe, "trace_uprobe.path"));
                found.add(new Uprobe(user, file, memory.word(uprobe, "trace_uprobe.offset")));
            }
        }
    }

    private void addMulti(BpfLinkTable.Link link) {
        long multi = memory.container(link.address(), "bpf_uprobe_multi_link.link");
        String file = path(memory.member(multi, "bpf_uprobe_multi_link.path"));
        long uprobes = memory.word(multi, "bpf_uprobe_multi_link.uprobes");
        for (long uprobe : memory.array(uprobes, "bpf_uprobe", memory.u32(multi, "bpf_uprobe_multi_link.cnt"))) {
            Probe probe = new Probe(uprobe, 0, null, 0, 0, link.program());
            found.add(new Uprobe(probe, file, memory.word(uprobe, "bpf_uprobe.offset")));
        }
    }

    /** From the root of its mount namespace. The name that was given may be relative, or lead through /proc. */
    private String path(long path) {
        Deque<String> names = new ArrayDeque<>();
        long mount = memory.container(memory.word(path, "path.mnt"), "mount.mnt");
        long dentry = memory.word(path, "path.dentry");
        for (int depth = 0; ; depth++) {
            checkDepth(depth);
            long parent = memory.word(dentry, "dentry.d_parent");
            long above = memory.word(mount, "mount.mnt_parent");
            if (dentry != parent && dentry != memory.word(memory.member(mount, "mount.mnt"), "vfsmount.mnt_root")) {
                names.addFirst(memory.string(memory.word(memory.member(dentry, "dentry.d_name"), "qstr.name")));
                dentry = parent;
            } else if (above != mount) {
                dentry = memory.word(mount, "mount.mnt_mountpoint");
                mount = above;
            } else {
                return "/" + String.join("/", names);
            }
        }
    }

    private static void checkDepth(int depth) {
        if (depth > MAX_DEPTH) {
            throw new KernelMemory.TornException("a tree does not end");
        }
    }
}
