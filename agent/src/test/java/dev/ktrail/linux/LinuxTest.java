package dev.ktrail.linux;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.format.Page;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Running;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LinuxTest {
    @Test
    void cpuListsMayBeSparse() {
        assertThat(Cpus.parse("0,2-4,223\n").stream()).containsExactly(0, 2, 3, 4, 223);
        assertThat(Cpus.parse("\n").isEmpty()).isTrue();
    }

    @Test
    void errnoSurvivesTheWayBackIntoJava() {
        assertThatThrownBy(() -> Descriptor.openDirectory(Path.of("/proc/self/stat")))
                .hasMessageStartingWith("open: ENOTDIR (");
        assertThatThrownBy(() -> Descriptor.pin(Path.of("/proc/self/nothing")))
                .hasMessageStartingWith("open: ENOENT (");
    }

    @Test
    void aClosedMappingThrowsInsteadOfCrashing() throws ErrnoException {
        Mapping mapping = Mapping.anonymous(2 * Page.BYTES);
        ByteBuffer bytes = mapping.buffer().put(0, (byte) 1).put(Page.BYTES, (byte) 2);
        mapping.discardFrom(Page.BYTES);
        assertThat(new byte[] {bytes.get(0), bytes.get(Page.BYTES)}).containsExactly(1, 0);
        mapping.close();
        assertThatThrownBy(() -> bytes.get(0)).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void aProcessNameCannotConfuseTheFieldsAfterIt() {
        String name = "a) Z 1 (b\n";
        try (Running shell = Command.shell("printf %s \"$1\" > /proc/$$/comm; echo named; sleep 600; :", name)
                .start()) {
            shell.awaitStdout("named");
            int pid = (int) shell.pid();
            Proc.Stat stat = Proc.stat(pid, pid);
            assertThat(stat.comm()).isEqualTo(name).isEqualTo(Proc.comm(pid, pid));
            assertThat(stat.parentPid()).isEqualTo(ProcessHandle.current().pid());
            assertThat(stat.ended()).isFalse();
        }
    }
}
