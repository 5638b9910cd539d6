package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpellingsTest {
    /** The kernel cuts a process's name at 15 bytes, but shows a kernel thread's whole. */
    @ParameterizedTest
    @CsvSource({
        "execsnoop-libbpf,     execsnoop-libbp,      true",
        "execsnoop-libbpf*,    execsnoop-libbp,      true",
        "rcu_tasks_rude_kthread, rcu_tasks_rude_kthread, true",
        "execsnoop-libbpf,     execsnoop-libb,       false",
        "execsnoop,            execsnoop-libbp,      false"
    })
    void aLongNameAlsoMatchesWhatTheKernelKeepsOfIt(String typed, String comm, boolean matches) {
        assertThat(Spellings.comms(List.of(typed)).stream().anyMatch(glob -> glob.matches(comm)))
                .isEqualTo(matches);
    }
}
