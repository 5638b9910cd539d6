package dev.ktrail.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Decoder;
import dev.ktrail.decode.Listener;
import dev.ktrail.format.Batch;
import dev.ktrail.format.KtrailException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ReadAheadTest {
    private final KtrailException fault = new KtrailException("fault");

    @Test
    void aFailedReadingComesAfterAllThatWasRead() {
        List<Long> heard = new ArrayList<>();

        assertThatThrownBy(() -> hearingMarks(heard::add).run(sink -> {
                    assertThat(LongStream.range(0, 1000)
                                    .mapToObj(Batch.Mark::new)
                                    .allMatch(sink))
                            .isTrue();
                    throw fault;
                }))
                .isSameAs(fault);

        assertThat(heard).isEqualTo(LongStream.range(0, 1000).boxed().toList());
    }

    @Test
    void anErrorBeforeAnyBatchIsThrownAsItIs() {
        Error full = new OutOfMemoryError();

        assertThatThrownBy(() -> hearingMarks(_ -> {}).run(_ -> {
                    throw full;
                }))
                .isSameAs(full);
    }

    @Test
    void aFailedListenerEndsAReadingThatIsNotFarAhead() {
        AtomicLong read = new AtomicLong();
        ReadAhead failing = hearingMarks(_ -> {
            throw fault;
        });

        assertThatThrownBy(() -> failing.run(sink -> {
                    while (sink.test(new Batch.Mark(read.get()))) {
                        read.incrementAndGet();
                    }
                }))
                .isSameAs(fault);

        assertThat(read).hasValueLessThan(1000);
    }

    private static ReadAhead hearingMarks(LongConsumer marks) {
        return new ReadAhead(new Decoder(new Context(), new Listener() {
            @Override
            public void advance(long monoNs) {
                marks.accept(monoNs);
            }
        }));
    }
}
