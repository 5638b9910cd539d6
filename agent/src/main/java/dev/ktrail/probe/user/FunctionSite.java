package dev.ktrail.probe.user;

import dev.ktrail.probe.site.ProbeAttr;
import dev.ktrail.probe.site.RecordedValues;
import dev.ktrail.probe.site.Register;
import dev.ktrail.probe.site.ResolvedSite;
import dev.ktrail.probe.spec.ProbeSpec;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The instruction that a uprobe or uretprobe goes on, which decides where the function's arguments are to be found.
 *
 * @param function the symbol as the file spells it; null if none covers the place
 * @param offset from the function's start
 * @param atEntry whether the argument registers and the stack pointer are still as the call left them
 */
record FunctionSite(UserBinary binary, @Nullable String function, long offset, long fileOffset, boolean atEntry) {

    ResolvedSite resolve(ProbeSpec spec, int pmu, List<String> warnings) throws IOException {
        // C functions that cgo links in, and Go's assembly wrappers, do not follow Go's convention.
        boolean goFunction =
                binary.elf().isGo() && (function == null || (function.contains(".") && !function.endsWith(".abi0")));
        RecordedValues values = RecordedValues.of(spec, goFunction ? Register.GO : Register.SYSTEM_V, null);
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
}
