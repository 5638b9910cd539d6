package dev.ktrail.bench;

import dev.ktrail.capture.RingReplay;
import dev.ktrail.ship.MessageSizes;
import dev.ktrail.testing.Command;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.openjdk.jmh.Main;

/** What {@code ./bench} runs: the named parts, or all of them. */
public final class Benchmarks {
    private interface Part {
        void run() throws Exception;
    }

    private static final Map<String, Part> PARTS = new LinkedHashMap<>();

    static {
        PARTS.put("record", RecordingCost::tracepoint);
        PARTS.put("attach", RecordingCost::attached);
        PARTS.put("uprobe", RecordingCost::uprobe);
        PARTS.put("stepped", RecordingCost::stepped);
        PARTS.put("stacks", RecordingCost::stacks);
        PARTS.put("probes", RecordingCost::probes);
        PARTS.put("read", ReadingCost::besidePerf);
        PARTS.put("varied", ReadingCost::differingEvents);
        PARTS.put("seek", ReadingCost::tenTimesAsLong);
        PARTS.put("history", HistoryCost::run);
        PARTS.put("start", StartCost::run);
        PARTS.put("idle", IdleCost::run);
        PARTS.put("verify", VerifyCost::run);
        PARTS.put("replay", RingReplay::run);
        PARTS.put("storm", StormCost::run);
        PARTS.put("ship", MessageSizes::run);
        PARTS.put("jmh", () -> Main.main(new String[] {"-prof", "gc"}));
    }

    private Benchmarks() {}

    public static void main(String[] args) throws Exception {
        List<String> wanted = args.length == 0 ? List.copyOf(PARTS.keySet()) : List.of(args);
        if (!PARTS.keySet().containsAll(wanted)) {
            System.err.println("bench: the parts are " + String.join(", ", PARTS.keySet()));
            System.exit(2);
        }
        String machine = """
                echo "$(nproc) CPUs,$(grep -m1 'model name' /proc/cpuinfo | cut -d: -f2); Linux $(uname -r); $(perf --version)"
                """;
        System.out.print(Command.shell(machine).run().ok().stdout());
        System.out.println("Java " + Runtime.version() + "; medians of " + Rounds.COUNT + " alternating runs");
        for (String part : wanted) {
            PARTS.get(part).run();
        }
    }
}
