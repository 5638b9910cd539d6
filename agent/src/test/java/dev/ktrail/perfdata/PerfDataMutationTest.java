package dev.ktrail.perfdata;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Listener;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.KtrailException;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.output.export.PerfExport;
import dev.ktrail.output.export.PerfettoExport;
import dev.ktrail.output.records.RecordPrinter;
import dev.ktrail.output.report.Report;
import dev.ktrail.perfdata.file.FileFormat;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Programs;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Whatever is done to a file, reading and exporting it ends in an answer or in a message for the user. For a longer
 * search, set {@code -Dktrail.mutations} and {@code -Dktrail.seed}.
 */
class PerfDataMutationTest {
    private static final int MUTATIONS = Integer.getInteger("ktrail.mutations", 120);
    private static final long[] EXTREMES = {
        0, 1, -1, 7, 0xffff, Integer.MAX_VALUE, Integer.MIN_VALUE, Long.MAX_VALUE, Long.MIN_VALUE
    };

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "older-listener.data",
                "newer-listener-zstd.data",
                "pipe-zstd.data",
                "perf-7.3/deferred.data",
                "export"
            })
    void survivesMutations(String name) throws IOException {
        Path original = Programs.resource("interop/" + (name.equals("export") ? "older-listener.data" : name));
        assertThat(useInEveryWay(original)).isEmpty();
        byte[] sound = Files.readAllBytes(name.equals("export") ? directory.resolve("export") : original);
        Random random = new Random(Long.getLong("ktrail.seed", 1));
        int noticed = 0;
        for (int round = 0; round < MUTATIONS; round++) {
            Path file = Files.write(directory.resolve("mutant"), mutate(sound, random));
            try {
                noticed += useInEveryWay(file).isEmpty() ? 0 : 1;
            } catch (KtrailException e) {
                assertThat(e).hasMessageStartingWith("cannot ");
            } catch (RuntimeException | AssertionError e) {
                throw new AssertionError("mutation " + round + " of " + name, e);
            }
        }
        assertThat(noticed).isGreaterThan(MUTATIONS / 10);
    }

    /** Favours both ends, where the structure is, over the task records in between. */
    private static byte[] mutate(byte[] sound, Random random) {
        ByteBuffer bytes = ByteBuffer.wrap(sound.clone()).order(ByteOrder.LITTLE_ENDIAN);
        for (int edits = 1 + random.nextInt(12); edits > 0; edits--) {
            int near = random.nextInt(1 + random.nextInt(sound.length - 8));
            int at = random.nextBoolean() ? near : sound.length - 8 - near;
            long extreme = EXTREMES[random.nextInt(EXTREMES.length)];
            switch (random.nextInt(4)) {
                case 0 -> bytes.putLong(at & ~7, extreme);
                case 1 -> bytes.putInt(at & ~3, (int) extreme);
                case 2 -> bytes.put(at, (byte) random.nextInt(100));
                default -> bytes.put(at, (byte) (bytes.get(at) ^ (1 << random.nextInt(8))));
            }
        }
        return FileFormat.array(bytes.limit(random.nextInt(8) == 0 ? random.nextInt(sound.length) : sound.length));
    }

    private List<String> useInEveryWay(Path path) throws IOException {
        PerfData recording = PerfData.open(path, null, _ -> {});
        Context context = new Context();
        ByteArrayOutputStream trace = new ByteArrayOutputStream();
        Out traceOut = new Out(trace);
        Files.deleteIfExists(directory.resolve("export"));
        try (FileChannel file =
                FileChannel.open(directory.resolve("export"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            PerfExport perf = new PerfExport(context, TimeRange.ALL, file);
            PerfettoExport perfetto = new PerfettoExport(context, TimeRange.ALL, traceOut);
            Report report = new Report(context, TimeRange.ALL, false);
            List<String> damage = Decoded.replay(
                    recording,
                    context,
                    Listener.all(
                            new RecordPrinter(
                                    context,
                                    TimeRange.ALL,
                                    OutputFormat.TEXT,
                                    new Out(OutputStream.nullOutputStream())),
                            perfetto.listener(),
                            report.listener(),
                            perf));
            report.write(new Out(OutputStream.nullOutputStream()), List.of(), "test");
            perf.finish();
            perfetto.finish();
            traceOut.flush();
            assertThat(Json.object(trace.toString(StandardCharsets.UTF_8))).containsKey("traceEvents");
            return damage;
        }
    }
}
