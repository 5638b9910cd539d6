package dev.ktrail.daemon.config;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.ExpectedHooks;
import dev.ktrail.format.fact.ExpectedHooks.Rule;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.output.hooks.RuleText;
import dev.ktrail.output.metrics.ListenAddress;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfigFileTest {
    private static final Config FULL = new Config(
            Path.of("/var/lib/ktrail"),
            "adm",
            1_073_741_824L,
            Duration.ofDays(30),
            new ListenAddress("127.0.0.1", 9977),
            524_288L,
            2_097_152L,
            Duration.ofSeconds(5),
            Duration.ofMinutes(2),
            50_000L,
            true,
            Path.of("/sys/fs/cgroup/app.slice"),
            false,
            List.of(
                    new Config.Probe(new ProbeRequest("kprobe:vfs_mkdir", null), false),
                    new Config.Probe(new ProbeRequest("uprobe:/usr/bin/app:handle(fd:s32,len:u64)", null), false),
                    new Config.Probe(
                            new ProbeRequest("tracepoint:signal:signal_generate", "sig == 9 && comm ~ \"ba*\""), true)),
            new ExpectedHooks(List.of(
                            new Rule("tcp_*", "bpf", "kernel", "/usr/bin/agent"),
                            new Rule(null, "livepatch", null, null)))
                    .current());

    @TempDir
    private Path folder;

    static Stream<Arguments> savedForms() throws IOException {
        String text = full();
        return Stream.of(
                arguments("plain", text.getBytes(UTF_8)),
                arguments("CRLF", text.replace("\n", "\r\n").getBytes(UTF_8)),
                arguments("CR", text.replace("\n", "\r").getBytes(UTF_8)),
                arguments("byte-order mark", ("\ufeff" + text).getBytes(UTF_8)),
                arguments("UTF-16", text.getBytes(UTF_16)),
                arguments("PowerShell", ("\ufeff" + text.replace("\n", "\r\n")).getBytes(UTF_16LE)),
                arguments("Latin-1 comment", text.getBytes(ISO_8859_1)),
                arguments("no final line break", text.strip().getBytes(UTF_8)),
                arguments("blanks at line ends", text.replace("\n", " \t\n\t\n").getBytes(UTF_8)),
                arguments("document markers", ("---\n" + text + "...\n---\n").getBytes(UTF_8)),
                arguments("DOS end of file", (text + "\u001a").getBytes(UTF_8)),
                arguments("no-break spaces", text.replace(' ', '\u00a0').getBytes(UTF_8)),
                arguments("1 GiB", text.replace("1G", "1 GiB").getBytes(UTF_8)),
                arguments("1gb", text.replace("1G", "1gb").getBytes(UTF_8)),
                arguments("quoted number", text.replace("1G", "'1073741824'").getBytes(UTF_8)),
                arguments("grouped digits", text.replace("50000", "50,000").getBytes(UTF_8)),
                arguments(
                        "Yes and OFF",
                        text.replace("true", "Yes").replace("false", "OFF").getBytes(UTF_8)));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("savedForms")
    void readsEveryKeyHoweverTheFileWasSaved(String form, byte[] bytes) throws IOException {
        assertThat(read(bytes)).as(form).isEqualTo(FULL);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "# nothing\n", "---\n", "store:\nretention:\nlisten:\nprobes:\n"})
    void anEmptyFileSetsNothing(String text) throws IOException {
        assertThat(read(text)).isEqualTo(Config.NONE);
    }

    @ParameterizedTest
    @ValueSource(strings = {"expected_hooks: []", "expected_hooks:\n# - owner: x\n"})
    void noRulesUnderTheKeyMeansThatNoHookIsExpected(String text) throws IOException {
        assertThat(read(text).rules()).isEqualTo(new HostRules(List.of(), null));
    }

    @Test
    void aRelativeStoreLiesBesideTheFile() throws IOException {
        assertThat(read("store: data/rec").store()).isEqualTo(folder.resolve("data/rec"));
    }

    @Test
    void followsAnchorsAndMerges() throws IOException {
        Config config = read("expected_hooks:\n- &agent {exe: /bin/a, function: f}\n- {<<: *agent, function: g}");
        assertThat(config.rules())
                .isEqualTo(new ExpectedHooks(
                                List.of(new Rule("f", null, null, "/bin/a"), new Rule("g", null, null, "/bin/a")))
                        .current());
    }

    @Test
    void takesNamesInRulesAsOtherToolsShowThem() throws IOException {
        HostRules rules = read("""
                expected_hooks:
                - {unit: [falco, "agent@*", a.scope], cgroup: [/sys/fs/cgroup/system.slice/, a/b, /], uid: 0, required: Yes}
                expected_modules:
                - {name: snd-hda-*, in_tree: No}
                """).rules();
        assertThat(RuleText.brief(rules.hooks().getFirst()))
                .isEqualTo(
                        "{unit: [falco.service, \"agent@*\", a.scope], cgroup: [/system.slice, /a/b, /], uid: 0, required: true}");
        assertThat(RuleText.brief(rules.modules().getFirst())).isEqualTo("{name: \"snd_hda_*\", in_tree: false}");
    }

    static Stream<Arguments> mistakes() {
        return Stream.of(
                arguments("#\nlisen: 1", 2, "unknown key 'lisen'; the nearest valid key is 'listen'"),
                arguments("retention:\n\n  max-size: 1G", 3, "the nearest valid key is 'max_size'"),
                arguments("retention:\n  ageLimit: 1d", 2, "the nearest valid key is 'max_age'"),
                arguments("expectedHooks: []", 1, "the nearest valid key is 'expected_hooks'"),
                arguments("retention:\nmax_size: 1G", 2, "'max_size' belongs under 'retention:'"),
                arguments("store:\n  listen: 1", 2, "'listen' belongs at the top level"),
                arguments("paused: true", 1, "'paused' belongs under 'probes:'"),
                arguments("retention:\r\n  max_size: lots\r\n", 2, "retention.max_size: 'lots' is not a size"),
                arguments("retention:\n  max_size: 1K", 2, "1M or more"),
                arguments("retention:\n  max_age: 30", 2, "leaves the unit in doubt"),
                arguments("retention:\n  max_age: 6M", 2, "leaves the unit in doubt"),
                arguments("retention: 1G", 1, "the keys are max_size, max_age"),
                arguments("max_rate: 100.000", 1, "not a whole number"),
                arguments("#\nring_size: 8G", 2, "from 4K to 1G"),
                arguments("max_rate: -1", 1, "not a whole number"),
                arguments("stacks: maybe", 1, "neither true nor false"),
                arguments("listen: host:99999", 1, "not an address"),
                arguments("quiet: no\nlisten: [::1]:80", 2, "in quotes"),
                arguments("listen: 1\nlisten: 2", 2, "given twice"),
                arguments("listen: 1\n---\nlisten: 2", 3, "a second document"),
                arguments("store:\n\tpath: /x", 2, "not tabs"),
                arguments("store:\n  path:/x", 2, "looks like a key"),
                arguments("```yaml\nlisten: 1\n```", 1, "Markdown fence"),
                arguments("probes:\n- probe: kprobe:f\n  filter:", 3, "the value is missing"),
                arguments("quiet: no\nstore: '/x\nlisten: 1\n", 2, "not valid YAML"),
                arguments("quiet: no\nstacks:true\nlisten: 1\n", 2, "a colon and a space"),
                arguments("store: ~/rec", 1, "not expanded"),
                arguments("\nstore: /a\u0001", 2, "control character U+0001"),
                arguments("probes: kprobe:f", 1, "expected a list"),
                arguments("probes:\n- kprobe: f", 2, "no space after a colon"),
                arguments("probes:\n- kprobe:f\n- kprob:f", 3, "kprob"),
                arguments("probes:\n- paused: true", 2, "names no probe"),
                arguments("probes:\n- ftrace:vfs_*", 2, "cannot ask for ftrace:vfs_*"),
                arguments("expected_hooks:\n- function: *_read", 2, "in quotes"),
                arguments("expected_hooks:\n- function: \u201cf\u201d", 2, "typographic quotes"),
                arguments("expected_hooks:\n- mechanism: ebpf", 2, "not a mechanism"),
                arguments("expected_hooks:\n- mechanism: bpf\n  exe:", 3, "the value is missing"),
                arguments("expected_hooks:\n- {}", 2, "would match every hook"),
                arguments("expected_hooks:\n- required: true", 2, "would match every hook"),
                arguments("expected_hooks:\n- function: []", 2, "the list is empty"),
                arguments("expected_hooks:\n- function: [f, '']", 2, "the value is missing"),
                arguments("expected_hooks:\n- uid: root", 2, "id -u"),
                arguments("expected_hooks:\n- {unit: a, required: always}", 2, "neither true nor false"),
                arguments("expected_modules:\n- in-tree: true", 2, "the nearest valid key is 'in_tree'"),
                arguments("expected_modules:\n- {}", 2, "would match every module"),
                arguments("store: !!java.io.File [/x]", 1, "not valid YAML"),
                arguments("store: " + "[".repeat(10_000), 1, "not usable YAML"));
    }

    @ParameterizedTest(name = "{2}")
    @MethodSource("mistakes")
    void aMistakeNamesFileLineAndRemedy(String text, int line, String message) {
        assertThatThrownBy(() -> read(text))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith(folder.resolve("ktrail.yaml") + ":" + line + ": ")
                .hasMessageContaining(message);
    }

    @Test
    void refusesAPathThatIsNotUtf8() {
        assertThatThrownBy(() -> read("store: /café".getBytes(ISO_8859_1)))
                .hasMessageContaining("save the file as UTF-8");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/no/such.yaml", "/", "/dev/zero"})
    void namesWhatCannotBeRead(String path) {
        assertThatThrownBy(() -> ConfigFile.read(Path.of(path)))
                .isInstanceOf(UsageException.class)
                .hasMessageStartingWith("cannot read the configuration " + path);
    }

    @Test
    void aMutatedFileIsReadOrRefusedWithItsLine() throws IOException {
        Random random = new Random(5);
        byte[] original = full().getBytes(UTF_8);
        byte[] syntax = "\n\t -:#&*!|>'\"%@[]{},?<\\0\u00ff".getBytes(ISO_8859_1);
        int refused = 0;
        for (int round = 0; round < 1000; round++) {
            byte[] bytes = original.clone();
            for (int edits = 1 + random.nextInt(3); edits > 0; edits--) {
                bytes[random.nextInt(bytes.length)] = syntax[random.nextInt(syntax.length)];
            }
            try {
                read(bytes);
            } catch (UsageException e) {
                assertThat(e.getMessage()).containsPattern("ktrail\\.yaml:\\d+: ");
                refused++;
            }
        }
        assertThat(refused).isBetween(500, 999);
    }

    @Test
    void thePackagedFileAndItsExamplesAreValid() throws IOException {
        String packaged = Files.readString(Ktrail.root().resolve("agent/packaging/ktrail.yaml"));
        Config config = read(packaged);
        assertThat(config.store()).isEqualTo(Path.of("/var/lib/ktrail"));
        assertThat(config.listen().host()).isEqualTo("127.0.0.1");
        assertThat(config.probes()).isEmpty();

        Config examples = read(packaged.replaceAll("(?m)^( *)#(?=\\w|  )", "$1"));
        assertThat(examples.probes()).hasSize(3);
        assertThat(examples.rules().hooks()).hasSize(2);
        assertThat(examples.rules().modules()).hasSize(2);
    }

    private static String full() throws IOException {
        return Files.readString(Programs.resource("config/full.yaml"));
    }

    private Config read(String text) throws IOException {
        return read(text.getBytes(UTF_8));
    }

    private Config read(byte[] bytes) throws IOException {
        return ConfigFile.read(Files.write(folder.resolve("ktrail.yaml"), bytes));
    }
}
