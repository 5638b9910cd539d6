package dev.ktrail.model.text;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.KernelSymbols.Dynamic;
import dev.ktrail.decode.LoadedModule;
import dev.ktrail.format.Blob;
import dev.ktrail.format.ByteRuns;
import dev.ktrail.format.DamagedException;
import dev.ktrail.format.fact.DynamicCode;
import dev.ktrail.format.fact.TextScan;
import dev.ktrail.format.perf.Ksymbol;
import dev.ktrail.format.perf.TextPoke;
import dev.ktrail.model.text.TextMismatch.Cause;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;

/** The code that no baseline covers: dynamic symbols, modules and, without /proc/kcore, the kernel image. */
final class OtherText {
    /** Without symbols nothing says when a module's code is gone, so what is known of such code is capped. */
    private static final int MAX_NAMELESS_BYTES = 1 << 20;

    private final Context context;
    private final KernelSymbols symbols;
    private final Map<Long, Named> dynamic = new HashMap<>();
    private final Map<LoadedModule, TextRegion> modules = new HashMap<>();
    private final TextRegion image = new TextRegion();
    private TextRegion nameless = new TextRegion();
    /** Bytes from kcore may already hold the pokes that raced with their read. */
    private long racingUntilNs = Long.MIN_VALUE;

    private record Named(Dynamic symbol, TextRegion region) {}

    OtherText(Context context) {
        this.context = context;
        this.symbols = context.kernelSymbols();
    }

    TextRegion regionAt(long address) {
        Dynamic symbol = symbols.dynamicAt(address);
        if (symbol != null) {
            return dynamic.computeIfAbsent(symbol.address(), _ -> new Named(symbol, new TextRegion()))
                    .region();
        }
        if (symbols.inImage(address)) {
            return image;
        }
        LoadedModule module = symbols.moduleAt(address);
        return module == null ? nameless : modules.computeIfAbsent(module, OtherText::regionOf);
    }

    /** Applies a poke, and returns where its old bytes were not the model's. */
    List<TextMismatch> poke(TextPoke poke, boolean inGap) {
        TextRegion region = regionAt(poke.address());
        Dynamic symbol = symbols.dynamicAt(poke.address());
        // BPF code is rewritten without a record. A module's is freed without one, so only fresh bytes count there.
        boolean judged = !context.replaying()
                && (symbol == null || (symbol.kind() == Ksymbol.KIND_OOL && context.nowNs() > racingUntilNs));
        boolean lasting = symbol != null || region == image;
        Differences differences = new Differences(context, region);
        SparseBytes written = region.written();
        for (int i = 0; judged && i < poke.oldBytes().length; i++) {
            long address = poke.address() + i;
            boolean fresh = written.fresh(address);
            if (fresh || lasting) {
                Cause cause = fresh && !inGap ? Cause.UNEXPLAINED : Cause.DURING_GAP;
                differences.add(address, written.get(address), poke.oldBytes()[i] & 0xff, cause);
            }
        }
        region.apply(poke);
        if (nameless.written().count() > MAX_NAMELESS_BYTES) {
            nameless = new TextRegion();
        }
        return differences.mismatches();
    }

    /** Whether it comes or goes, nothing is known of what is there now. */
    void ksymbol(Ksymbol symbol) {
        dynamic.remove(symbol.address());
    }

    void listed() {
        dynamic.values()
                .removeIf(named ->
                        !named.symbol().equals(symbols.dynamicAt(named.symbol().address())));
    }

    void read(DynamicCode code) {
        if (code.scope() == DynamicCode.Scope.LISTED) {
            racingUntilNs = code.read().toNs() + TextScan.SETTLE_NS;
        }
        boolean whole = ByteRuns.forEach(code.runs(), (address, bytes) -> {
            Dynamic symbol = symbols.dynamicAt(address);
            if (symbol != null && symbol.address() == address) {
                regionAt(address).written().put(address, bytes);
            }
        });
        if (!whole) {
            throw new DamagedException("the code of trampolines is unreadable");
        }
    }

    void modulesChanged() {
        modules.keySet().retainAll(new HashSet<>(symbols.modules()));
        modules.values().forEach(region -> region.written().age());
        nameless.written().age();
    }

    void gap() {
        modulesChanged();
        image.written().age();
        dynamic.values().forEach(named -> named.region().written().age());
    }

    private static TextRegion regionOf(LoadedModule module) {
        Blob text = module.text();
        return new TextRegion(text == null ? null : new StoredText(module.address(), text), false);
    }
}
