package dev.ktrail.perfdata;

import static dev.ktrail.perfdata.PerfFile.CPU;
import static dev.ktrail.perfdata.PerfFile.ID;
import static dev.ktrail.perfdata.PerfFile.IDENTIFIER;
import static dev.ktrail.perfdata.PerfFile.IP;
import static dev.ktrail.perfdata.PerfFile.PLAIN;
import static dev.ktrail.perfdata.PerfFile.SAMPLE_ID_ALL;
import static dev.ktrail.perfdata.PerfFile.TEXT_POKE;
import static dev.ktrail.perfdata.PerfFile.TID;
import static dev.ktrail.perfdata.PerfFile.TIME;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.github.luben.zstd.Zstd;
import dev.ktrail.decode.Context;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.calls.SampleListener;
import dev.ktrail.testing.Programs;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Layouts that no perf in a guest can be made to write: newer ones, and those that need hardware. */
class RecordLayoutsTest {
    /** In the fields that are to be skipped. Taken for a length, it runs off the record. */
    private static final long JUNK = 0x0123456789abcdefL;

    @TempDir
    Path directory;

    private Path save(byte[] bytes) throws IOException {
        return Files.write(directory.resolve("perf.data"), bytes);
    }

    @Test
    void findsTheUsedPartsInAnyLayout() throws IOException {
        Random random = new Random(7);
        for (int round = 0; round < 400; round++) {
            long type = random.nextLong(1 << 25) | IP | TID | TIME;
            int readFormat = random.nextInt(32);
            long branches = random.nextLong(1 << 20);
            ByteBuffer attr = PerfFile.attr(new int[] {104, 128, 144, 176, 512}[round % 5], type, SAMPLE_ID_ALL);
            attr.putLong(32, readFormat)
                    .putLong(72, branches)
                    .putLong(80, 0b111)
                    .putLong(96, 0b10001);
            boolean simd = attr.limit() >= 176 && random.nextBoolean();
            PerfFile file = new PerfFile()
                    .event(simd ? withSimd(attr) : attr)
                    .add(sample(type, readFormat, branches, random.nextBoolean(), simd));

            List<String> seen = describe(save(round % 2 == 0 ? file.asFile() : file.asPipe()));

            assertThat(seen)
                    .as("sample_type %x, read_format %x, branches %x", type, readFormat, branches)
                    .containsExactly("ip 4096 pid 5/6 at 777 cpu " + (has(type, 7) ? 3 : -1)
                            + " stack " + (has(type, 5) ? "[11, 12]" : "[]")
                            + " raw " + (has(type, 10) ? 99 : null)
                            + " register " + (has(type, 18) ? 22 : null));
        }
    }

    private static ByteBuffer withSimd(ByteBuffer attr) {
        return attr.putShort(144, (short) 1);
    }

    /** The ABI, the general registers and, with {@code simd}, three vectors of eight words and two predicates. */
    private static long[] registers(boolean simd, long... general) {
        long[] block = simd ? new long[] {3, 8, 2, 1} : new long[0];
        return Stream.of(new long[] {simd ? 6 : 2}, general, block, junk(simd ? 26 : 0))
                .flatMapToLong(Arrays::stream)
                .toArray();
    }

    /** In the order of the comment on PERF_RECORD_SAMPLE. */
    private static RecordBytes sample(long type, int readFormat, long branches, boolean userPart, boolean simd) {
        RecordBytes sample = new RecordBytes(9, 2);
        BiConsumer<Integer, long[]> field = (bit, words) -> sample.u64(has(type, bit) ? words : new long[0]);
        field.accept(16, new long[] {100});
        sample.u64(4096).u32(5).u32(6).u64(777);
        field.accept(3, junk(1));
        field.accept(6, new long[] {100});
        field.accept(9, junk(1));
        field.accept(7, new long[] {3});
        field.accept(8, junk(1));
        int perValue = 1 + Integer.bitCount(readFormat & 0b10100);
        int times = Integer.bitCount(readFormat & 0b11);
        field.accept(4, has(readFormat, 3) ? counted(3, times + 3 * perValue) : junk(times + perValue));
        field.accept(5, userPart ? new long[] {3, -512, 11, 12} : new long[] {4, 11, 12, -640, JUNK});
        field.accept(10, new long[] {4 | (99L << 32)});
        field.accept(11, counted(2, (has(branches, 17) ? 1 : 0) + 2 * (has(branches, 19) ? 4 : 3)));
        field.accept(12, userPart ? registers(simd, junk(3)) : new long[] {0});
        field.accept(13, userPart ? counted(16, 3) : new long[] {0});
        sample.u64(junk(has(type, 14) || has(type, 24) ? 1 : 0));
        field.accept(15, junk(1));
        field.accept(17, junk(1));
        field.accept(18, registers(simd, 21, 22));
        return sample.u64(junk(Long.bitCount(type & (0b11111 << 19))));
    }

