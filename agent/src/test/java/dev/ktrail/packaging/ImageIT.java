package dev.ktrail.packaging;

import static org.assertj.core.api.Assertions.assertThat;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.model.Bind;
import com.github.dockerjava.api.model.Capability;
import com.github.dockerjava.api.model.HostConfig;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.cyclonedx.exception.ParseException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.testcontainers.containers.Container.ExecResult;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.startupcheck.OneShotStartupCheckStrategy;
import org.testcontainers.containers.wait.strategy.Wait;
import org.yaml.snakeyaml.Yaml;

/** The image on a real engine: the one that DOCKER_HOST names, which ./check starts. */
@Tag("container")
class ImageIT {
    private static final String IMAGE = "ktrail-test:" + UUID.randomUUID();
    private static final String STORE = "/var/lib/ktrail";

    @BeforeAll
    static void buildImage() {
        assertThat(System.getenv("DOCKER_HOST"))
                .as("DOCKER_HOST; run this through ./check")
                .isNotEmpty();
        Await.until("the engine", () -> Command.of("docker", "version").run().status() == 0);
        Command.of(Ktrail.root().resolve("containers/image/build"), IMAGE)
                .env("KTRAIL_DIST", Ktrail.dist())
                .run()
                .ok();
    }

    @AfterAll
    static void removeImage() {
        if (System.getenv("DOCKER_HOST") != null) {
            Command.of("docker", "rmi", "--force", IMAGE).run();
        }
    }

    @Test
    void recordsServesMetricsAndSurvivesAKillOnTheSameVolume() {
        Path store = Scratch.directory("volume");
        try (GenericContainer<?> first = probing(store)) {
            first.start();
            exec(first, "/knock", "30").ok();
            Await.until(
                    "30 hits in the metrics",
                    () -> get(first, "metrics").stdout().matches("(?s).*\nktrail_probe_hits_total\\S+ 30\\.0\n.*"));
            awaitStored(first, Knock.upTo(30));
            first.getDockerClient().killContainerCmd(first.getContainerId()).exec();
        }
        // Both recorders are pid 1, so a lock that only asks whether its owner lives would block this one.
        try (GenericContainer<?> second = probing(store)) {
            second.start();
            exec(second, "/knock", "12").ok();
            awaitStored(
                    second,
                    Stream.concat(Knock.upTo(30).stream(), Knock.upTo(12).stream())
                            .toList());
            assertThat(second.getLogs().lines()).allMatch(line -> !line.contains("WARNING"));
        }
    }

    @Test
    void filtersOnArgumentsWithTracefsMountedAndDemangles() {
        try (GenericContainer<?> container = recorder("/sys/kernel/tracing:/sys/kernel/tracing")
                .withCreateContainerCmdModifier(create -> create.getHostConfig()
                        .withTmpFs(Map.of(STORE, ""))
                        .withSecurityOpts(List.of("apparmor=unconfined")))
                .withCommand("record", "-o", STORE, "-e", Knock.probe("/knock"), "--filter", "number > 27")) {
            container.start();
            exec(container, "/knock", "30").ok();
            awaitStored(container, List.of(28L, 29L));
            assertThat(exec(container, "c++filt", "_Z4takei").ok().lines()).containsExactly("take(int)");
            // Otherwise it would be killed, and leave its definition to the next start.
            container
                    .getDockerClient()
                    .stopContainerCmd(container.getContainerId())
                    .exec();
        }
    }

    @Test
    void namesTheMissingCapability() {
        try (GenericContainer<?> container = container(host -> {})
                .withCommand("record", "-o", STORE, "-e", Knock.probe("/knock"))
                .withStartupCheckStrategy(
                        new OneShotStartupCheckStrategy() {
                            @Override
                            public StartupStatus checkStartupState(DockerClient client, String id) {
                                StartupStatus status = super.checkStartupState(client, id);
                                return status == StartupStatus.FAILED ? StartupStatus.SUCCESSFUL : status;
                            }
                        }.withTimeout(Await.PATIENCE))) {
            container.start();
            assertThat(container.getCurrentContainerInfo().getState().getExitCodeLong())
                    .isEqualTo(1);
            assertThat(container.getLogs()).contains("SYS_ADMIN").doesNotContain("\tat ");
        }
    }

