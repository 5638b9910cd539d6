package dev.ktrail.output.export;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.decode.Context;
import dev.ktrail.decode.Runs;
import dev.ktrail.decode.TimeRange;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.KernelSymbolTable;
import dev.ktrail.format.perf.RecordBytes;
import dev.ktrail.model.calls.HotCalls;
import dev.ktrail.model.stacks.StackCollector;
import dev.ktrail.model.stacks.StackTree;
import dev.ktrail.output.Out;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FoldedTest {
    private static final long KERNEL = 0xffffffff81000000L;

    private static List<String> fold(List<Batch> batches, int maxNodes, boolean addresses) {
        Context context = new Context();
        StackTree tree = new StackTree(maxNodes);
        Runs.decode(context, new StackCollector(context, TimeRange.ALL, _ -> true, addresses, tree), batches);
        return new String(Out.render(out -> Folded.write(tree, out)), StandardCharsets.UTF_8)
                .lines()
                .toList();
    }

    /** A run with a timer, in which thread 7 has an awkward name. */
    private static List<Batch> timer(Batch... more) {
        String symbols = "%x T outer\n%x T inner\n%x T _etext\n".formatted(KERNEL, KERNEL + 0x10, KERNEL + 0x20);
        EventDefinition timer = Runs.stackedEvent("t", "cpu-clock", EventDefinition.Kind.OTHER);
        List<Batch> batches = new ArrayList<>(List.of(
                Runs.start(),
                Runs.note(
                        RecordStream.CHANGES,
                        0,
                        new KernelSymbolTable(Blob.of(symbols.getBytes(StandardCharsets.UTF_8)))),
                Runs.note(RecordStream.SAMPLES, 0, timer),
                RecordBytes.batch(
                        RecordStream.TASKS,
                        0,
                        RecordBytes.comm(7, 7, "a;b\nc").trailer(7, 7, 1).build())));
        batches.addAll(List.of(more));
        return batches;
    }

    private static Batch hit(long timeNs, long... chain) {
        return RecordBytes.batch(
                RecordStream.SAMPLES,
                0,
                RecordBytes.sample(1, chain[0], 7, 7, timeNs)
                        .u64(chain.length)
                        .u64(chain)
                        .build());
    }

    @Test
    void countsStacksOutermostFirstAndNamesAReturnAddressAfterItsCall() {
        List<Batch> batches = timer(
                hit(10, KERNEL + 0x10, KERNEL + 0x10, -512, 0x4000),
                hit(11, KERNEL + 0x14, KERNEL + 0x08, -512, 0x4000),
                hit(12, KERNEL + 0x04, -512, 0x4000));

        assertThat(fold(batches, 100, true))
                .containsExactly("a:b\\x0ac;0x4000;outer 1", "a:b\\x0ac;0x4000;outer;inner 2");
        assertThat(fold(batches, 100, false)).allMatch(line -> line.contains(";[unknown];"));
    }

    @Test
    void followsCodeThatIsReplacedAtOneAddress() {
        long address = 0xffffffffc0000000L;
        List<Batch> batches = timer(
                RecordBytes.batch(
                        RecordStream.CHANGES,
                        0,
                        RecordBytes.ksymbol(address, 16, 1, false, "first")
                                .trailer(7, 7, 5)
                                .build(),
                        RecordBytes.ksymbol(address, 16, 1, false, "second")
                                .trailer(7, 7, 15)
                                .build()),
                hit(10, address),
                hit(20, address));

        assertThat(fold(batches, 100, true)).containsExactly("a:b\\x0ac;first 1", "a:b\\x0ac;second 1");
    }

    @Test
    void countsACallOnce() {
        HotCalls calls = new HotCalls()
                .enter(10, 0, 7, 800, 1, 2)
                .leave(20, 0, 7, 800, 3)
                .leave(30, 0, 7, 900, 3);

        assertThat(fold(calls.batches(), 100, true)).containsExactly("[unknown];hot 2");
    }

    @Test
    void keepsEveryCountWithinItsLimits() {
        List<Batch> varied = timer(
                LongStream.rangeClosed(1, 50).mapToObj(i -> hit(10 + i, i)).toArray(Batch[]::new));
        List<Batch> deep = timer(hit(10, LongStream.rangeClosed(1, 600).toArray()));

        assertThat(fold(varied, 3, true))
                .containsExactly("a:b\\x0ac;0x1 1", "a:b\\x0ac;0x2 1", "a:b\\x0ac;[truncated] 48");
        assertThat(fold(deep, 1000, true))
                .singleElement()
                .asString()
                .contains("c;[truncated];0x200;0x1ff;")
                .endsWith(";0x1 1");
    }
}
