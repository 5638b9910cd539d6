package dev.ktrail.probe.user;

import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.EntryDoubt;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.Convention;
import dev.ktrail.probe.value.RecordedValues;
import dev.ktrail.probe.value.Register;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The instruction that a uprobe or uretprobe goes on, which decides where the function's arguments are to be found.
 *
 * @param function the symbol as the file spells it; null if none covers the place
 * @param local whether that symbol is visible only within its file
 * @param offset from the function's start
 * @param atEntry whether the argument registers and the stack pointer are still as the call left them
 */
record FunctionSite(
        UserBinary binary, @Nullable String function, boolean local, long offset, long fileOffset, boolean atEntry) {
    /** The v0 mangling, or the legacy one, which ends in a hash. */
    private static final Pattern RUST_SYMBOL = Pattern.compile("_R[A-Z].*|_ZN.*17h\\p{XDigit}{16}E(?:\\..*)?");

    private static final String ARGUMENT_DROPPED = "the function never reads a register that the list needs, so LLVM"
            + " has dropped an argument and moved those after it; list only those that it uses, or name registers, as"
            + " in n=%di:s32";
    private static final String ARGUMENTS_UNCERTAIN = "the function is not exported, so LLVM may have dropped an"
            + " unused or constant argument, or put a pointer's target in its place; check the values of a known call";
    private static final String RESULT_UNCERTAIN = "the function is not exported, so LLVM may have dropped a result"
            + " that is unused or constant; check the value of a known call";

    ResolvedSite resolve(ProbeSpec spec, int pmu, List<String> shared) throws IOException {
        String doubt = doubt(spec);
        RecordedValues values = RecordedValues.ofFunction(spec, convention(), null, doubt);
        List<String> warnings = new ArrayList<>(shared);
        if (doubt == null && spec.parameters() != null && mayBeRewritten()) {
            RecordedValues doubted = RecordedValues.ofFunction(spec, convention(), null, ARGUMENT_DROPPED);
            Set<Register> byPosition = values.registers();
            byPosition.removeAll(doubted.registers());
            if (!spec.kind().isReturn() && ignoresAny(byPosition)) {
                values = doubted;
            } else if (!byPosition.isEmpty()) {
                warnings.add(spec.kind().isReturn() ? RESULT_UNCERTAIN : ARGUMENTS_UNCERTAIN);
            }
        }
        return new ResolvedSite(
                binary.siteKey(fileOffset),
                function,
                offset,
                binary.name(),
                ProbeAttr.pmu(pmu, spec.kind(), binary.file().toString(), fileOffset, 0, values),
                values,
                null,
                binary.origin(),
                List.copyOf(warnings));
    }

    private @Nullable String doubt(ProbeSpec spec) {
        boolean generic = function != null && (function.contains("[go.shape.") || function.contains("[...]"));
        return generic && !spec.kind().isReturn()
                ? "generic Go code may take a hidden dictionary among its arguments; name a register, as in n=%bx:s64"
                : EntryDoubt.of(spec, function, atEntry);
    }

    /** LLVM changes the signature of a function whose callers it all sees and, unlike gcc, keeps its name. */
    private boolean mayBeRewritten() throws IOException {
        return local
                && (isRust()
                        || (convention() == Convention.SYSTEM_V && binary.elf().hasClangCode()));
    }

    private boolean ignoresAny(Set<Register> registers) throws IOException {
        Liveness liveness = new Liveness(new MachineCode(binary.elf()));
        long entry = binary.elf().codeAddress(fileOffset).orElseThrow();
        for (Register register : registers) {
            if (register != Register.SP && liveness.neverReads(entry, register)) {
                return true;
            }
        }
        return false;
    }

    private boolean isRust() {
        return function != null && RUST_SYMBOL.matcher(function).matches();
    }

    private Convention convention() throws IOException {
        if (isRust()) {
            return Convention.RUST;
        }
        // A C function that cgo links in has no package before its name.
        if (!binary.elf().isGo()
                || (function != null && !CompilerSuffix.sourceName(function).contains("."))) {
            return Convention.SYSTEM_V;
        }
        return (function == null || !function.endsWith(".abi0")) && goPassesRegisters()
                ? Convention.GO
                : Convention.GO_STACK;
    }

    /** The runtime has had this function for as long as arguments have been in registers. */
    private boolean goPassesRegisters() throws IOException {
        boolean[] found = {binary.elf().isGoSince118()};
        if (!found[0]) {
            binary.forEachSymbol(symbol -> found[0] |= symbol.name().startsWith("runtime.spillArgs"));
        }
        return found[0];
    }
}