    private static boolean has(long bits, int bit) {
        return ((bits >>> bit) & 1) != 0;
    }

    private static long[] junk(int words) {
        return LongStream.generate(() -> JUNK).limit(words).toArray();
    }

    private static long[] counted(long first, int words) {
        return LongStream.concat(LongStream.of(first), Arrays.stream(junk(words)))
                .toArray();
    }

    private static List<String> describe(Path file) {
        Context context = new Context();
        List<String> seen = new ArrayList<>();
        SampleListener.Hits hits = (sample, _) -> seen.add("ip " + sample.ip()
                + " pid " + sample.record().pid() + "/" + sample.record().tid()
                + " at " + sample.record().timeNs() + " cpu " + context.cpu()
                + " stack " + Arrays.toString(sample.stack())
                + " raw " + (sample.rawLength() == 4 ? sample.record().s32(sample.rawOffset()) : null)
                + " register " + (sample.hasRegister(4) ? sample.register(4) : null));
        seen.addAll(Decoded.replay(
                PerfData.open(file, null, seen::add), context, new SampleListener(context, TimeRange.ALL, hits)));
        return seen;
    }

    /** The bits are those of the sample type, read format, branch type, and the ABIs of both sets of registers. */
    @ParameterizedTest
    @CsvSource({
        "0, 0, 0, 0, 0, [11] raw 99 register 22",
        "0x2000000, 0, 0, 0, 0, [11] raw 99 register null",
        "0, 0x20, 0, 0, 0, [] raw 0 register null",
        "0, 0, 0x100000, 0, 0, [11] raw 99 register null",
        "0, 0, 0, 8, 0, [11] raw 99 register null",
        "0, 0, 0, 0, 8, [11] raw 99 register null"
    })
    void leavesOutWhatMayLieBehindAnUnknownField(
            long type, long read, long branch, long userAbi, long abi, String expected) throws IOException {
        long known = PLAIN | 1 << 4 | 1 << 5 | 1 << 10 | 1 << 11 | 1 << 12 | 1 << 18;
        ByteBuffer attr = PerfFile.attr(176, known | type, SAMPLE_ID_ALL);
        attr.putLong(32, read).putLong(72, branch).putLong(80, 1).putLong(96, 0b10000);
        RecordBytes sample = PerfFile.sample(1, 5, 10, 0).u64(JUNK).u64(junk(Long.bitCount(read)));
        sample.u64(1, 11, 4 | (99L << 32), 0).u64(junk(Long.bitCount(branch)));
        sample.u64(2 | userAbi, JUNK).u64(junk(Long.bitCount(userAbi | type)));
        sample.u64(2 | abi).u64(junk(Long.bitCount(abi))).u64(22);

        assertThat(describe(save(new PerfFile().event(attr).add(sample).asFile())))
                .containsExactly("ip 1 pid 5/5 at 10 cpu 0 stack " + expected);
    }

    @Test
    void refusesASimdBlockWhoseSizeOverflows() throws IOException {
        ByteBuffer attr = PerfFile.attr(176, PLAIN | 1 << 12 | 1 << 18, SAMPLE_ID_ALL);
        PerfFile file = new PerfFile()
                .event(withSimd(attr).putLong(96, 0b10000))
                .add(PerfFile.sample(1, 5, 10, 0).u64(6, 1L << 32, 1L << 32, 0, 0, 2, JUNK));

        assertThat(describe(save(file.asFile()))).containsExactly("a record is malformed");
    }

    /** An export repeats these bytes under an attr that is too short to speak of SIMD. */
    @Test
    void keepsNoTraceOfSimdRegisters() throws IOException {
        ByteBuffer attr = PerfFile.attr(176, PLAIN | 1 << 18, SAMPLE_ID_ALL).putLong(96, 1 | 1L << 32);
        PerfFile file = new PerfFile()
                .event(withSimd(attr))
                .add(PerfFile.sample(1, 5, 10, 0).u64(registers(true, 21, JUNK)));
        Context context = new Context();
        List<Object> seen = new ArrayList<>();
        SampleListener.Hits hits = (sample, _) -> seen.addAll(
                List.of(sample.record().size(), sample.record().u64(40), sample.register(0), sample.hasRegister(32)));

        Decoded.replay(
                PerfData.open(save(file.asFile()), null, _ -> {}),
                context,
                new SampleListener(context, TimeRange.ALL, hits));

        assertThat(seen).containsExactly(56, 2L, 21L, false);
    }

