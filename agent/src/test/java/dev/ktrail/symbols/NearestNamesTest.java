package dev.ktrail.symbols;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class NearestNamesTest {
    private static final List<String> NAMES =
            List.of("vfs_readv", "vfs_read", "vfs_write", "do_sys_openat2", "__x64_sys_openat");

    @Test
    void putsTheFewestEditsFirstAndCountsASwapAsOne() {
        assertThat(NearestNames.among("vfs_raed", NAMES).names()).containsExactly("vfs_read", "vfs_readv");
    }

    @Test
    void offersNamesThatHoldTheWordPreferringThoseThatEndInIt() {
        assertThat(NearestNames.among("OPENAT", NAMES).question())
                .isEqualTo(" Did you mean __x64_sys_openat, do_sys_openat2?");
    }

    @Test
    void keepsQuietWhenNothingIsNear() {
        assertThat(NearestNames.among("schedule", NAMES).question()).isEmpty();
    }
}
