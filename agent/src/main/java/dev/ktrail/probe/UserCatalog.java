package dev.ktrail.probe;

import static java.util.stream.Collectors.groupingBy;

import dev.ktrail.format.KtrailException;
import dev.ktrail.probe.ProbeCatalog.Listing;
import dev.ktrail.probe.ProbeCatalog.Member;
import dev.ktrail.probe.files.BinaryLocator;
import dev.ktrail.probe.files.BinaryLocator.Located;
import dev.ktrail.probe.spec.ProbeKind;
import dev.ktrail.probe.spec.ProbeNotation;
import dev.ktrail.probe.spec.ProbeSpec;
import dev.ktrail.probe.user.UsdtProbes;
import dev.ktrail.probe.user.UserBinary;
import dev.ktrail.probe.user.UserFunction;
import dev.ktrail.probe.user.UserFunctions;
import dev.ktrail.symbols.Glob;
import dev.ktrail.symbols.elf.UsdtNote;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;

/** What a pattern matches in programs and libraries, spelt so that {@code record} takes it. */
record UserCatalog(ProbeSpec spec, boolean details, Consumer<String> notes) {
    private static final int MAX_FUNCTIONS = 1 << 20;

    List<Listing> list(BinaryLocator locator) {
        boolean pattern = locator.isPattern(spec.object());
        List<Listing> found = new ArrayList<>();
        for (Located located : locator.locate(spec.object())) {
            try {
                found.addAll(UserBinary.with(located, binary -> {
                    String file = pattern ? binary.name() : spec.object();
                    return spec.kind() == ProbeKind.USDT ? staticProbes(binary, file) : functions(binary, file);
                }));
            } catch (KtrailException e) {
                if (!pattern) {
                    throw e;
                }
                notes.accept(String.valueOf(e.getMessage()));
            }
        }
        return found;
    }

    private List<Listing> functions(UserBinary binary, String file) throws IOException {
        List<Listing> found = new ArrayList<>();
        for (List<UserFunction> namesakes : new UserFunctions(binary)
                .listed(spec.name(), MAX_FUNCTIONS, notes).stream()
                        .collect(groupingBy(UserFunction::raw))
                        .values()) {
            for (UserFunction function : namesakes) {
                found.add(new Listing(
                        spec.kind(),
                        ProbeNotation.spell(spec.kind(), file, function.spelling(UserFunction::raw, namesakes)),
                        ProbeNotation.spell(spec.kind(), file, function.spelling(UserFunction::name, namesakes)),
                        function.raw(),
                        function.demangled(),
                        binary.name(),
                        null,
                        null));
            }
        }
        return found;
    }

    private List<Listing> staticProbes(UserBinary binary, String file) throws IOException {
        List<UsdtNote> all = binary.elf().usdtNotes();
        List<UsdtNote> matches = UsdtProbes.matching(all, spec);
        // A lone part that matches no name was meant as a provider.
        if (matches.isEmpty() && spec.provider().equals("*")) {
            matches = all.stream()
                    .filter(note -> Glob.of(spec.name()).matches(note.provider()))
                    .toList();
        }
        return matches.stream()
                .map(note -> new Listing(
                        spec.kind(),
                        ProbeNotation.spell(spec.kind(), file, UsdtProbes.fullName(note)),
                        UsdtProbes.fullName(note),
                        binary.name(),
                        details ? arguments(note) : null,
                        null))
                .toList();
    }

    private static List<Member> arguments(UsdtNote note) {
        return UsdtProbes.declared(note).stream()
                .map(argument ->
                        new Member(argument.name(), argument.type().name().toLowerCase(Locale.ROOT)))
                .toList();
    }
}
