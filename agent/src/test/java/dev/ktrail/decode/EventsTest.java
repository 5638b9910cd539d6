package dev.ktrail.decode;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.perf.RecordBytes;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class EventsTest {
    private final Events events = new Events();

    @Test
    void retiresTheIdsOfEarlierOpenings() {
        open("quiet", 1L);
        for (long id = 10; id < 1000; id++) {
            // As when one CPU comes and goes, and the other's event stays.
            open("busy", 2L, id);
        }

        assertThat(LongStream.range(0, 1000).filter(id -> events.byId(id) != null))
                .containsExactly(1L, 2L, 996L, 997L, 998L, 999L);
    }

    private void open(String name, Long... ids) {
        events.fact(new EventDefinition(
                name,
                "kprobe:" + name,
                EventDefinition.Kind.KPROBE,
                name,
                0,
                null,
                List.of(),
                null,
                null,
                null,
                RecordBytes.attr(0, 0),
                List.of(ids)));
    }
}
