package dev.ktrail.probe.user;

import dev.ktrail.symbols.elf.ElfSymbol;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * A return probe swaps the return address on the stack for one of the kernel's. These are the programs that mind.
 * longjmp is not among them: the kernel drops the calls that it abandons.
 */
final class ReturnHazards {
    private static final Set<String> RETURN_TWICE =
            Set.of("setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "swapcontext");
    private static final Set<String> UNWINDING =
            Set.of("__cxa_throw", "__cxa_rethrow", "__gxx_personality_v0", "rust_eh_personality");
    private static final Set<String> SWITCHING = Set.of("swapcontext", "jump_fcontext");
    /** The C library has exception tables for thread cancellation alone. */
    private static final String C_LIBRARY = "__libc_start_main";

    private ReturnHazards() {}

    static boolean returnsTwice(UserFunction function) {
        return RETURN_TWICE.contains(function.raw());
    }

    static List<String> of(UserBinary binary) throws IOException {
        Set<String> signs = new HashSet<>();
        binary.forEachSymbol(symbol -> {
            String name = symbol.name();
            boolean imported = symbol.kind() == ElfSymbol.Kind.IMPORT;
            if (UNWINDING.contains(name)
                    || (SWITCHING.contains(name) && imported)
                    || (name.equals(C_LIBRARY) && !imported)) {
                signs.add(name);
            }
        });
        boolean canThrow = signs.stream().anyMatch(UNWINDING::contains)
                || (binary.elf().hasSection(".gcc_except_table") && !signs.contains(C_LIBRARY))
                || binary.elf().needed().stream().anyMatch(library -> library.matches("lib(?:std)?c\\+\\+\\.so.*"));
        List<String> warnings = new ArrayList<>();
        if (canThrow) {
            warnings.add(binary.name() + " can throw C++ exceptions or Rust panics. One that passes through a function"
                    + " with a return probe cannot be caught, and aborts the program; an entry probe is safe");
        }
        if (signs.stream().anyMatch(SWITCHING::contains)) {
            warnings.add(binary.name() + " switches between stacks. A switch inside a function with a return probe can"
                    + " lose returns or crash the program; an entry probe is safe");
        }
        return warnings;
    }
}
