package dev.ktrail.probe.user;

import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.EntryDoubt;
import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.value.Convention;
import dev.ktrail.probe.value.RecordedValues;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The instruction that a uprobe or uretprobe goes on, which decides where the function's arguments are to be found.
 *
 * @param function the symbol as the file spells it; null if none covers the place
 * @param offset from the function's start
 * @param atEntry whether the argument registers and the stack pointer are still as the call left them
 */
record FunctionSite(UserBinary binary, @Nullable String function, long offset, long fileOffset, boolean atEntry) {
    /** The v0 mangling, or the legacy one, which ends in a hash. */
    private static final Pattern RUST_SYMBOL = Pattern.compile("_R[A-Z].*|_ZN.*17h\\p{XDigit}{16}E(?:\\..*)?");

    ResolvedSite resolve(ProbeSpec spec, int pmu, List<String> warnings) throws IOException {
        RecordedValues values = RecordedValues.ofFunction(spec, convention(), null, doubt(spec));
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

    private Convention convention() throws IOException {
        if (function != null && RUST_SYMBOL.matcher(function).matches()) {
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
