package dev.ktrail.daemon;

import com.sun.jdi.Bootstrap;
import com.sun.jdi.ThreadReference;
import com.sun.jdi.VirtualMachine;
import com.sun.jdi.connect.AttachingConnector;
import com.sun.jdi.connect.Connector;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Command;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import dev.ktrail.testing.Scrape;
import dev.ktrail.testing.Scratch;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The real recorder under a debugger, which can hang or kill any of its threads, and under a stand-in for systemd. */
final class DebuggedRecorder implements AutoCloseable {
    private static final String DEBUGGER = "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0";
    private static final Pattern SLEEPS = Pattern.compile("Poller\\.await|Unsafe\\.park|Object\\.wait");

    final Path recording = Scratch.directory("workers").resolve("rec");
    final Path workload = recording.resolveSibling("hits");
    final Running process;
    final int port;

    private final Running systemd;
    private final VirtualMachine jvm;

    DebuggedRecorder() throws Exception {
        Files.copy(Workloads.hits(), workload, StandardCopyOption.COPY_ATTRIBUTES);
        Path socket = recording.resolveSibling("notify");
        systemd = Command.of(Programs.compileC("capture/notify.c"), socket).start();
        systemd.awaitStdout("bound");
        process = Ktrail.command("record", "-o", recording, "--listen", 0, "-e", "uprobe:" + workload + ":hot")
                .env("KTRAIL_JAVA", Path.of(System.getProperty("java.home"), "bin", "java"))
                .env("KTRAIL_JAVA_OPTS", "-XX:TieredStopAtLevel=1 " + DEBUGGER)
                .env("NOTIFY_SOCKET", socket)
                .env("WATCHDOG_USEC", 1_000_000)
                .start()
                .awaitRecording();
        port = Scrape.port(process);
        AttachingConnector connector = Bootstrap.virtualMachineManager().attachingConnectors().stream()
                .filter(candidate -> candidate.transport().name().equals("dt_socket"))
                .findFirst()
                .orElseThrow();
        Map<String, Connector.Argument> arguments = connector.defaultArguments();
        arguments.get("hostname").setValue("127.0.0.1");
        arguments.get("port").setValue(process.awaitStdout("dt_socket").replaceAll("\\D", ""));
        jvm = connector.attach(arguments);
        systemd.awaitStdout("WATCHDOG=1");
    }

    /** Suspends a worker between two steps, where it holds no lock. */
    ThreadReference hang(String worker) {
        String name = worker.equals("control") ? "main" : "ktrail-" + worker;
        ThreadReference thread = jvm.allThreads().stream()
                .filter(candidate -> candidate.name().equals(name))
                .findFirst()
                .orElseThrow();
        Await.until(name + " to wait", () -> {
            thread.suspend();
            List<String> stack = thread.frames().stream()
                    .map(frame -> frame.location().method().toString())
                    .toList();
            boolean waits = stack.stream().anyMatch(method -> method.contains(".await("))
                    && stack.stream().anyMatch(SLEEPS.asPredicate());
            if (!waits) {
                thread.resume();
            }
            return waits;
        });
        return thread;
    }

    void kill(String worker) throws Exception {
        ThreadReference thread = hang(worker);
        thread.stop(jvm.classesByName("java.lang.OutOfMemoryError")
                .getFirst()
                .instances(1)
                .getFirst());
        thread.resume();
    }

    long pings() {
        return systemd.stdout().lines().filter("WATCHDOG=1"::equals).count();
    }

    @Override
    public void close() {
        process.close();
        systemd.close();
    }
}
