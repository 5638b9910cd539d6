package dev.ktrail.probe.user;

import dev.ktrail.probe.files.Demangler;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.user.FunctionPattern.Fit;
import dev.ktrail.symbols.elf.ElfSymbol;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BinaryOperator;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Searches the symbols of one binary. Each search is a pass over its tables, and keeps only what it finds. */
public final class UserFunctions {
    private record Key(String name, long address) {}

    /** Holds one more than its limit at most. */
    private static final class Found {
        private final Map<Key, UserFunction> functions = new LinkedHashMap<>();

        void add(UserFunction function, int limit) {
            if (functions.size() <= limit) {
                // One function often has an old version and the default one.
                functions.merge(
                        new Key(function.raw(), function.address()),
                        function,
                        BinaryOperator.maxBy(
                                Comparator.comparing(each -> each.symbol().version())));
            }
        }

        List<UserFunction> all() {
            return List.copyOf(functions.values());
        }
    }

    private final UserBinary binary;
    private final boolean go;

    public UserFunctions(UserBinary binary) throws IOException {
        this.binary = binary;
        this.go = binary.elf().isGo();
    }

    /** What {@code list} shows: the whole functions of that name, or else those that match it as a glob. */
    public List<UserFunction> listed(String text, int limit, Consumer<String> notes) throws IOException {
        FunctionPattern pattern = new FunctionPattern(text);
        List<UserFunction> named = text.equals("*") ? List.of() : named(pattern);
        List<UserFunction> found = named.isEmpty() ? matching(pattern, limit) : named;
        List<String> ifuncs = found.stream()
                .filter(function -> function.symbol().kind() == Kind.IFUNC)
                .map(UserFunction::name)
                .toList();
        if (!ifuncs.isEmpty()) {
            notes.accept("left out, since the symbol of an ifunc sees no calls: " + Matches.some(ifuncs));
        }
        if (found.stream().anyMatch(function -> Demangler.isMangled(function.raw()))) {
            Demangler.shortcoming().ifPresent(notes);
        }
        return found.stream()
                .filter(function -> function.symbol().isFunction() && isWhole(function))
                .toList();
    }

    /** The symbols of any kind that fit best. */
    List<UserFunction> named(FunctionPattern pattern) throws IOException {
        EnumMap<Fit, Found> found = new EnumMap<>(Fit.class);
        forEach(pattern::mayFit, function -> {
            Fit fit = pattern.fit(function);
            if (fit != Fit.NONE) {
                found.computeIfAbsent(fit, _ -> new Found()).add(function, Matches.MAX);
            }
        });
        return found.values().stream()
                .reduce((_, better) -> better)
                .map(Found::all)
                .orElse(List.of());
    }

    /** The whole functions and the ifuncs that match a glob; one more than {@code limit} at most. */
    List<UserFunction> matching(FunctionPattern pattern, int limit) throws IOException {
        return find(
                symbol -> (symbol.isFunction() || symbol.kind() == Kind.IFUNC) && pattern.mayFit(symbol),
                function -> isWhole(function) && pattern.matches(function),
                limit);
    }

    /** The functions that start at these addresses, under all of their names. */
    List<UserFunction> at(Set<Long> addresses) throws IOException {
        return find(symbol -> symbol.isFunction() && addresses.contains(symbol.address()), _ -> true, 8 * Matches.MAX);
    }

    Optional<UserFunction> containing(long address) throws IOException {
        return find(symbol -> symbol.contains(address) && isCode(symbol), _ -> true, Matches.MAX).stream()
                .max(Comparator.comparingLong(UserFunction::address)
                        .thenComparing(function -> function.symbol().kind() != Kind.LABEL)
                        .thenComparing(function -> function.symbol().global()));
    }

    /** Visits the wanted symbols, demangled, and tells whether the file names all of its functions. */
    boolean forEach(Predicate<ElfSymbol> wanted, Consumer<UserFunction> action) throws IOException {
        Demangler demangler = new Demangler((symbol, demangled) -> action.accept(new UserFunction(
                symbol,
                demangled,
                go && demangled == null && !symbol.qualifier().endsWith(".c"))));
        boolean complete = binary.forEachSymbol(symbol -> {
            if (wanted.test(symbol)) {
                demangler.accept(symbol);
            }
        });
        demangler.flush();
        return complete;
    }

    boolean isCode(ElfSymbol symbol) {
        return symbol.kind() != Kind.IMPORT
                && symbol.kind() != Kind.DATA
                && binary.elf().codeOffset(symbol.address()).isPresent();
    }

    private boolean isWhole(UserFunction function) {
        return isCode(function.symbol()) && function.suffix().isWholeFunction();
    }

    private List<UserFunction> find(Predicate<ElfSymbol> candidate, Predicate<UserFunction> wanted, int limit)
            throws IOException {
        Found found = new Found();
        forEach(candidate, function -> {
            if (wanted.test(function)) {
                found.add(function, limit);
            }
        });
        return found.all();
    }
}
