package dev.ktrail.daemon;

import static dev.ktrail.daemon.Workloads.decode;
import static dev.ktrail.daemon.Workloads.only;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import com.sun.jdi.ThreadReference;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scrape;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Each worker of a real recorder hangs, and each dies. The expected answers are those of the manual's table. */
@Tag("extended")
class WorkersIT {
    /** Several of the recorder's ticks. */
    private static final Duration SILENCE = Duration.ofSeconds(4);

    private static final int HITS = 100;

    /** @param fedWhileStalled whether the watchdog is */
    private record Answer(String worker, boolean fedWhileStalled, boolean exitsIfDead) {
        String gauge() {
            return "ktrail_worker_up{worker=\"" + worker + "\"}";
        }
    }

    /** Most of the time goes by in waiting, so every worker has a recorder of its own, and all run at once. */
    @Test
    void eachWorkerThatHangsAndThenDiesHasItsStatedAnswer() throws Exception {
        List<Answer> answers = Files.readAllLines(Ktrail.root().resolve("docs/operations.md")).stream()
                .filter(line -> line.matches("\\| `\\w+` \\|.*\\| \\d+ s \\|.*"))
                .map(line -> line.split(" *\\| *", -1))
                .map(cells -> new Answer(cells[1].replace("`", ""), cells[4].equals("waits"), cells[5].equals("exits")))
                .toList();
        List<Future<?>> trials = new ArrayList<>();
        try (ExecutorService threads = Executors.newCachedThreadPool()) {
            for (Answer answer : answers) {
                DebuggedRecorder recorder = new DebuggedRecorder();
                assertThat(Scrape.metrics(recorder.port).series().keySet())
                        .filteredOn(series -> series.startsWith("ktrail_worker_up"))
                        .containsExactlyInAnyOrderElementsOf(
                                answers.stream().map(Answer::gauge).toList());
                trials.add(threads.submit(() -> {
                    try (recorder) {
                        hang(recorder, answer);
                        kill(recorder, answer);
                    } catch (AssertionError | Exception e) {
                        throw new AssertionError(answer + ":\n" + recorder.process.stderr(), e);
                    }
                }));
            }
        }
        assertThat(trials).isNotEmpty();
        assertAll(trials.stream().map(trial -> trial::get));
    }

    private static void hang(DebuggedRecorder recorder, Answer answer) {
        ThreadReference thread = recorder.hang(answer.worker());
        assertDown(recorder, answer, "is stalled", answer.fedWhileStalled());
        fire(recorder);
        thread.resume();
        recorder.process.awaitStderr("the " + answer.worker() + " worker is running again");
        Await.until("readiness", () -> Scrape.get(recorder.port, "/readyz").status() == 200);
        awaitPing(recorder);
        Await.until("the hits of the stall", () -> hits(recorder) == HITS);
    }

    private static void kill(DebuggedRecorder recorder, Answer answer) throws Exception {
        recorder.kill(answer.worker());
        if (answer.exitsIfDead()) {
            Result result = recorder.process.await().expect(1);
            assertThat(result.stderr()).contains("cannot go on recording: java.lang.");
            assertThat(hits(recorder)).isEqualTo(HITS);
            Ktrail.run("record", "-o", recorder.recording, "--duration", "1ms").ok();
            assertThat(only(decode(recorder.recording), "type", "gap"))
                    .extracting("reason")
                    .containsExactly("not_running");
        } else {
            assertDown(recorder, answer, "has died", false);
            fire(recorder);
            recorder.process.stop().ok();
            assertThat(hits(recorder)).isEqualTo(2 * HITS);
            assertThat(only(decode(recorder.recording), "type", "gap")).isEmpty();
        }
    }

    private static void assertDown(DebuggedRecorder recorder, Answer answer, String how, boolean fed) {
        String reason = "the " + answer.worker() + " worker " + how;
        recorder.process.awaitStderr(reason);
        Scrape ready = Scrape.get(recorder.port, "/readyz");
        assertThat(ready.status()).isEqualTo(503);
        assertThat(ready.text()).contains(reason);
        assertThat(Scrape.get(recorder.port, "/healthz").status()).isEqualTo(200);
        Map<String, Double> series = Scrape.metrics(recorder.port).series();
        assertThat(series).containsEntry(answer.gauge(), 0.0);
        if (List.of("model", "inventory", "drain", "dispatch").contains(answer.worker())) {
            Await.until("the stale gauge to go", () -> !hasHookGauge(recorder));
        } else {
            Await.until("a current gauge", () -> hasHookGauge(recorder));
        }
        if (answer.worker().equals("inventory")) {
            Await.until(
                    "the recording to say so",
                    () -> Ktrail.run("hooks", recorder.recording).stderr().contains(reason));
        }
        if (fed) {
            awaitPing(recorder);
        } else {
            pass(Duration.ofSeconds(1));
            long pings = recorder.pings();
            pass(SILENCE);
            assertThat(recorder.pings()).as("pings of the watchdog").isEqualTo(pings);
        }
    }

    /** The one that this machine's kernel gives whatever else it lacks. */
    private static boolean hasHookGauge(DebuggedRecorder recorder) {
        return Scrape.metrics(recorder.port).series().containsKey("ktrail_ftrace_enabled");
    }

    private static void awaitPing(DebuggedRecorder recorder) {
        long pings = recorder.pings();
        Await.until("two more pings of the watchdog", () -> recorder.pings() >= pings + 2);
    }

    /** An absence takes time to show. */
    private static void pass(Duration time) {
        long endNs = System.nanoTime() + time.toNanos();
        Await.until("time to pass", () -> System.nanoTime() > endNs);
    }

    private static void fire(DebuggedRecorder recorder) {
        Command.of(recorder.workload, "calls", HITS).run().ok();
    }

    private static long hits(DebuggedRecorder recorder) {
        return (Long) Ktrail.json("info", recorder.recording).getFirst().get("samples");
    }
}
