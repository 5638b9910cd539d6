package dev.ktrail.symbols;

import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What a kernel has to hook, by name: its functions and its tracepoints.
 *
 * @param tables none if its symbols are unknown
 */
public record FunctionNames(List<Kallsyms> tables) {
    private static final List<String> TRACEPOINT_PREFIXES = List.of("__tracepoint_", "__traceiter_", "__SCT__tp_func_");
    private static final String SYSCALL_PREFIX = "__x64_sys_";

    /** A sentence, not escaped, if the kernel has nothing that matches the pattern. */
    public Optional<String> complaint(String pattern) {
        Glob glob = Glob.of(pattern);
        // A BPF program can be hooked too, and comes and goes under names of its own.
        if (tables.isEmpty()
                || pattern.startsWith("bpf_prog_")
                || hasSymbol(pattern)
                || names().anyMatch(glob::matches)) {
            return Optional.empty();
        }
        NearestNames nearest = new NearestNames(pattern.replace("*", ""));
        names().filter(name -> !name.startsWith("__pfx_")).forEach(nearest::offer);
        return Optional.of("unknown function '" + pattern
                + "': the kernel and its loaded modules have no such function or tracepoint." + nearest.question());
    }

    /** The quick answer, since a rule may list thousands. */
    private boolean hasSymbol(String name) {
        return tables.stream().flatMap(table -> table.named(name).stream()).anyMatch(Kallsyms.Entry::isText);
    }

    private Stream<String> names() {
        return tables.stream()
                .flatMap(table -> IntStream.range(0, table.size()).mapToObj(table::entry))
                .mapMulti(FunctionNames::namesOf);
    }

    private static void namesOf(Kallsyms.Entry symbol, Consumer<String> names) {
        String name = symbol.name();
        for (String prefix : TRACEPOINT_PREFIXES) {
            if (name.startsWith(prefix)) {
                names.accept(name.substring(prefix.length()));
            }
        }
        if (name.startsWith(SYSCALL_PREFIX)) {
            names.accept("sys_enter_" + name.substring(SYSCALL_PREFIX.length()));
            names.accept("sys_exit_" + name.substring(SYSCALL_PREFIX.length()));
        }
        if (symbol.isText()) {
            names.accept(name);
        }
    }
}
