package dev.ktrail.model.hooks.evidence;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.KernelSymbols;
import dev.ktrail.decode.Location;
import dev.ktrail.model.hooks.state.Program;
import dev.ktrail.model.hooks.state.Site;
import dev.ktrail.model.text.KernelText;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The kernel's symbols and code at the decoder's present time, as far as hooks need them. */
public final class KernelNames {
    private final KernelSymbols symbols;
    private final KernelText text;
    private @Nullable Instructions instructions;

    public KernelNames(Context context, KernelText text) {
        this.symbols = context.kernelSymbols();
        this.text = text;
    }

    /** Made on first use: the decoder's tables take time and memory. */
    Instructions instructions() {
        if (instructions == null) {
            instructions = new Instructions();
        }
        return instructions;
    }

    public KernelText text() {
        return text;
    }

    public @Nullable Location resolve(long address) {
        return symbols.resolve(address);
    }

    Collection<KernelSymbols.Dynamic> dynamic() {
        return symbols.dynamic();
    }

    /** The symbols of BPF programs, by tag. Programs with the same instructions share one, which then names none. */
    Map<String, String> programsByTag() {
        Map<String, String> found = new HashMap<>();
        for (KernelSymbols.Dynamic region : symbols.dynamic()) {
            if (Program.isSymbol(region.name())) {
                String tag = Program.tagOf(region.name());
                found.merge(tag, region.name(), (one, other) -> one.equals(other) ? one : Program.symbolOf(tag));
            }
        }
        return found;
    }

    public boolean hasAddresses() {
        return !addressesOf(new Location("_stext", 0, null)).isEmpty();
    }

    /** The addresses of all functions of that name and module; none if the kernel hides them. */
    public List<Long> addressesOf(Location function) {
        List<Long> addresses = new ArrayList<>(1);
        String name = function.symbol();
        if (name != null) {
            for (KernelSymbols.Symbol symbol : symbols.named(name)) {
                if (symbol.address() < 0 && Objects.equals(symbol.module(), function.module())) {
                    addresses.add(symbol.address());
                }
            }
        }
        return addresses;
    }

    /** How far into a function its ftrace call lies; negative if the code is unknown. */
    public int siteOffset(long function) {
        byte[] code = text.read(function, Site.ENTRY_BYTES);
        if (code == null) {
            return -1;
        }
        return instructions().isLandingPad(code) ? Site.ENTRY_BYTES : 0;
    }

    /** Whether the function is known to start with a call or jump where ftrace puts its own. */
    public boolean branchesAtEntry(long function) {
        int offset = siteOffset(function);
        byte[] code = offset < 0 ? null : text.read(function + offset, 1);
        return code != null && (code[0] == (byte) 0xe8 || code[0] == (byte) 0xe9);
    }
}
