package dev.ktrail.probe.user;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toCollection;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.site.FunctionChoice;
import dev.ktrail.probe.site.Matches;
import dev.ktrail.probe.spec.ProbeNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.symbols.elf.ElfSymbol.Kind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;

/** The functions that a probe's name stands for in one binary, and what the user should know of that choice. */
final class Selection {
    /** What glibc puts around a name for its own use of a function. */
    private static final Pattern INTERNAL = Pattern.compile("^_+(?:GI_+)?(?:libc_|IO_)?|64$");

    private final ProbeSpec spec;
    private final UserBinary binary;
    private final UserFunctions functions;
    private final List<String> warnings = new ArrayList<>();
    private List<UserFunction> chosen = List.of();
    private boolean glob;

    private Selection(ProbeSpec spec, UserBinary binary, UserFunctions functions) {
        this.spec = spec;
        this.binary = binary;
        this.functions = functions;
    }

    /** A name wins over a glob, since Go's method names and C++ signatures hold stars. */
    static Selection of(ProbeSpec spec, UserBinary binary, UserFunctions functions) throws IOException {
        Selection selection = new Selection(spec, binary, functions);
        FunctionPattern pattern = new FunctionPattern(spec.name());
        List<UserFunction> named = functions.named(pattern);
        selection.glob = named.isEmpty() && pattern.isGlob() && spec.number() == 0;
        List<UserFunction> found = selection.glob ? functions.matching(pattern, Matches.MAX) : named;
        Matches.requireFew(found.size());
        selection.choose(found.stream()
                .filter(function -> functions.isCode(function.symbol()))
                .toList());
        return selection;
    }

    /** One for each address; none if the file has no such function. */
    List<UserFunction> chosen() {
        return chosen;
    }

    List<String> warnings() {
        return warnings;
    }

    boolean isGlob() {
        return glob;
    }

    private void choose(List<UserFunction> found) throws IOException {
        List<UserFunction> wanted = withoutWrappers(withoutIfuncs(glob ? found : copies(defaultVersions(found))));
        Map<Long, UserFunction> byAddress = new LinkedHashMap<>();
        wanted.stream()
                .sorted(Comparator.comparing(function -> function.name().startsWith("_")))
                .forEach(function -> byAddress.putIfAbsent(function.address(), function));
        chosen = List.copyOf(byAddress.values());
        if (chosen.size() > 1 && spec.number() != 0) {
            throw new KtrailException("the name is ambiguous: " + chosen.size()
                    + " functions have it, and an offset suits one. Pick one of the candidates "
                    + spellings(chosen, found));
        }
        if (!glob && chosen.stream().map(Selection::origin).distinct().count() > 1) {
            warnings.add("probing all " + chosen.size() + " functions of that name: " + spellings(chosen, found));
        }
        if (!chosen.isEmpty()) {
            noteAliases(byAddress);
        }
    }

    /** Equal for the compiler's copies of one function. */
    private static String origin(UserFunction function) {
        return function.raw().equals(function.stem()) ? function.hexAddress() : function.stem();
    }

    /** An old version often calls the default one, so probing both could count a call twice. */
    private List<UserFunction> defaultVersions(List<UserFunction> found) {
        Set<String> current = found.stream()
                .filter(function -> !function.symbol().oldVersion())
                .map(UserFunction::raw)
                .collect(toSet());
        List<UserFunction> old = found.stream()
                .filter(function -> function.symbol().oldVersion() && current.contains(function.raw()))
                .toList();
        if (!old.isEmpty()) {
            warnings.add("probing the default version; programs linked against an older version of it call "
                    + spellings(old, found));
        }
        return found.stream().filter(function -> !old.contains(function)).toList();
    }

