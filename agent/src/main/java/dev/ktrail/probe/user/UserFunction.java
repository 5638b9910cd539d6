package dev.ktrail.probe.user;

import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A symbol of a program, with the names that people know it by.
 *
 * @param go whether Go's compiler named it, in which case a dot starts no suffix of gcc's
 */
public record UserFunction(ElfSymbol symbol, @Nullable String demangled, boolean go) {
    private static final String GO_ABI0 = ".abi0";

    public String raw() {
        return symbol.name();
    }

    public String name() {
        return demangled != null ? demangled : raw();
    }

    long address() {
        return symbol.address();
    }

    CompilerSuffix suffix() {
        return go ? CompilerSuffix.SAME : CompilerSuffix.of(raw());
    }

    /** The symbol less what the compiler added to it. */
    String stem() {
        if (go) {
            return raw().endsWith(GO_ABI0) ? raw().substring(0, raw().length() - GO_ABI0.length()) : raw();
        }
        return CompilerSuffix.sourceName(raw());
    }

    /** As Go source has it: with no type arguments, and with dots in the last part of its package's path. */
    String goName() {
        int open = stem().indexOf('[');
        int close = stem().lastIndexOf(']');
        String plain = open < 0 || close < open ? stem() : stem().substring(0, open) + stem().substring(close + 1);
        return plain.replace("%2e", ".");
    }

    /**
     * How to name it and no other of {@code namesakes}, which hold it too: by name if that will do, else with its
     * version or source file, else by address.
     */
    public String spelling(Function<UserFunction, String> name, List<UserFunction> namesakes) {
        List<UserFunction> rivals = namesakes.stream()
                .filter(other ->
                        other.address() != address() && name.apply(other).equals(name.apply(this)))
                .toList();
        if (rivals.stream().allMatch(other -> other.symbol.oldVersion() && !symbol.oldVersion())) {
            return name.apply(this);
        }
        boolean told = !symbol.qualifier().isEmpty()
                && rivals.stream().noneMatch(other -> other.symbol.qualifier().equals(symbol.qualifier()));
        return told ? name.apply(this) + symbol.qualifiedName().substring(raw().length()) : hexAddress();
    }

    String hexAddress() {
        return "0x" + Long.toHexString(address());
    }
}
