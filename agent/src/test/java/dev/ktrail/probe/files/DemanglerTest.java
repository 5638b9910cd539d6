package dev.ktrail.probe.files;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.symbols.SourceName;
import dev.ktrail.symbols.elf.ElfSymbol;
import dev.ktrail.testing.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class DemanglerTest {
    private static final String LIBRARY =
            "nm -D --defined-only --without-symbol-versions $(g++ -print-file-name=libstdc++.so)"
                    + " | awk '$2 ~ /[TW]/ && $3 ~ /^_Z[^TG]/ { print $3 }'";

    private static List<String> demangle(List<String> command, List<String> names) {
        List<String> found = new ArrayList<>();
        Demangler demangler = new Demangler(command, (_, demangled) -> found.add(demangled));
        names.forEach(name -> demangler.accept(
                new ElfSymbol(name, 0, 0, ElfSymbol.Kind.FUNCTION, true, ElfSymbol.Version.UNSTATED, "")));
        demangler.flush();
        return found;
    }

    private static List<String> library(String filter) {
        return Command.shell(LIBRARY + filter).run().ok().lines();
    }

    @Test
    void libstdcxxStandsInForCxxfilt() {
        assertThat(demangle(LibstdcxxFilter.command(), library("")))
                .hasSizeGreaterThan(3000)
                .isEqualTo(library("| c++filt -i"));
        assertThat(demangle(LibstdcxxFilter.command(), List.of("_ZN4shop3add17h0123456789abcdefE", "_Znonsense")))
                .containsExactly("shop::add", null);
    }

    @Test
    void findsThePathThatCxxfiltPrintsWithoutParameters() {
        assertThat(demangle(null, library("")))
                .extracting(name -> SourceName.of(name).path())
                .isEqualTo(library("| c++filt -i -p"));
    }

    @Test
    void aNameThatExpandsWithoutBoundCostsOnlyItself() {
        // Each further parameter is a pair of the one before.
        StringBuilder bomb = new StringBuilder("_Z1f1pIiiE");
        for (int index = 0; index < 60; index++) {
            String last = "S" + Integer.toString(index, 36).toUpperCase(Locale.ROOT) + "_";
            bomb.append("S_I").append(last).append(last).append('E');
        }
        assertThat(demangle(null, List.of("_Z1ai", bomb.toString(), "_Z1bi")))
                .containsExactly("a(int)", null, "b(int)");
    }

    @Test
    void namesStayRawWithNoDemangler() {
        assertThat(demangle(List.of("/absent"), List.of("_Z1ai", "_Z1bi", "_Z1ci")))
                .containsExactly(null, null, null);
    }
}
