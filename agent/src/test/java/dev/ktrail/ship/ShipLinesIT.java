package dev.ktrail.ship;

import static dev.ktrail.ship.BpfLoads.ids;
import static dev.ktrail.ship.BpfLoads.loaded;
import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.journal.JournalSettings;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** {@code ship --to file:PATH} and {@code --to -}. */
@Tag("slow")
class ShipLinesIT {
    /** The example's recorder had four kprobes there, and removed them in what the timeline tells as one line. */
    private static final String SHARED_LINE = "do_mkdirat";

    private final Path folder = Scratch.directory("ship");
    private final Path rec = folder.resolve("rec");
    private final Path state = folder.resolve("state");
    private final Path file = folder.resolve("events.json");

    @Test
    void aFileIsRotatedByRenamingAndByCopyingAndTruncating() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                BpfLoads run = run();
                Running shipper =
                        Ktrail.start(ship("file:" + file), "--try-listen", "127.0.0.1:" + taken.getLocalPort())) {
            shipper.awaitStderr("Shipping without metrics");
            loadAndAwait(run, 20, file);
            shell("mv events.json events.1");
            loadAndAwait(run, 40, file);
            // The shipper is stopped while the copy is made, since what comes between the two steps is lost by design.
            shipper.signal("STOP");
            shell("cp events.json events.2; : > events.json");
            shipper.signal("CONT");
            loadAndAwait(run, 60, file);
            shipper.stop().ok();
        }
        Ktrail.run(ship("file:" + file), "--once").ok();

        assertThat(loaded(shell("cat events.1 events.2 events.json").json()).stream()
                        .distinct())
                .isEqualTo(ids(1, 60));
        assertThat(loaded(shell("cat events.json").json())).doesNotContain(1L, 21L);
    }

    @Test
    void aFullDiskHoldsShippingUpAndLeavesNoTornLine() throws IOException {
        Path disk = Files.createDirectory(folder.resolve("disk"));
        try (Running shipper = shipWithFullDisk(disk, "1000k", disk.resolve("events.json"))) {
            shipper.awaitStderr("No space left on device");
            int port = Scrape.port(shipper);
            assertThat(Scrape.get(port, "/readyz").status()).isEqualTo(503);
            Path inside = Path.of("/proc/" + shipper.pid() + "/root" + disk);
            assertThat(Files.readString(inside.resolve("events.json"))).doesNotEndWith("\n");

            Files.delete(inside.resolve("ballast"));

            awaitLoaded(200, inside.resolve("events.json"));
            assertThat(loaded(wholeLines(inside.resolve("events.json")))).isEqualTo(ids(1, 200));
            shipper.stop().ok();
        }
    }

    @Test
    void aCursorThatFindsNoRoomHoldsShippingUpToo() throws IOException {
        Path events = folder.resolve("events.json");
        try (Running shipper = shipWithFullDisk(Files.createDirectories(state), "1024k", events)) {
            assertThat(shipper.awaitStderr("No space left on device")).contains("cursor");
            assertThat(Scrape.get(Scrape.port(shipper), "/readyz").status()).isEqualTo(503);

            Files.delete(Path.of("/proc/" + shipper.pid() + "/root" + state, "ballast"));

            shipper.awaitStderr("shipping again");
            awaitLoaded(200, events);
            assertThat(loaded(wholeLines(events))).isEqualTo(ids(1, 200));
            shipper.stop().ok();
        }
    }

    @Test
    void linesAreOnTheDiskBeforeTheCursorMoves() throws IOException {
        try (BpfLoads run = run()) {
            run.load(5);
        }
        Path trace = folder.resolve("trace");
        Command.of(
                        "strace",
                        "-f",
                        "-y",
                        "--seccomp-bpf",
                        "-e",
                        "trace=write,fdatasync,rename",
                        "-o",
                        trace,
                        Ktrail.executable(),
                        ship("file:" + file),
                        "--once")
                .run()
                .ok();

        StringBuilder steps = new StringBuilder();
        for (String call : Files.readAllLines(trace)) {
            if (call.contains("<" + file + ">")) {
                steps.append(call.contains("fdatasync(") ? "sync " : "write ");
            } else if (call.contains("rename(") && call.contains("cursor")) {
                steps.append("cursor ");
            }
        }
        assertThat(steps).matches("((write sync )+cursor )+");
    }

    @Test
    void aPipeThatNobodyReadsLeavesTheCursorAndStdoutRepeatsNothing() {
        try (BpfLoads run = run()) {
            run.load(5);
        }
        // The first reader is gone at once. The second leaves when there is something to read, which it does not.
        for (String reader : List.of("true", "until read -t 0; do sleep 0.1; done")) {
            Result closed = Command.of(
                            "bash", "-c", "set -o pipefail; \"$@\" | " + reader, "bash", Ktrail.executable(), ship("-"))
                    .run();
            assertThat(closed.expect(1).stderr()).contains("cannot ship to stdout: Broken pipe");
            assertThat(state.resolve("cursor")).doesNotExist();
        }

        Result first = Command.shell("\"$@\" | cat", Ktrail.executable(), ship("-"), "--once")
                .run()
                .ok();
        assertThat(loaded(first.json())).isEqualTo(ids(1, 5));
        assertThat(Ktrail.run(ship("-"), "--once").ok().stdout()).isEmpty();
        assertThat(Ktrail.run(ship("file:" + file), "--once").expect(2).stderr())
                .contains("tells what stdout has received");
    }

    @Test
    void eachEventHasItsTimelineLineAndASeverityAndEachDestinationItsOwnCursor() {
        Path example = Ktrail.root().resolve("examples/format-1");
        Command toFile = Ktrail.command("ship", example, "--once", "--to", "file:" + file);
        toFile.env("XDG_STATE_HOME", state).run().ok();
        List<Map<String, Object>> messages = Ktrail.command("ship", example, "--once", "--addresses", "--to", "-")
                .env("XDG_STATE_HOME", state)
                .run()
                .ok()
                .json();

        assertThat(shell("cat events.json").lines())
                .hasSameSizeAs(messages)
                .noneMatch(line -> line.matches("(?i).*ffff\\p{XDigit}{12}.*"));
        assertThat(messages)
                .filteredOn(message -> !message.get("severity").equals("debug")
                        && !message.get("type").equals("inventory"))
                .map(message -> (String) message.get("message"))
                .filteredOn(line -> !line.contains(SHARED_LINE))
                .isEqualTo(Ktrail.run("timeline", example).ok().lines().stream()
                        .filter(line -> !line.startsWith("#") && !line.contains(SHARED_LINE))
                        .map(line -> line.substring("07:25:49.011  ".length()))
                        .toList());
        assertThat(messages)
                .filteredOn(message -> ((String) message.get("message")).startsWith("- kprobe  " + SHARED_LINE))
                .map(message -> message.get("message"))
                .hasSize(4)
                .doesNotHaveDuplicates();
    }

    @Test
    void refusesWhatIsNoDestination() {
        Map<List<String>, String> refusals = Map.of(
                List.of(), "say where to ship",
                List.of("--to", "events.json"), "write file:PATH",
                List.of("--to", "file:" + folder), "is not a regular file",
                List.of("--to", "file:" + folder.resolve("none/events")), "its folder does not exist",
                List.of("--to", "otlp:127.0.0.1:1"), "takes an HTTP URL",
                List.of("--to", "otlp:http://me:secret@127.0.0.1:1"), "put credentials in",
                List.of("--to", "-", "--topic", "t"), "belong to --kafka");
        refusals.forEach((options, words) -> assertThat(
                        Ktrail.run("ship", rec, options).expect(2).stderr())
                .contains(words)
                .doesNotContain("secret"));
    }

    private BpfLoads run() {
        return new BpfLoads(JournalSettings.of(rec), "db-1", "boot", 1);
    }

    private List<Object> ship(String to) {
        return List.of("ship", rec, "--to", to, "--state", state);
    }

    /** Ships 200 loads. The disk has 1 MiB, and only the shipper sees it. */
    private Running shipWithFullDisk(Path disk, String ballast, Path events) {
        try (BpfLoads run = run()) {
            run.load(200);
        }
        String script =
                "mount -t tmpfs -o size=1m none \"$1\"; head -c $2 /dev/zero > \"$1/ballast\"; shift 2; exec \"$@\"";
        List<Object> shipper = List.of(Ktrail.executable(), ship("file:" + events), "--listen", "0");
        return Command.of("unshare", "--mount", "sh", "-ec", script, "sh", disk, ballast, shipper)
                .start();
    }

    private Result shell(String script) {
        return Command.shell(script).in(folder).run().ok();
    }

    /** The last few loads are held back until more follow. */
    private static void loadAndAwait(BpfLoads run, long upTo, Path path) {
        run.load(20);
        awaitLoaded(upTo - 5, path);
    }

    private static void awaitLoaded(long id, Path path) {
        Await.until(
                "program " + id + " is in the file",
                () -> Files.exists(path) && loaded(wholeLines(path)).contains(id));
    }

    private static List<Map<String, Object>> wholeLines(Path path) throws IOException {
        String text = Files.readString(path);
        return Json.lines(text.substring(0, text.lastIndexOf('\n') + 1));
    }
}
