package dev.ktrail.inventory.tables;

import dev.ktrail.format.fact.CodeCheck.Span;
import java.util.List;
import java.util.stream.Stream;

/** Where a {@code struct module} says that the module lies. */
final class ModuleMemory {
    private static final int MOD_RODATA = 2;

    private ModuleMemory() {}

    /** Its code, and then its read-only data. Since Linux 6.4 each kind of memory is allocated apart. */
    static List<Span> extents(KernelMemory memory, long module) {
        if (memory.has("module.mem")) {
            long text = memory.member(module, "module.mem");
            return Stream.of(text, memory.element(text, "module_memory", MOD_RODATA))
                    .map(kind -> new Span(
                            memory.word(kind, "module_memory.base"), (int) memory.u32(kind, "module_memory.size")))
                    .toList();
        }
        long core = memory.member(module, "module.core_layout");
        Span text =
                new Span(memory.word(core, "module_layout.base"), (int) memory.u32(core, "module_layout.text_size"));
        return List.of(text, new Span(text.end(), (int) memory.u32(core, "module_layout.ro_size") - text.length()));
    }
}
