package dev.ktrail.probe.site;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.spec.ProbeSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/**
 * Which of the symbols that stem from one source name a probe means, in the kernel or in a program.
 *
 * @param chosen empty if no symbol will do, and none is worth a word
 */
public record FunctionChoice<S>(List<S> chosen, List<String> warnings) {

    public static boolean related(String symbol, String wanted) {
        return symbol.startsWith(wanted)
                && (symbol.equals(wanted) || CompilerSuffix.sourceName(symbol).equals(wanted));
    }

    /**
     * As {@link #among}, but refuses a name that stands for several functions.
     *
     * @param spelling how to write a probe on just that symbol
     */
    public static <S> FunctionChoice<S> of(
            ProbeSpec spec, List<S> related, Function<S, String> name, Function<S, String> spelling) {
        FunctionChoice<S> choice = among(spec.name(), related, name);
        List<S> chosen = choice.chosen();
        if (chosen.stream().map(name).distinct().count() < chosen.size() || (chosen.size() > 1 && spec.number() != 0)) {
            throw new KtrailException(
                    "the name is ambiguous: " + chosen.size() + " functions have it. Pick one of the candidates "
                            + Matches.some(chosen.stream().map(spelling).toList()));
        }
        return choice;
    }

    /**
     * Chooses the function itself, else all of its renamed copies.
     *
     * @param related the distinct functions that are {@link #related} to the wanted name
     */
    public static <S> FunctionChoice<S> among(String wanted, List<S> related, Function<S, String> name) {
        List<S> exact = related.stream()
                .filter(symbol -> name.apply(symbol).equals(wanted))
                .toList();
        List<S> chosen = !exact.isEmpty()
                ? exact
                : related.stream()
                        .filter(symbol -> CompilerSuffix.of(name.apply(symbol)).isWholeFunction())
                        .toList();
        List<String> names = chosen.stream().map(name).distinct().toList();
        List<String> others = related.stream()
                .map(name)
                .filter(other -> !names.contains(other) && CompilerSuffix.of(other) != CompilerSuffix.FRAGMENT)
                .distinct()
                .toList();
        if (chosen.isEmpty() && !others.isEmpty()) {
            throw new KtrailException(
                    wanted + " was inlined into its callers, all but the split-off " + Matches.some(others)
                            + ", which not every call reaches. Probe that by its full name, or a caller");
        }
        List<String> warnings = new ArrayList<>();
        if (exact.isEmpty() && !chosen.isEmpty()) {
            boolean clone = names.stream().anyMatch(each -> CompilerSuffix.of(each) == CompilerSuffix.CLONE);
            warnings.add("the compiler renamed it; probing " + Matches.some(names)
                    + (clone ? ", whose arguments may differ from the source's" : ""));
        }
        if (!others.isEmpty()) {
            warnings.add("calls that the compiler sent straight to " + Matches.some(others) + " are not seen");
        }
        return new FunctionChoice<>(chosen, warnings);
    }
}
