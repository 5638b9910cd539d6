package dev.ktrail.bench;

import dev.ktrail.capture.StormReplay;
import dev.ktrail.cli.Main;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a storm of pokes costs a JVM that is started as the daemon is. */
final class StormCost {
    private static final String STORM = "A storm";

    /** Times and bytes are those of one storm, the mean of hooking and unhooking. */
    private record Cost(
            double lost,
            double storedKib,
            double modelSeconds,
            double threadsSeconds,
            double jvmSeconds,
            double beforeMib,
            double hookedMib,
            double afterMib) {
        static Cost of(Running replay) {
            double[] printed = Stream.of(replay.await()
                            .ok()
                            .stdout()
                            .lines()
                            .toList()
                            .getLast()
                            .split(" "))
                    .mapToDouble(Double::parseDouble)
                    .toArray();
            return new Cost(
                    printed[0],
                    printed[1] / 2048,
                    printed[2] / 2e9,
                    printed[3] / 2e9,
                    printed[4] / 2e9,
                    printed[5] / 1024,
                    printed[6] / 1024,
                    printed[7] / 1024);
        }

        double[] figures() {
            return new double[] {
                lost, storedKib, modelSeconds, threadsSeconds, jvmSeconds, beforeMib, hookedMib, afterMib
            };
        }
    }

    private StormCost() {}

    /** The storms take turns, and only the idle minutes after them overlap. */
    static void run() throws IOException {
        List<String> jvm = daemonsJvm();
        List<Running> replays = new ArrayList<>();
        try {
            for (int round = 0; round < Rounds.COUNT; round++) {
                replays.add(Command.of(
                                jvm,
                                "-Xshare:on",
                                "-Daftermath=" + StormReplay.AFTERMATH.toSeconds(),
                                StormReplay.class.getName())
                        .start());
                replays.getLast().awaitStdout("unhooked");
            }
            Iterator<Running> next = replays.iterator();
            print(new Rounds<Cost>().add(STORM, () -> Cost.of(next.next())).run());
        } finally {
            replays.forEach(Running::close);
        }
    }

    private static void print(Rounds<Cost> rounds) {
        String after = "%d s after unhooking".formatted(StormReplay.AFTERMATH.toSeconds());
        rounds.print(
                "Two storms of %,d pokes, on and off, a poke a microsecond, into one default ring. KiB and CPU are the mean of the two:"
                        .formatted(StormReplay.POKES),
                List.of(
                        "",
                        "Lost",
                        "Stored KiB",
                        "CPU s, the model",
                        "With drain and writer",
                        "With compilers and collector",
                        "Anonymous MiB before",
                        "While hooked",
                        after),
                Cost::figures);
        Figures.targets();
        Figures.atMost("CPU seconds of the model", rounds.median(STORM, Cost::modelSeconds), 0.5);
        Figures.atMost("Anonymous MiB, " + after, rounds.median(STORM, Cost::afterMib), 64);
    }

    /** The command line of a real daemon up to its main class, with the benchmarks' classes after its own. */
    private static List<String> daemonsJvm() throws IOException {
        try (Running daemon = Command.of(
                        Ktrail.executable(), "record", "-o", Scratch.directory("storm"), "--listen", "0")
                .start()
                .awaitRecording()) {
            List<String> words = new ArrayList<>(List.of(Files.readString(Path.of("/proc/" + daemon.pid() + "/cmdline"))
                    .split("\0")));
            daemon.stop().ok();
            int main = words.indexOf(Main.class.getName());
            // The class archive is refused unless all of the class path is spelt from the daemon's own folder.
            Path lib = Path.of(words.get(main - 1).split(":", 2)[0]).getParent();
            String ours = Stream.of(System.getProperty("java.class.path").split(":"))
                    .map(entry ->
                            ":" + lib + "/" + lib.relativize(Path.of(entry).toAbsolutePath()))
                    .collect(Collectors.joining());
            words.set(main - 1, words.get(main - 1) + ours);
            return words.subList(0, main);
        }
    }
}
