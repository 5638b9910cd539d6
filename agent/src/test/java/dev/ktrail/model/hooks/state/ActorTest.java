package dev.ktrail.model.hooks.state;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.ProcessIdentity;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ActorTest {
    private static final String ID = "5f3c0d9e1b7a4c2f8e6d0b9a7c5e3f1d2b4a6c8e0f1d3b5a7c9e2f4d6b8a0c1e";

    @ParameterizedTest
    @CsvSource({
        "/,,",
        "/system.slice/falco.service,                                       falco.service,",
        "/system.slice/system-getty.slice/getty@tty1.service/helper,        getty@tty1.service,",
        "/user.slice/user-1000.slice/user@1000.service/app.slice/a.service, a.service,",
        "/user.slice/user-0.slice/session-3.scope,                          session-3.scope,",
        "/system.slice/docker-ID.scope,                                     docker-ID.scope, ID",
        "/docker/ID,                                                        , ID",
        "/kubepods/burstable/pod0b1c-77/ID,                                 , ID",
        "/kubepods.slice/kubepods-pod1.slice/cri-containerd-ID.scope,       cri-containerd-ID.scope, ID",
        "/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:ID, containerd.service, ID",
        "/machine.slice/libpod-ID.scope/container,                          libpod-ID.scope, ID",
        "/machine.slice/libpod-conmon-ID.scope,                             libpod-conmon-ID.scope,",
        "/lxc.payload.web/system.slice/nginx.service,                       nginx.service, web"
    })
    void aCgroupNamesItsUnitAndContainer(String cgroup, @Nullable String unit, @Nullable String container) {
        Actor actor = new Exits(true)
                .actor(1, 1, new ProcessIdentity(1, 1, "a", null, 0L, cgroup.replace("ID", ID), false, false));

        assertThat(actor.unit()).isEqualTo(unit == null ? null : unit.replace("ID", ID));
        assertThat(actor.container()).isEqualTo(container == null ? null : container.replace("ID", ID));
    }

    @Test
    void aProcessThatGetsAnOldPidIsAnother() {
        Exits exits = new Exits(true);
        Actor first = exits.actor(7, 7, null);
        exits.add(new Exits.Exit(7, 100));
        Actor second = exits.actor(7, 7, null);

        assertThat(first.isProcess(second)).isFalse();
        assertThat(List.of(exits.at(first, 99), exits.at(first, 200), exits.at(second, 200)))
                .extracting(Actor::exited)
                .containsExactly(false, true, false);
    }
}