    @Test
    void theDaemonSetsArgumentsConfigAndProbesFitTheImage() throws IOException {
        List<Object> manifests = new ArrayList<>();
        new Yaml()
                .loadAll(Files.readString(Ktrail.root().resolve("containers/daemonset.yaml")))
                .forEach(manifests::add);
        Path config = Scratch.directory("config");
        Files.writeString(config.resolve("ktrail.yaml"), (String) at(manifests, 1, "data", "ktrail.yaml"));
        Object pod = at(manifests, 2, "spec", "template", "spec", "containers", 0);
        assertThat(at(pod, "image"))
                .isEqualTo(Ktrail.run("--version").ok().stdout().strip().replace(' ', ':'));
        assertThat(at(pod, "ports", 0, "containerPort")).isEqualTo(9977);

        String[] args = ((List<?>) at(pod, "args")).toArray(String[]::new);
        try (GenericContainer<?> container =
                recorder(config + ":/etc/ktrail:ro").withCommand(args)) {
            container.start();
            for (String probe : List.of("startupProbe", "livenessProbe", "readinessProbe")) {
                String path = (String) at(pod, probe, "httpGet", "path");
                Await.until(probe, () -> get(container, path.substring(1)).status() == 0);
            }
        }
    }

    @Test
    void itsNoticesCoverTheDistributionAndTheSystemsFiles(@TempDir Path root) throws IOException, ParseException {
        String script = """
                container=$(docker create "$1")
                docker export "$container" | tar -x --exclude=dev
                docker rm --volumes "$container"
                """;
        Command.shell(script, IMAGE).in(root).run().ok();
        ThirdParties listed = new ThirdParties(root.resolve("opt/ktrail"), root.resolve("usr/share/doc/ktrail"));
        listed.assertBillListsEveryFile();
        listed.assertNoticesAreComplete();
        listed.assertSystemFilesAreListed(root);
    }

    private static GenericContainer<?> probing(Path store) {
        return recorder(store + ":" + STORE)
                .withCommand("record", "--config", "/etc/ktrail/ktrail.yaml", "-e", Knock.probe("/knock"));
    }

    private static GenericContainer<?> recorder(String bind) {
        return container(host -> host.withCapAdd(Capability.SYS_ADMIN, Capability.IPC_LOCK, Capability.SYSLOG)
                        .withBinds(Bind.parse(bind), knock()))
                .waitingFor(Wait.forLogMessage("(?s)ktrail: recording.*", 1).withStartupTimeout(Await.PATIENCE));
    }

    private static GenericContainer<?> container(Consumer<HostConfig> settings) {
        return new GenericContainer<>(IMAGE)
                .withImagePullPolicy(_ -> false)
                .withNetworkMode("none")
                .withEnv("KTRAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
                .withCreateContainerCmdModifier(create -> settings.accept(
                        create.getHostConfig().withReadonlyRootfs(true).withBinds(knock())));
    }

    private static Bind knock() {
        return Bind.parse(Knock.program() + ":/knock:ro");
    }

    private static void awaitStored(GenericContainer<?> container, List<Long> expected) {
        List<Object> stored = Await.value(
                "every hit in the store",
                () -> Optional.of(Knock.numbers(exec(container, "ktrail", "decode", STORE, "--format", "json")
                                .ok()
                                .stdout()))
                        .filter(numbers -> numbers.size() >= expected.size()));
        assertThat(stored).isEqualTo(expected);
    }

    private static Result get(GenericContainer<?> container, String path) {
        return exec(container, "wget", "-qO-", "http://127.0.0.1:9977/" + path);
    }

    private static Result exec(GenericContainer<?> container, String... command) {
        try {
            ExecResult result = container.execInContainer(command);
            return new Result(String.join(" ", command), result.getExitCode(), result.getStdout(), result.getStderr());
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static Object at(Object tree, Object... path) {
        Object node = tree;
        for (Object step : path) {
            node = step instanceof Integer index ? ((List<?>) node).get(index) : ((Map<?, ?>) node).get(step);
        }
        return node;
    }
}
