package dev.ktrail.probe.user;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.probe.FakeKernel;
import dev.ktrail.probe.ProbeCatalog;
import dev.ktrail.probe.ProbeCatalog.Listing;
import dev.ktrail.probe.spec.ResolveOptions;
import dev.ktrail.symbols.Binaries;
import dev.ktrail.testing.Command;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The spellings of C++ and Rust functions. */
@Tag("slow")
class LanguagesTest {
    private final FakeKernel kernel = new FakeKernel();

    private List<String> names(Path binary, String name) {
        return kernel.plans("uprobe:" + binary + ":" + name).stream()
                .map(plan -> plan.definition().name())
                .toList();
    }

    private List<Listing> list(String pattern) {
        return new ProbeCatalog(kernel.files, ResolveOptions.DEFAULTS, false).list(pattern, _ -> {});
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            store::Shelf::put                   | store::Shelf::put(int);store::Shelf::put(char const*)
            _ZN5store5Shelf3putEi               | store::Shelf::put(int)
            "store::Shelf::put(int)"            | store::Shelf::put(int)
            "store::Shelf::put(const char *)"   | store::Shelf::put(char const*)
            "store::Shelf::size()"              | store::Shelf::size()
            "store::Shelf::size() const"        | store::Shelf::size() const
            "store::Shelf::operator+="          | store::Shelf::operator+=(long)
            store::Shelf::label                 | store::Shelf::label[abi:cxx11]() const
            store::hidden                       | store::(anonymous namespace)::hidden(int)
            store::twice                        | int store::twice<int>(int);long store::twice<long>(long)
            store::twice<long>                  | long store::twice<long>(long)
            store::Shelf::~Shelf                | store::Shelf::~Shelf()
            store::Shelf::s*                    | store::Shelf::size();store::Shelf::size() const
            weigh                               | weigh;weigh(double)
            """)
    void findsCxxFunctions(String name, String expected) {
        assertThat(names(Binaries.cxx(), name)).containsExactlyInAnyOrder(expected.split(";", -1));
    }

    @Test
    void leavesOutADeletingDestructorThatCallsThroughThePlt() {
        assertThat(kernel.plan("uprobe:" + Binaries.cxx("-shared", "-fPIC") + ":store::Shelf::~Shelf")
                        .definition()
                        .function())
                .matches("_ZN5store5ShelfD[12]Ev");
    }

    @Test
    void suggestsTheWholeName() {
        String probe = "uprobe:" + Binaries.cxx() + ":";
        assertThat(kernel.refusal(probe + "put")).endsWith("Did you mean store::Shelf::put?");
        assertThat(kernel.refusal(probe + "store::Shelf::ptu")).endsWith("Did you mean store::Shelf::put?");
        assertThat(kernel.refusal(probe + "\"store::Shelf::put(long)\"")).contains("\"store::Shelf::put(int)\"");
    }

    @ParameterizedTest
    @ValueSource(strings = {"legacy", "v0"})
    void findsRustFunctions(String mangling) {
        Path ledger = Binaries.rust(mangling);
        assertThat(names(ledger, "ledger::books::Account::credit"))
                .singleElement()
                .asString()
                .endsWith("::credit");
        assertThat(names(ledger, "ledger::books::Account::check"))
                .containsExactly("<ledger::books::Account as ledger::books::Audit>::check");
        assertThat(names(ledger, "ledger::books::double")).hasSize(2);
        assertThat(names(ledger, "ledger::books::*")).hasSize(4);
        List<String> verbose = Command.shell("nm -j \"$1\" | c++filt | grep '^ledger.*double'", ledger)
                .run()
                .ok()
                .lines();
        assertThat(verbose)
                .hasSize(2)
                .allSatisfy(name -> assertThat(names(ledger, '"' + name + '"')).hasSize(1));
    }

    @Test
    void warnsOfAReturnProbeWhereExceptionsOrPanicsMayPass() {
        Path selfContained =
                Binaries.cxx("-s", "-static-libstdc++", "-static-libgcc", "-Wl,--export-dynamic-symbol=main");
        for (Path binary : List.of(Binaries.cxx(), selfContained, Binaries.rust("v0"))) {
            assertThat(kernel.plan("uretprobe:" + binary + ":main").warnings())
                    .singleElement()
                    .asString()
                    .contains("can throw");
            assertThat(kernel.plan("uprobe:" + binary + ":main").warnings()).isEmpty();
        }
    }

    @Test
    void listsWhatNmDemanglesInSpellingsThatRecordTakes() {
        for (Path binary : List.of(Binaries.cxx(), Binaries.rust("legacy"), Binaries.rust("v0"))) {
            List<String> expected = Command.shell(
                            "nm -C --defined-only \"$1\" | sed -n 's/^[0-9a-f]* [TtWw] //p' | grep -E 'store::|books::'",
                            binary)
                    .run()
                    .ok()
                    .lines();
            List<Listing> listed = list("uprobe:" + binary).stream()
                    .filter(listing -> listing.shown().matches(".*(store|books)::.*"))
                    .toList();
            assertThat(listed)
                    .extracting(Listing::demangled)
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(expected);
            for (Listing listing : listed) {
                assertThat(kernel.plan(listing.probe()).definition().function()).isEqualTo(listing.name());
                assertThat(kernel.plans(listing.shown()))
                        .allMatch(plan ->
                                listing.demangled().equals(plan.definition().demangled()));
            }
        }
    }
}
