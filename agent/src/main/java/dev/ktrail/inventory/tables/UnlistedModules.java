package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.CodeCheck;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The modules that are in {@code mod_tree} or on {@code module_bug_list}, but not on {@code modules}. */
public final class UnlistedModules {
    /** The kernel puts a module into its tables, and takes it out of them, in this state. */
    private static final long MODULE_STATE_UNFORMED = 3;

    /** A red-black tree of any size that fits in memory is shallower. */
    private static final int MAX_DEPTH = 64;

    /** @param struct the address of its {@code struct module} */
    public record Entry(String name, long struct, long text, long textBytes) {}

    private final KernelMemory memory;
    private final Set<Long> structs = new LinkedHashSet<>();

    private UnlistedModules(KernelMemory memory) {
        this.memory = memory;
    }

    static List<Entry> of(KernelMemory memory) {
        return memory.symbol("modules") == 0 ? List.of() : new UnlistedModules(memory).read();
    }

    private List<Entry> read() {
        long tree = memory.symbol("mod_tree");
        if (tree != 0 && memory.has("mod_tree_node.node")) {
            // A latched tree is kept twice, and either copy will do.
            visit(memory.word(memory.member(tree, "mod_tree_root.root"), "latch_tree_root.tree"), 0);
        }
        if (memory.has("module.bug_list")) {
            structs.addAll(memory.list(memory.symbol("module_bug_list"), "module.bug_list"));
        }
        memory.list(memory.symbol("modules"), "module.list").forEach(structs::remove);
        List<Entry> found = new ArrayList<>();
        for (long module : structs) {
            String name = memory.string(memory.member(module, "module.name"));
            // Freed memory reads as zeros, which would be a live module with no name.
            if (!name.isEmpty() && memory.u32(module, "module.state") < MODULE_STATE_UNFORMED) {
                CodeCheck.Span text = ModuleMemory.extents(memory, module).getFirst();
                found.add(new Entry(name, module, text.address(), text.length()));
            }
        }
        return found;
    }

    private void visit(long node, int depth) {
        if (node == 0) {
            return;
        }
        if (depth == MAX_DEPTH) {
            throw new KernelMemory.TornException("a tree does not end");
        }
        long owner = memory.container(memory.container(node, "latch_tree_node.node"), "mod_tree_node.node");
        structs.add(memory.word(owner, "mod_tree_node.mod"));
        visit(memory.word(node, "rb_node.rb_left"), depth + 1);
        visit(memory.word(node, "rb_node.rb_right"), depth + 1);
    }
}
