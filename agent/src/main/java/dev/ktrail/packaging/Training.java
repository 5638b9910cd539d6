package dev.ktrail.packaging;

import com.github.icedland.iced.x86.dec.ByteArrayCodeReader;
import com.github.icedland.iced.x86.dec.Decoder;
import dev.ktrail.cli.Main;
import dev.ktrail.daemon.config.ConfigFile;
import dev.ktrail.format.Batch;
import dev.ktrail.format.Blob;
import dev.ktrail.format.Page;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.journal.JournalSettings;
import dev.ktrail.journal.JournalWriter;
import dev.ktrail.linux.ChildProcess;
import dev.ktrail.linux.Clocks;
import dev.ktrail.linux.Inheritance;
import dev.ktrail.linux.Mapping;
import dev.ktrail.linux.PerfRing;
import dev.ktrail.linux.Poller;
import dev.ktrail.linux.Signal;
import dev.ktrail.output.metrics.Metrics;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

/** The run from which the JVM makes its class archive. A build has no privileges, so it opens no perf event. */
public final class Training {
    private Training() {}

    /** Takes a folder to create for scratch files, a configuration file, and the program's own jars. */
    public static void main(String[] args) throws IOException, InterruptedException {
        for (String jar : List.of(args).subList(2, args.length)) {
            loadClasses(jar);
        }
        Path recording = Path.of(args[0]);
        writeRecording(recording);
        for (String command : List.of("decode", "timeline", "hooks", "stats", "info")) {
            for (String format : List.of("text", "json")) {
                Main.commandLine().execute(command, recording.toString(), "--format", format);
            }
        }
        Main.commandLine().execute("record", "--duration", "1s", "--max-size", "1G", "--help");
        useTheSystem();
        ConfigFile.read(Path.of(args[1]));
        // The first instruction loads a class for every kind of opcode.
        System.out.println(
                new Decoder(64, new ByteArrayCodeReader(new byte[2])).decode().getLength());
        System.out.print(new Metrics("training").scrape());
        System.exit(0);
    }

    /** Loads the parts of the JDK that only a recorder needs. */
    private static void useTheSystem() throws IOException, InterruptedException {
        Signal.USR1.handle(() -> {});
        List<byte[]> command = Inheritance.lastArguments(List.of("true"));
        ChildProcess.spawn("true", command, Inheritance.environment(), Inheritance.descriptors())
                .await();
        new ProcessBuilder("true").start().waitFor();
        try (Poller poller = new Poller();
                Mapping memory = Mapping.anonymous(2 * Page.BYTES)) {
            poller.await(0, 0);
            System.out.println(new PerfRing(memory.buffer()).head());
        }
        System.out.println(Blob.of(new byte[1]).name());
        BlockingQueue<String> queue = new LinkedBlockingQueue<>();
        System.out.println(queue.poll(1, TimeUnit.MILLISECONDS));
        System.out.println(
                CompletableFuture.supplyAsync(queue::size, Runnable::run).join());
    }

    private static void writeRecording(Path directory) {
        long nowNs = Clocks.monotonicNanos();
        RunStarted run = new RunStarted("host", "boot", "6.1", null, "ktrail", 1, 1, nowNs, Clocks.wallNanos());
        try (JournalWriter journal = JournalWriter.open(JournalSettings.of(directory))) {
            journal.accept(new Batch.RunStart(run));
            journal.accept(new Batch.Mark(nowNs + 1));
        }
    }

    private static void loadClasses(String jar) throws IOException {
        try (JarFile file = new JarFile(jar)) {
            file.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.endsWith(".class"))
                    .forEach(name ->
                            load(name.substring(0, name.lastIndexOf('.')).replace('/', '.')));
        }
    }

    private static void load(String name) {
        try {
            Class.forName(name, false, Training.class.getClassLoader());
        } catch (ClassNotFoundException | NoClassDefFoundError e) {
            // Those that extend Kafka's classes, which only `ship` has.
            System.err.println("not cached: " + name);
        }
    }
}
