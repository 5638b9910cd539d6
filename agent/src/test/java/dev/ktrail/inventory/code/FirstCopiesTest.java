package dev.ktrail.inventory.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.ktrail.format.fact.CodeCheck;
import dev.ktrail.format.fact.CodeCheck.Deviation;
import dev.ktrail.inventory.vendor.Deviations;
import dev.ktrail.inventory.vendor.LiveKernel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Code that has no file, against its first reading and the records since. */
@Tag("slow")
class FirstCopiesTest {
    private static final long START = 0xffffffffc0100000L;
    private static final List<FirstCopies.Subject> PROGRAM = List.of(new FirstCopies.Subject(
            new Deviations(CodeCheck.Region.BPF, CodeCheck.Reference.RECORDING, null, 0, true),
            new CodeCheck.Span(START, 64),
            1));

    private final byte[] memory = new byte[64];
    private final LiveKernel kernel = new LiveKernel(
            (address, into) -> System.arraycopy(memory, (int) (address - START), into, 0, into.length), null, null);
    private final List<RecordedChanges.Change> records = new ArrayList<>();
    private boolean whole = true;
    private final FirstCopies copies = new FirstCopies(this::news);

    @Test
    void aPokeExplainsItsOwnBytesAndAGapThoseThatAreNew() throws InterruptedException {
        assertThat(compare(copies)).isEmpty();
        memory[8] = 1;
        memory[24] = 2;
        records.add(new RecordedChanges.Change(System.nanoTime(), START + 8, new byte[] {1}));
        assertThat(compare(copies)).extracting("place.address", "afterGap").containsExactly(tuple(START + 24, false));

        whole = false;
        memory[40] = 3;
        List<Deviation> standing = compare(copies);
        assertThat(standing)
                .extracting("place.address", "afterGap")
                .containsExactly(tuple(START + 24, false), tuple(START + 40, true));

        assertThat(compare(new FirstCopies(this::news, copies.stored(PROGRAM), standing)))
                .extracting("place.address", "afterGap")
                .containsExactly(tuple(START + 24, false));
    }

    @Test
    void otherCodeOfTheSameNameAndPlaceIsNoChange() throws InterruptedException {
        compare(copies);
        Arrays.fill(memory, (byte) 0x90);
        records.add(new RecordedChanges.Change(System.nanoTime(), START, new byte[0]));
        assertThat(compare(copies)).isEmpty();
        assertThat(compare(copies)).isEmpty();
        assertThat(copies.has(PROGRAM.getFirst())).isTrue();
    }

    @Test
    void aListingThatFailedCostsNoFirstReading() throws InterruptedException {
        compare(copies);
        memory[8] = 1;
        copies.compare(kernel, List.of(), false, () -> _ -> true);
        assertThat(compare(copies)).hasSize(1);
    }

    private RecordedChanges.News news(long untilNs) {
        List<RecordedChanges.Change> heard =
                records.stream().filter(change -> change.timeNs() <= untilNs).toList();
        records.removeAll(heard);
        return new RecordedChanges.News(heard, whole);
    }

    private List<Deviation> compare(FirstCopies some) throws InterruptedException {
        return some.compare(kernel, PROGRAM, true, () -> _ -> true);
    }
}
