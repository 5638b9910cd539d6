package dev.ktrail.probe.user;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.site.CompilerSuffix;
import dev.ktrail.probe.site.FunctionChoice;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.NearestNames;
import dev.ktrail.symbols.elf.ElfSymbol;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BinaryOperator;
import java.util.function.Predicate;

/** Finds functions in one binary, and says why when it cannot. */
public final class UserFunctions {
    private record Key(String name, long address) {}

    private final UserBinary binary;

    public UserFunctions(UserBinary binary) {
        this.binary = binary;
    }

    /** A name wins over a glob, since Go's method names hold a star. */
    FunctionChoice<ElfSymbol> named(ProbeSpec spec) throws IOException {
        List<ElfSymbol> related = find(symbol -> FunctionChoice.related(symbol.name(), spec.name()), Matches.MAX);
        if (related.isEmpty() && ProbeSpec.isGlob(spec.name()) && spec.number() == 0) {
            List<ElfSymbol> matches = matching(spec.name(), Matches.MAX);
            Matches.requireFew(matches.size());
            if (!matches.isEmpty()) {
                return new FunctionChoice<>(matches, List.of());
            }
        }
        List<ElfSymbol> code = related.stream().filter(this::isCode).toList();
        List<ElfSymbol> current =
                code.stream().filter(symbol -> !symbol.oldVersion()).toList();
        FunctionChoice<ElfSymbol> choice = FunctionChoice.of(
                spec, current.isEmpty() ? code : current, ElfSymbol::name, symbol -> spelling(spec, symbol));
        if (choice.chosen().isEmpty()) {
            throw new KtrailException(whyMissing(spec.name(), related));
        }
        if (choice.chosen().stream().anyMatch(symbol -> symbol.kind() == Kind.IFUNC)) {
            throw new KtrailException(whyNotIfunc(spec.name()));
        }
        List<String> warnings = new ArrayList<>(choice.warnings());
        code.stream()
                .filter(symbol -> symbol.oldVersion() && !choice.chosen().contains(symbol))
                .forEach(symbol ->
                        warnings.add("programs linked against an older version of it call " + spelling(spec, symbol)));
        return new FunctionChoice<>(choice.chosen(), warnings);
    }

    /** The functions that a glob may put probes on; one more than {@code limit} at most. */
    public List<ElfSymbol> matching(String pattern, int limit) throws IOException {
        Glob glob = Glob.of(pattern);
        return find(
                symbol -> symbol.isFunction()
                        && glob.matches(symbol.name())
                        && CompilerSuffix.of(symbol.name()).isWholeFunction()
                        && isCode(symbol),
                limit);
    }

    Optional<ElfSymbol> containing(long address) throws IOException {
        return find(symbol -> symbol.contains(address) && isCode(symbol), Matches.MAX).stream()
                .max(Comparator.comparingLong(ElfSymbol::address)
                        .thenComparing(symbol -> symbol.kind() == Kind.FUNCTION)
                        .thenComparing(ElfSymbol::global));
    }

    private List<ElfSymbol> find(Predicate<ElfSymbol> wanted, int limit) throws IOException {
        Map<Key, ElfSymbol> found = new LinkedHashMap<>();
        binary.forEachSymbol(symbol -> {
            if (found.size() <= limit && wanted.test(symbol)) {
                // One function often has an old version and the default one.
                found.merge(
                        new Key(symbol.name(), symbol.address()),
                        symbol,
                        BinaryOperator.maxBy(Comparator.comparing(ElfSymbol::version)));
            }
        });
        return List.copyOf(found.values());
    }

    private boolean isCode(ElfSymbol symbol) {
        return symbol.kind() != Kind.IMPORT
                && symbol.kind() != Kind.DATA
                && binary.elf().codeOffset(symbol.address()).isPresent();
    }

    private static String spelling(ProbeSpec spec, ElfSymbol symbol) {
        return spec.kind().word() + ":" + spec.object() + ":0x" + Long.toHexString(symbol.address());
    }

    private String whyMissing(String name, List<ElfSymbol> related) throws IOException {
        if (related.stream().anyMatch(symbol -> symbol.kind() == Kind.IMPORT)) {
            return binary.name() + " only imports " + name + "; probe the library that defines it. It needs "
                    + Matches.some(binary.elf().needed());
        }
        if (related.stream().anyMatch(symbol -> symbol.name().equals(name))) {
            return name + " in " + binary.name() + " is data, not a function; see `ktrail list 'uprobe:" + binary.name()
                    + ":*'`";
        }
        NearestNames nearest = new NearestNames(mangled(name));
        boolean complete = binary.forEachSymbol(symbol -> {
            if (isCode(symbol) && CompilerSuffix.of(symbol.name()).isWholeFunction()) {
                nearest.offer(symbol.name());
            }
        });
        String reason = complete
                ? "it is misspelt, mangled (C++ and Rust), or was inlined into its callers."
                : "the file is stripped, and no debug file of the same build was found. Install its debug symbols, or give an address, as in uprobe:FILE:0x1130.";
        return binary.name() + " has no function " + name + " (ENOENT): " + reason + nearest.question();
    }

    /** How {@code ns::f} appears within a mangled name: each part after its length. */
    private static String mangled(String name) {
        StringBuilder parts = new StringBuilder();
        for (String part : name.split("::", -1)) {
            parts.append(part.length()).append(part);
        }
        return name.contains("::") ? parts.toString() : name;
    }

    private String whyNotIfunc(String name) throws IOException {
        List<String> implementations = matching("*" + name + "_*", Matches.MAX).stream()
                .map(ElfSymbol::name)
                .filter(candidate -> candidate.replaceFirst("^_+", "").startsWith(name + "_"))
                .toList();
        return name
                + " is an ifunc (indirect function): its symbol is a resolver that runs once, at load time, to pick an"
                + " implementation for the CPU, so a probe on it would see no calls. Probe the implementation"
                + (implementations.isEmpty()
                        ? ", whose name is in the debug symbols"
                        : ": " + Matches.some(implementations));
    }
}