    @Test
    void tellsEventsApartByAPlainIdAndTakesTheCpuFromTheIndex() throws IOException {
        long type = IP | TID | TIME | ID;
        PerfFile file = new PerfFile()
                .event(PerfFile.attr(64, type, SAMPLE_ID_ALL))
                .event(PerfFile.attr(64, type, SAMPLE_ID_ALL).putLong(8, 2))
                .add(new RecordBytes(69, 0).u64(2, 100, 0, 4, -1, 101, 1, 9, -1))
                .add(new RecordBytes(9, 2).u64(1).u32(5).u32(5).u64(20, 101))
                .add(new RecordBytes(9, 2).u64(1).u32(5).u32(5).u64(10, 100))
                .add(new RecordBytes(9, 2).u64(1).u32(5).u32(5).u64(30, 555));

        Decoded decoded = Decoded.of(save(file.asFile()));

        assertThat(decoded.ofType("sample"))
                .extracting("probe", "cpu")
                .containsExactly(tuple("cpu-clock", 4L), tuple("page-faults", 9L));
        assertThat(decoded.damage()).containsExactly("a sample is of no event that the file lists");
        assertThat(decoded.ofType("gap")).extracting("reason", "count").containsExactly(tuple("damaged", 1L));
    }

    @Test
    void findsTheTrailerOfAnInflatedRecordThoughStaleBytesNameAnotherEvent() throws IOException {
        RecordBytes poke = RecordBytes.poke(-4096, new byte[] {1}, new byte[] {2})
                .u32(5)
                .u32(6)
                .u64(777, 101);
        PerfFile file = new PerfFile()
                .event(PerfFile.attr(128, PLAIN, SAMPLE_ID_ALL))
                .event(PerfFile.attr(128, IDENTIFIER | TID | TIME, SAMPLE_ID_ALL | TEXT_POKE))
                .add(poke.u64(100, 888, 1, 100));

        assertThat(Decoded.of(save(file.asFile())).lines())
                .extracting("type", "tid", "mono_ns", "new")
                .containsExactly(tuple("text_poke", 6L, "777", "02"));
    }

    @Test
    void readsARealCaptureOfTheInflatedSizeAsTheOtherListenerSawIt() {
        Decoded inflated = Decoded.of(Programs.resource("interop/older-listener.data"));
        Decoded sound = Decoded.of(Programs.resource("interop/newer-listener-zstd.data"));

        // Sixteen is what perf script counts in either file.
        assertThat(pokes(inflated)).hasSize(16).isEqualTo(pokes(sound));
        assertThat(inflated.damage()).isEmpty();
    }

    private static List<String> pokes(Decoded decoded) {
        return decoded.ofType("text_poke").stream()
                .map(poke -> Stream.of("cpu", "tid", "comm", "address", "old", "new")
                        .map(poke::get)
                        .toList()
                        .toString())
                .toList();
    }

    @Test
    void keepsTheFileOrderOfRecordsWithoutTimes() throws IOException {
        PerfFile file = new PerfFile()
                .event(PerfFile.attr(128, IP | TID | CPU, 0))
                .add(new RecordBytes(9, 2).u64(1).u32(5).u32(5).u64(1))
                .add(RecordBytes.comm(5, 5, "renamed"))
                .add(new RecordBytes(9, 2).u64(2).u32(5).u32(5).u64(0));

        Decoded decoded = Decoded.of(save(file.asFile()));

        assertThat(decoded.ofType("sample"))
                .extracting("address", "comm")
                .containsExactly(tuple("0x1", null), tuple("0x2", "renamed"));
        assertThat(decoded.context().features()).extracting("name", "available").contains(tuple("timestamps", false));
    }

    @ParameterizedTest
    @ValueSource(ints = {81, 83})
    void joinsRecordsThatStraddleCompressedPieces(int type) throws IOException {
        PerfFile inner = PerfFile.plain();
        // More than a window of output from each piece of input.
        IntStream.rangeClosed(1, 20_000).forEach(time -> inner.add(PerfFile.sample(1, 5, time, 0)));
        byte[] packed = Zstd.compress(inner.records());
        PerfFile file = PerfFile.plain();
        for (int from = 0; from < packed.length; from += 9001) {
            byte[] piece = Arrays.copyOfRange(packed, from, Math.min(packed.length, from + 9001));
            file.add(
                    type == 81
                            ? new RecordBytes(81, 0).raw(piece)
                            : new RecordBytes(83, 0)
                                    .u64(piece.length)
                                    .raw(piece)
                                    .pad());
        }

        assertThat(describe(save(file.asFile())))
                .hasSize(20_000)
                .last()
                .asString()
                .contains(" at 20000 ");
    }

    @Test
    void stepsOverAuxiliaryDataAndUnknownRecords() throws IOException {
        PerfFile file = PerfFile.plain()
                .add(new RecordBytes(71, 0).u64(300_000, 0, 0, 0, 0))
                .raw(new byte[300_000])
                .add(new RecordBytes(55, 0).u64(JUNK), new RecordBytes(200, 0).u64(JUNK), PerfFile.sample(1, 5, 10, 0));

        assertThat(describe(save(file.asPipe()))).singleElement().asString().contains(" at 10 ");
    }
}
