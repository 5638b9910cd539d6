package dev.ktrail.format.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.AlphaChars;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import net.jqwik.api.constraints.StringLength;

class PerfRecordTest {

    @Property(seed = "20", tries = 300)
    void findsAPokesTrailerHoweverManyListenersInflatedIt(
            @ForAll @Size(max = 400) byte[] before,
            @ForAll @Size(max = 400) byte[] after,
            @ForAll @IntRange(max = 3) int earlierListeners) {
        PerfRecord record = view(RecordBytes.poke(-4096, before, after)
                .trailer(7, 8, 99)
                .raw(stale(earlierListeners))
                .build());

        assertThat(record.pid()).isEqualTo(7);
        assertThat(record.tid()).isEqualTo(8);
        assertThat(record.timeNs()).isEqualTo(99);
        assertThat(TextPoke.of(record).address()).isEqualTo(-4096);
        assertThat(TextPoke.of(record).oldBytes()).isEqualTo(before);
        assertThat(TextPoke.of(record).newBytes()).isEqualTo(after);
    }

    @Property(seed = "17", tries = 300)
    void findsAKsymbolsTrailerHoweverManyListenersInflatedIt(
            @ForAll @AlphaChars @StringLength(max = 512) String name, @ForAll @IntRange(max = 3) int earlierListeners) {
        PerfRecord record = view(RecordBytes.ksymbol(-8192, 229, 2, true, name)
                .trailer(7, 8, 99)
                .raw(stale(earlierListeners))
                .build());

        assertThat(record.timeNs()).isEqualTo(99);
        assertThat(Ksymbol.of(record)).isEqualTo(new Ksymbol(-8192, 229, Ksymbol.KIND_OOL, true, name));
    }

    @Example
    void findsAnInflatedBpfEventsTrailer() {
        PerfRecord record = view(new RecordBytes(18, 0)
                .u16(1)
                .u16(0)
                .u32(-2)
                .u64(0x0807060504030201L)
                .trailer(7, 8, 99)
                .raw(stale(1))
                .build());

        assertThat(record.timeNs()).isEqualTo(99);
        assertThat(BpfEvent.of(record)).isEqualTo(new BpfEvent(BpfEvent.LOAD, 4294967294L, "0102030405060708"));
    }

    @Example
    void takesTheLargestRecord() {
        PerfRecord record = view(
                new RecordBytes(200, 0).raw(new byte[65_496]).trailer(7, 8, 99).build());

        assertThat(record.size()).isEqualTo(65_528);
        assertThat(record.timeNs()).isEqualTo(99);
    }

    @Example
    void refusesSizeZeroAndASizePastTheEnd() {
        byte[] whole = RecordBytes.sample(1, 2, 3, 4, 5).build();

        assertThat(new PerfRecord().moveTo(buffer(new byte[64]), 0)).isFalse();
        assertThat(new PerfRecord().moveTo(buffer(Arrays.copyOf(whole, 39)), 0)).isFalse();
    }

    @Example
    void aPokeThatClaimsMoreBytesThanItHasIsMalformed() {
        byte[] poke = new RecordBytes(20, 1)
                .u64(1)
                .u16(5)
                .u16(500)
                .pad()
                .trailer(7, 8, 99)
                .build();
        PerfRecord record = new PerfRecord();

        assertThat(record.moveTo(buffer(poke), 0)).isTrue();
        assertThat(record.wellFormed()).isFalse();
    }

    private static byte[] stale(int listeners) {
        byte[] stale = new byte[16 * listeners];
        Arrays.fill(stale, (byte) 0x5a);
        return stale;
    }

    private static ByteBuffer buffer(byte[] bytes) {
        return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static PerfRecord view(byte[] bytes) {
        PerfRecord record = new PerfRecord();
        assertThat(record.moveTo(buffer(bytes), 0)).isTrue();
        assertThat(record.wellFormed()).isTrue();
        return record;
    }
}
