package dev.ktrail.linux;

import static org.assertj.core.api.Assertions.assertThat;

import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Running;
import java.io.File;
import java.nio.file.Path;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SignalTest {
    /** In a JVM of its own. HUP's action blocks until an INT, USR1's fails, and TERM's ends the process. */
    static final class Subject {
        public static void main(String[] args) {
            Semaphore interrupts = new Semaphore(0);
            Semaphore end = new Semaphore(0);
            AtomicInteger hangups = new AtomicInteger();
            AtomicInteger failures = new AtomicInteger();
            Signal.HUP.handle(() -> {
                System.out.println("HUP " + hangups.incrementAndGet());
                interrupts.acquireUninterruptibly();
            });
            Signal.INT.handle(interrupts::release);
            Signal.USR1.handle(() -> {
                throw new IllegalStateException("failure " + failures.incrementAndGet());
            });
            Signal.TERM.handle(end::release);
            System.out.println("up");
            end.acquireUninterruptibly();
            System.exit(0);
        }
    }

    @Test
    void signalsDuringAnActionMakeOneMoreRun() {
        try (Running subject = start()) {
            subject.signal("HUP");
            subject.awaitStdout("HUP 1");
            int threads = threads(subject);
            Command.shell("for i in {1..500}; do kill -HUP $1; done", subject.pid())
                    .run()
                    .ok();
            subject.signal("INT");
            subject.awaitStdout("HUP 2");

            Await.until("the threads of the arrivals to end", () -> threads(subject) <= threads + 2);
            assertThat(subject.stop("TERM").ok().lines()).containsExactly("up", "HUP 1", "HUP 2");
        }
    }

    @Test
    void anActionThatFailsIsReportedAndRunsAgain() {
        try (Running subject = start()) {
            subject.signal("USR1");
            subject.awaitStderr("failure 1");
            subject.signal("USR1");
            assertThat(subject.awaitStderr("failure 2")).contains("IllegalStateException");
        }
    }

    private static Running start() {
        Running subject = Command.of(
                        Path.of(System.getProperty("java.home"), "bin/java"),
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Subject.class.getName())
                .start();
        subject.awaitStdout("up");
        return subject;
    }

    private static int threads(Running subject) {
        return new File("/proc/" + subject.pid() + "/task").list().length;
    }
}
