package dev.ktrail.probe.user;

import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.SourceName;
import dev.ktrail.symbols.elf.ElfSymbol;
import java.util.List;
import java.util.regex.Pattern;

/** The FUNCTION of a user probe: {@code NAME[@QUALIFIER]}, where the name is raw, demangled, Go's, or a glob. */
final class FunctionPattern {
    /** In rising order. Only the symbols that fit best are taken. */
    enum Fit {
        NONE,
        NAME,
        /** A whole C++ signature or Rust path, which so excludes the other overloads. */
        SIGNATURE,
        /** One of the compiler's copies or pieces, by its own name. */
        PIECE
    }

    private static final Pattern PLAIN_PATH = Pattern.compile("(?!std::|.*operator)[\\w:]+");

    private final String name;
    private final String qualifier;
    private final boolean defaultOnly;
    private final String normal;
    private final Glob glob;
    /** What any symbol of that name holds even while mangled, so that the others need no demangling. */
    private final String fragment;
    /** What any demangled name that fits holds, so that the others need no taking apart. */
    private final List<String> words;

    FunctionPattern(String text) {
        int at = text.indexOf('@', 1);
        name = at < 0 ? text : text.substring(0, at);
        qualifier = at < 0 ? "" : text.substring(text.lastIndexOf('@') + 1);
        defaultOnly = text.contains("@@");
        normal = SourceName.normal(name);
        glob = Glob.of(name);
        fragment = PLAIN_PATH.matcher(name).matches() ? name.substring(name.lastIndexOf(':') + 1) : "";
        words = List.of(SourceName.written(name).split("\\W+", -1));
    }

    /** Less the qualifier. */
    String name() {
        return name;
    }

    String qualifier() {
        return qualifier;
    }

    boolean isGlob() {
        return !glob.isLiteral();
    }

    /** A quick test that lets through whatever {@link #fit} or {@link #matches} may accept. */
    boolean mayFit(ElfSymbol symbol) {
        return symbol.name().contains(fragment)
                && (qualifier.isEmpty() || Glob.of(qualifier).matches(symbol.qualifier()))
                && (!defaultOnly || symbol.version() == ElfSymbol.Version.DEFAULT);
    }

    Fit fit(UserFunction function) {
        boolean renamed = !function.stem().equals(function.raw());
        if (function.name().equals(name) && renamed && function.name().contains(".")) {
            return Fit.PIECE;
        }
        if (function.raw().equals(name)) {
            return renamed ? Fit.PIECE : Fit.NAME;
        }
        if (function.stem().equals(name) || (function.go() && function.goName().equals(name))) {
            return Fit.NAME;
        }
        String demangled = function.demangled();
        if (demangled == null) {
            return Fit.NONE;
        }
        if (hasRustHash(function, demangled)) {
            return Fit.SIGNATURE;
        }
        if (!words.stream().allMatch(demangled::contains)) {
            return Fit.NONE;
        }
        SourceName source = SourceName.of(demangled);
        return source.is(normal) ? Fit.SIGNATURE : source.fits(normal) ? Fit.NAME : Fit.NONE;
    }

    /** As perf and c++filt print a legacy name: {@code shop::twice::h0123456789abcdef}. */
    private boolean hasRustHash(UserFunction function, String demangled) {
        return name.startsWith(demangled + "::h")
                && function.stem().endsWith("17" + name.substring(demangled.length() + 2) + "E");
    }

    /** As a glob. It sees the parameters only if it has a parenthesis, or a class would match all that take one. */
    boolean matches(UserFunction function) {
        if (glob.matches(function.raw())) {
            return true;
        }
        String demangled = function.demangled();
        if (demangled == null) {
            return false;
        }
        SourceName source = SourceName.of(demangled);
        return name.contains("(")
                ? glob.matches(source.signature()) || glob.matches(demangled)
                : source.paths().stream().anyMatch(glob::matches);
    }
}