    /** For each function of the source, the function itself or else its renamed copies. */
    private List<UserFunction> copies(List<UserFunction> found) {
        Set<String> global = found.stream()
                .filter(function -> function.symbol().global())
                .map(UserFunction::stem)
                .collect(toSet());
        Function<UserFunction, String> source = function -> global.contains(function.stem())
                ? function.stem()
                : function.stem() + "@" + function.symbol().qualifier();
        List<UserFunction> copies = new ArrayList<>();
        List<String> inlined = new ArrayList<>();
        for (List<UserFunction> related : found.stream()
                .collect(groupingBy(source, LinkedHashMap::new, toList()))
                .values()) {
            UserFunction first = related.getFirst();
            if (first.go() || isPiece(first)) {
                copies.addAll(related);
                continue;
            }
            try {
                FunctionChoice<UserFunction> choice = FunctionChoice.among(first.stem(), related, UserFunction::raw);
                copies.addAll(choice.chosen());
                warnings.addAll(choice.warnings());
            } catch (KtrailException e) {
                inlined.add(String.valueOf(e.getMessage()));
            }
        }
        if (copies.isEmpty() && !inlined.isEmpty()) {
            throw new KtrailException(inlined.getFirst());
        }
        warnings.addAll(inlined);
        return copies;
    }

    private boolean isPiece(UserFunction function) {
        return new FunctionPattern(spec.name()).fit(function) == FunctionPattern.Fit.PIECE;
    }

    private List<UserFunction> withoutIfuncs(List<UserFunction> found) throws IOException {
        List<UserFunction> ifuncs = found.stream()
                .filter(function -> function.symbol().kind() == Kind.IFUNC)
                .toList();
        if (ifuncs.isEmpty()) {
            return found;
        }
        if (!glob || ifuncs.size() == found.size()) {
            throw new KtrailException(new Absence(binary, functions).whyNotIfunc(ifuncs.getFirst()));
        }
        warnings.add("left out, since the symbol of an ifunc sees no calls: " + spellings(ifuncs, found));
        // A resolver may have a plain name too.
        Set<Long> resolvers = ifuncs.stream().map(UserFunction::address).collect(toSet());
        return found.stream()
                .filter(function -> !resolvers.contains(function.address()))
                .toList();
    }

    private List<UserFunction> withoutWrappers(List<UserFunction> found) throws IOException {
        Wrappers wrappers = new Wrappers(new MachineCode(binary.elf()));
        List<UserFunction> outer = new ArrayList<>();
        for (UserFunction function : found) {
            if (wrappers.leadsToAnother(function, found)) {
                outer.add(function);
            }
        }
        if (!outer.isEmpty()) {
            warnings.add("left out, as a wrapper whose calls the function itself counts: "
                    + Matches.some(outer.stream()
                            .map(function -> function.name() + " at " + function.hexAddress())
                            .toList()));
        }
        return found.stream().filter(function -> !outer.contains(function)).toList();
    }

    /** Linkers fold functions with equal code, and the kernel cannot tell by which name one was called. */
    private void noteAliases(Map<Long, UserFunction> byAddress) throws IOException {
        Set<String> pairs = new LinkedHashSet<>();
        for (UserFunction alias : functions.at(byAddress.keySet())) {
            UserFunction function = byAddress.getOrDefault(alias.address(), alias);
            if (!alias.symbol().oldVersion() && !familiar(alias).equals(familiar(function))) {
                pairs.add(alias.name() + " as " + function.name());
            }
        }
        if (!pairs.isEmpty()) {
            warnings.add("one address has several names, so this also counts the calls of " + Matches.some(pairs));
        }
    }

    private static String familiar(UserFunction function) {
        String demangled = function.demangled();
        return demangled != null ? demangled : INTERNAL.matcher(function.stem()).replaceAll("");
    }

    /** How to write a probe on each one alone. Copies that demangle alike are told apart by their raw names. */
    private String spellings(Collection<UserFunction> some, List<UserFunction> all) {
        Function<UserFunction, String> name = function -> all.stream()
                        .anyMatch(other -> other.name().equals(function.name())
                                && !other.raw().equals(function.raw())
                                && other.address() != function.address())
                ? function.raw()
                : function.name();
        return Matches.some(some.stream()
                .map(function -> ProbeNotation.spell(spec.kind(), spec.object(), function.spelling(name, all)))
                .collect(toCollection(LinkedHashSet::new)));
    }
}
