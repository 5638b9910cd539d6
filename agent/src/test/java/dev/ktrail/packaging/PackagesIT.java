package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.cli.Main;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.cyclonedx.exception.ParseException;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The packages, each in a root of its own. {@link ServiceIT} and {@link UpgradeIT} install them for real. */
@Tag("package")
class PackagesIT {
    private static final Path ROOT = Scratch.directory("installed");
    private static final Pattern OUTBOUND = Pattern.compile("\\b(connect|sendto|sendmm?sg)\\(.*AF_INET");

    @TempDir
    Path folder;

    @BeforeAll
    static void install() {
        String script = """
                tar -xf "$1"; DESTDIR=$PWD/tar ktrail-*/install /usr
                dpkg-deb -x "$2" deb
                rpm --root "$PWD/rpm" --install --nodeps --noscripts "$3"
                """;
        Command.shell(script, Packages.tarball(), Packages.deb(), Packages.rpm())
                .in(ROOT)
                .run()
                .ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"tar", "deb"})
    void recordsAndDecodesWithNoJavaNoNetworkAndNoWarning(String kind) throws IOException {
        Path ktrail = ROOT.resolve(kind + "/usr/bin/ktrail");
        Path recording = folder.resolve("rec");
        Path work = Files.createDirectory(folder.resolve("work"));
        for (Path bait : List.of(work, folder)) {
            Files.writeString(bait.resolve("system.properties"), "chronicle.announcer.disable=false\n");
        }

        Result recorded = isolated(
                work,
                List.of(ktrail, "record", "-o", recording, "--listen", "127.0.0.1:9977"),
                List.of("-e", Knock.probe(Knock.program()), "--", Knock.program(), 20));
        assertThat(recorded.ok().stdout()).isEmpty();
        assertThat(recorded.stderr().lines()).allMatch(line -> line.startsWith("ktrail: "));
        assertKeptToItself(recording, work);

        Result decoded = isolated(work, ktrail, "decode", recording, "--format", "json");
        assertThat(decoded.ok().stderr()).isEmpty();
        assertThat(Knock.numbers(decoded.stdout())).isEqualTo(Knock.upTo(20));
        assertKeptToItself(recording, work);
    }

    @Test
    void thePackagesHoldTheSameFiles() {
        Command.shell(
                        "diff -r --no-dereference tar deb; diff -r --no-dereference -x licenses deb/usr rpm/usr; diff -r deb/etc rpm/etc")
                .in(ROOT)
                .run()
                .ok();
    }

    @ParameterizedTest
    @ValueSource(strings = {"deb", "rpm"})
    void theClassArchiveSurvivesPacking(String kind) {
        assertThat(Command.of(ROOT.resolve(kind + "/usr/bin/ktrail"), "--version")
                        .env("KTRAIL_JAVA_OPTS", "-Xlog:class+load")
                        .run()
                        .ok()
                        .stdout())
                .contains("dev.ktrail.cli.Main source: shared objects file");
    }

    @Test
    void theRpmRequiresWhatItLinksAndOffersNoneOfItsLibraries() {
        String script = """
                cd rpm/usr/lib/ktrail
                find . -name '*.so' -o -name java | xargs objdump -p | awk '$1 == "NEEDED" { print $2 }' | sort -u |
                  grep -vxFf <(find . -printf '%f\\n')
                """;
        List<String> linked = Command.shell(script).in(ROOT).run().ok().lines();
        assertThat(queryRpm("--requires").stream().filter(name -> name.endsWith("()(64bit)")))
                .contains("libc.so.6()(64bit)")
                .containsExactlyInAnyOrderElementsOf(
                        linked.stream().map(name -> name + "()(64bit)").toList());
        assertThat(queryRpm("--provides")).allMatch(name -> name.contains("ktrail"));
        assertThat(queryRpm("--queryformat", "[%{FILEFLAGS:fflags} %{FILENAMES}\\n]"))
                .contains(
                        "cn /etc/ktrail/ktrail.yaml",
                        "cn /etc/ktrail/ship.env",
                        "l /usr/share/licenses/ktrail/THIRD-PARTY-NOTICES.txt");
    }

    @Test
    void theBillOfMaterialsListsWhatIsShipped() throws IOException, ParseException {
        thirdParties().assertBillListsEveryFile();
    }

    @Test
    void theNoticesHaveEveryTextThatIsRequired() throws IOException, ParseException {
        thirdParties().assertNoticesAreComplete();
    }

    @Test
    void noJarHoldsANativeLibraryOrUnlistedCode() throws IOException, ParseException {
        thirdParties().assertJarsHideNothing();
    }

    @Test
    void theTraceWouldShowALookUp() throws IOException {
        isolated(folder, "getent", "hosts", "ktrail-test-host");
        assertThat(trace()).anyMatch(OUTBOUND.asPredicate());
    }

    @Test
    void theManualPageHasEveryCommandAndOption() {
        Result page = Command.of("man", "--warnings", "-l", ROOT.resolve("deb/usr/share/man/man1/ktrail.1.gz"))
                .env("MANWIDTH", 120)
                .env("LC_ALL", "C.UTF-8")
                .run()
                .ok();
        assertThat(page.stderr()).isEmpty();
        assertThat(page.stdout()).doesNotContain("%n", "@|");
        Main.commandLine().getSubcommands().forEach((name, command) -> {
            assertThat(page.stdout()).contains("   ktrail " + name + "\n");
            command.getCommandSpec().options().stream()
                    .filter(option -> !option.hidden() && !option.versionHelp())
                    .forEach(option -> assertThat(page.stdout()).contains(option.longestName()));
        });
    }

    @Test
    void bashCompletesCommandsAndOptions() {
        String script = """
                source "$1"
                for COMP_LINE in 'ktrail reco' 'ktrail record --dur'; do
                  COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); COMP_POINT=${#COMP_LINE}
                  _complete_ktrail
                  echo "${COMPREPLY[*]}"
                done
                """;
        Path completion = ROOT.resolve("tar/usr/share/bash-completion/completions/ktrail");
        assertThat(Command.of("bash", "-c", script, "bash", completion)
                        .run()
                        .ok()
                        .lines())
                .containsExactly("record", "--duration");
    }

    @Test
    void installingAgainKeepsTheSettings() throws IOException {
        Path settings = Files.createDirectories(folder.resolve("etc/ktrail")).resolve("ktrail.yaml");
        Files.writeString(settings, "# mine");
        Command.shell("ktrail-*/install").in(ROOT).env("DESTDIR", folder).run().ok();
        assertThat(settings).hasContent("# mine");
        assertThat(folder.resolve("usr/local/bin/ktrail")).isExecutable();
    }

    @Test
    void aPatternThatMatchesTwoUnpackedVersionsInstallsNothing() {
        Result refused = Command.shell("ktrail-*/install ktrail-next/install")
                .in(ROOT)
                .env("DESTDIR", folder)
                .run()
                .expect(2);

        assertThat(refused.stderr()).contains("'ktrail-next/install' is not one absolute path");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void everyLinkOfTheInstalledManualLeadsToAFile() throws IOException {
        Path documents = ROOT.resolve("deb/usr/share/doc/ktrail");
        Pattern link = Pattern.compile("]\\((?!https?:)([^)#]+)");
        List<Path> targets = new ArrayList<>();
        for (String name :
                Command.shell("ls README.md docs/*.md").in(documents).run().ok().lines()) {
            Path page = documents.resolve(name);
            link.matcher(Files.readString(page))
                    .results()
                    .forEach(found -> targets.add(page.resolveSibling(found.group(1))));
        }

        assertThat(targets).contains(documents.resolve("docs/../alerts.yaml")).allMatch(Files::exists);
    }

    private static ThirdParties thirdParties() throws IOException, ParseException {
        return new ThirdParties(ROOT.resolve("deb/usr/lib/ktrail"), ROOT.resolve("deb/usr/share/doc/ktrail"));
    }

    private static List<String> queryRpm(String... query) {
        return Command.of("rpm", "--root", ROOT.resolve("rpm"), "--query", query, "ktrail")
                .run()
                .ok()
                .lines();
    }

    private void assertKeptToItself(Path recording, Path work) throws IOException {
        List<String> calls = trace();
        assertThat(calls).anyMatch(call -> call.contains(recording.toString()));
        assertThat(calls).noneMatch(OUTBOUND.asPredicate());
        assertThat(calls).noneMatch(call -> call.matches(".*open.*system\\.properties.*"));
        assertThat(calls)
                .filteredOn(call -> call.contains("O_CREAT") || call.matches("\\d+ +mkdir.*"))
                // Chronicle opens its queues in memory by their descriptors.
                .allMatch(call ->
                        call.contains(recording.toString()) || call.matches(".*\"(/proc/self/fd/\\d+|/dev/null)\".*"));
        assertThat(work.toFile().list()).containsExactly("system.properties");
    }

    private Result isolated(Path directory, Object... command) {
        return Command.of(
                        List.of("unshare", "--mount", "--net", "--uts", "bash"),
                        Programs.resource("packaging/isolated.sh"),
                        Ktrail.root(),
                        folder.resolve("trace"),
                        command)
                .in(directory)
                .run();
    }

    private List<String> trace() throws IOException {
        return Files.readAllLines(folder.resolve("trace"));
    }
}
