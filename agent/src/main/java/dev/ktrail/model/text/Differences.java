package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Location;
import dev.ktrail.format.fact.CodeCheck.Reference;
import dev.ktrail.format.fact.CodeCheck.Region;
import dev.ktrail.format.perf.Ksymbol;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** Gathers differing bytes, in address order, into mismatches. */
final class Differences {
    /** Two forms of one instruction may agree in a few of their middle bytes. */
    private static final int MAX_EQUAL_BETWEEN = 3;

    private static final int MAX_BYTES = 4096;

    private final Context context;
    private final TextRegion region;
    private final List<TextMismatch> mismatches = new ArrayList<>();
    private final ByteArrayOutputStream oldBytes = new ByteArrayOutputStream();
    private final ByteArrayOutputStream newBytes = new ByteArrayOutputStream();
    private long start;
    private TextMismatch.Cause cause = TextMismatch.Cause.UNEXPLAINED;

    /** @param region gives the equal bytes that lie between differing ones */
    Differences(Context context, TextRegion region) {
        this.context = context;
        this.region = region;
    }

    void add(long address, int oldValue, int newValue, TextMismatch.Cause why) {
        if (oldValue == newValue || oldValue == SparseBytes.UNKNOWN || newValue == SparseBytes.UNKNOWN) {
            return;
        }
        if (oldBytes.size() == 0 || why != cause || !extendTo(address)) {
            end();
            start = address;
            cause = why;
        }
        oldBytes.write(oldValue);
        newBytes.write(newValue);
    }

    List<TextMismatch> mismatches() {
        end();
        return mismatches;
    }

    private boolean extendTo(long address) {
        long end = start + oldBytes.size();
        if (address - end > MAX_EQUAL_BETWEEN || oldBytes.size() >= MAX_BYTES) {
            return false;
        }
        for (long between = end; between != address; between++) {
            if (region.get(between) == SparseBytes.UNKNOWN) {
                return false;
            }
        }
        for (long between = end; between != address; between++) {
            oldBytes.write(region.get(between));
            newBytes.write(region.get(between));
        }
        return true;
    }

    private void end() {
        if (oldBytes.size() == 0) {
            return;
        }
        byte[] before = oldBytes.toByteArray();
        byte[] after = newBytes.toByteArray();
        oldBytes.reset();
        newBytes.reset();
        KernelSymbols symbols = context.kernelSymbols();
        Location next = symbols.resolve(start + after.length);
        boolean silent = SilentPatches.explain(before, after, next != null && next.offset() == 0);
        mismatches.add(new TextMismatch(
                context.now(),
                start,
                symbols.resolve(start),
                before,
                after,
                silent ? TextMismatch.Cause.KNOWN_SILENT : cause,
                regionOf(symbols, start),
                Reference.RECORDING,
                List.of()));
    }

    private static Region regionOf(KernelSymbols symbols, long address) {
        KernelSymbols.Dynamic dynamic = symbols.dynamicAt(address);
        if (dynamic != null) {
            return dynamic.kind() == Ksymbol.KIND_BPF ? Region.BPF : Region.TRAMPOLINE;
        }
        return symbols.moduleAt(address) == null ? Region.TEXT : Region.MODULE;
    }
}
