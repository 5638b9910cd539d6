package dev.ktrail.daemon;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ktrail.capture.Target;
import dev.ktrail.daemon.config.Config;
import dev.ktrail.daemon.probes.ProbeOptions;
import dev.ktrail.daemon.probes.ProbeStatus;
import dev.ktrail.format.fact.HostRules;
import dev.ktrail.inventory.Inventory;
import dev.ktrail.journal.Retention;
import dev.ktrail.probe.ProbeRequest;
import dev.ktrail.probe.ProbeResolver;
import dev.ktrail.testing.Await;
import dev.ktrail.worker.Role;
import java.nio.file.Path;
import java.time.Duration;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A session in this process, with the test as its control thread and its clock. */
class SessionIT {
    private final List<String> said = new CopyOnWriteArrayList<>();
    private volatile long aheadNs;
    private Session session;

    @TempDir
    Path dir;

    @BeforeEach
    void start() throws Exception {
        Settings settings = settings(List.of(), Duration.ofSeconds(60));
        Target target = new Target.Everything();
        ProbeResolver resolver = Targets.resolver(settings, target);
        session = new Session(
                settings, "test", new StoreAccess(settings.store(), said::add), target, resolver, new Driver());
        LiveDecoder.Audience audience = new LiveDecoder.Audience(List.of(_ -> {}), List.of(), List.of());
        session.start(settings, List.of(), audience, new Patience(() -> null, said::add));
    }

    @AfterEach
    void stop() throws Exception {
        assertThat(session.stop("done")).isTrue();
    }

    @Test
    void aStatusThatNoWorkerHasConfirmedLatelyIsNotHealthy() {
        Await.until("the model to catch up", () -> session.status(true).modelIsCurrent());
        aheadNs = Duration.ofMinutes(2).toNanos();
        Status status = session.status(true);
        assertThat(status.workers())
                .containsKeys(Role.DRAIN, Role.STORE, Role.MODEL)
                .doesNotContainValue(true);
        assertThat(status).returns(false, Status::capturing).returns(false, Status::storeUp);
        assertThat(status.modelIsCurrent()).isFalse();
        assertThat(status.modelLag()).isGreaterThan(Duration.ofMinutes(2));
    }

    @Test
    void aReloadThatFailsUnexpectedlyChangesNothing() throws Exception {
        Config.Probe hot = new Config.Probe(new ProbeRequest(Workloads.hotProbe(), null), false);
        List<Config.Probe> breaking = new AbstractList<>() {
            private int reads;

            @Override
            public Config.Probe get(int index) {
                if (reads++ > 0) {
                    throw new IllegalStateException("a bug");
                }
                return hot;
            }

            @Override
            public int size() {
                return 1;
            }
        };
        assertThatIllegalStateException().isThrownBy(() -> session.prepareReload(settings(breaking, Duration.ZERO)));
        assertThat(session.status(true).probes()).isEmpty();
        assertThat(session.status(true).features()).doesNotContainKey("text_scan");

        session.prepareReload(settings(new ArrayList<>(List.of(hot)), Duration.ZERO))
                .commit();
        session.tick();
        assertThat(session.status(true).probes()).singleElement().returns(true, ProbeStatus::attached);
        assertThat(session.status(true).features()).containsEntry("text_scan", false);
        assertThat(said).anyMatch(line -> line.startsWith("text_scan is unavailable"));
    }

    private Settings settings(List<Config.Probe> probes, Duration verifyInterval) {
        return new Settings(
                new Settings.Store(dir.resolve("rec"), Settings.Existing.CONTINUE, Retention.DEFAULT, null),
                probes,
                new ProbeOptions(false, false, false, null, null),
                new Settings.Subject(null, null, List.of()),
                0,
                0,
                0,
                new Inventory.Settings(Duration.ofSeconds(10), verifyInterval),
                null,
                HostRules.NONE);
    }

    private final class Driver implements Session.Driver {
        @Override
        public void say(String message) {
            said.add(message);
        }

        @Override
        public void wake() {}

        @Override
        public long nowNs() {
            return System.nanoTime() + aheadNs;
        }
    }
}
