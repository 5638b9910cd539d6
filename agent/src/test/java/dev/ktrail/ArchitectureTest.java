package dev.ktrail;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.ktrail.cli.Main;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows between packages. A sub-package counts as its parent. */
class ArchitectureTest {
    private static final String ROOT = "dev.ktrail.";

    /** Each package, and those of ours that it may use. Only the wiring on the last lines reaches both sides. */
    private static final Map<String, List<String>> ARROWS = arrows("""
            ffi       :
            format    :
            symbols   : format
            worker    :
            linux     : ffi format
            probe     : linux format symbols
            capture   : linux format symbols worker
            inventory : linux format symbols worker
            journal   : format linux worker
            perfdata  : format symbols
            decode    : format symbols
            model     : format symbols decode
            query     : format symbols decode model journal perfdata inventory
            output    : format symbols decode model perfdata
            ship      : format decode model query output
            daemon    : format symbols decode model output journal perfdata linux probe capture inventory worker
            cli       : format symbols decode model output journal perfdata linux probe capture inventory worker daemon query ship
            packaging : format journal output linux daemon cli
            """);

    private static final JavaClasses PROGRAM = new ClassFileImporter()
            .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

    @Test
    void everyPackageHasItsPlace() {
        assertThat(PROGRAM.stream().map(ArchitectureTest::area).distinct())
                .contains("cli", "format", "linux")
                .isSubsetOf(ARROWS.keySet());
    }

    @Test
    void packagesFollowTheArrows() {
        assertThat(PROGRAM.stream()
                        .flatMap(type -> type.getDirectDependenciesFromSelf().stream())
                        .filter(use -> use.getTargetClass().getPackageName().startsWith(ROOT))
                        .filter(use -> !mayUse(area(use.getOriginClass()), area(use.getTargetClass())))
                        .map(use -> use.getDescription()))
                .isEmpty();
    }

    @Test
    void aNameStandsForOneIdea() {
        assertThat(PROGRAM.stream()
                        .filter(JavaClass::isTopLevelClass)
                        .map(JavaClass::getSimpleName)
                        .filter(name -> !name.equals("package-info")))
                .doesNotHaveDuplicates();
    }

    @ParameterizedTest
    @CsvSource({
        "net.openhft..,      dev.ktrail.journal..",
        "io.micrometer..,    dev.ktrail.output.metrics..",
        "io.prometheus..,    dev.ktrail.output.metrics..",
        "io.opentelemetry.., dev.ktrail.ship.otlp..",
        "org.apache.kafka.., dev.ktrail.ship.kafka.."
    })
    void librariesStayInOnePackage(String library, String home) {
        noClasses()
                .that()
                .resideOutsideOfPackage(home)
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(PROGRAM);
    }

    private static boolean mayUse(String from, String to) {
        return from.equals(to) || ARROWS.getOrDefault(from, List.of()).contains(to);
    }

    private static String area(JavaClass type) {
        return type.getPackageName().replace(ROOT, "").split("\\.")[0];
    }

    private static Map<String, List<String>> arrows(String table) {
        Map<String, List<String>> arrows = new HashMap<>();
        table.lines()
                .map(line -> List.of(line.split("[ :]+")))
                .forEach(words -> arrows.put(words.getFirst(), words.subList(1, words.size())));
        return arrows;
    }
}
