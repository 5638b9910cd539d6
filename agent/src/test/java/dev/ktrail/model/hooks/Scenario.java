package dev.ktrail.model.hooks;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Kernel;
import dev.ktrail.testing.Ktrail;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Result;
import dev.ktrail.testing.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;

/** What a script of guest/hooks left behind. */
record Scenario(Path folder) {

    private static final Map<String, FutureTask<Scenario>> PLAYED = new ConcurrentHashMap<>();

    /** Plays scenario.sh, once for each kernel and lockdown mode. */
    static Scenario ofHooks(Kernel kernel, String lockdown) {
        return once("hooks " + kernel + " " + lockdown, () -> {
            Path tools = Scratch.directory("tools");
            Command.of("cp", "-rT", TestAgents.loader(), tools).run().ok();
            String sources = "-I" + Programs.resource("guest/hooks/modules");
            boolean loadable = lockdown.equals("none") && kernel.hasHeaders();
            for (String name : loadable ? List.of("kt_ops", "kt_patch", "kt_patch_next") : List.<String>of()) {
                Files.copy(kernel.module("guest/hooks/modules/" + name + ".c", sources), tools.resolve(name + ".ko"));
            }
            return play(Guest.fresh(kernel).lockdown(lockdown), "scenario.sh", tools);
        });
    }

    /** Plays sweep.sh, as under Secure Boot. Two emulated CPUs may not survive its storms. */
    static Scenario ofSweep(Kernel kernel) {
        return once(
                "sweep " + kernel,
                () -> play(Guest.fresh(kernel).cpus(1).lockdown("integrity"), "sweep.sh", TestAgents.loader()));
    }

    private static Scenario play(Guest.Options options, String script, Path tools) {
        try (Guest guest = options.boot()) {
            guest.sh("bash " + Guest.quote(Programs.resource("guest/hooks/" + script), "/scratch/out", tools));
            return new Scenario(guest.fetch("out"));
        }
    }

    private static Scenario once(String name, Callable<Scenario> play) {
        FutureTask<Scenario> task = PLAYED.computeIfAbsent(name, _ -> new FutureTask<>(play));
        task.run();
        if (task.state() == Future.State.FAILED) {
            throw new AssertionError("the scenario " + name + " failed", task.exceptionNow());
        }
        return task.resultNow();
    }

    /** What lockdown has logged that it refused the recorder's threads. */
    List<String> refusals() throws IOException {
        return file("dmesg")
                .lines()
                .filter(line -> line.matches(".*Lockdown: (ktrail|java).*"))
                .toList();
    }

    /** Whether it loaded the test modules. */
    boolean hadModules() throws IOException {
        return file("actors").contains("insmod-ops ");
    }

    Path recording() {
        return folder.resolve("rec");
    }

    String file(String name) throws IOException {
        return Files.readString(folder.resolve(name));
    }

    List<Path> steps() throws IOException {
        try (Stream<Path> steps = Files.list(folder.resolve("steps"))) {
            return steps.sorted().toList();
        }
    }

    Path step(String name) throws IOException {
        return steps().stream()
                .filter(step -> step.getFileName().toString().substring(3).equals(name))
                .findFirst()
                .orElseThrow();
    }

    static String time(Path step) {
        try {
            return Files.readString(step.resolve("time")).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    long pid(String actor) throws IOException {
        return pid(file("actors"), actor);
    }

    static long pid(String actors, String actor) {
        return actors.lines()
                .filter(line -> line.startsWith(actor + " "))
                .mapToLong(line -> Long.parseLong(line.substring(actor.length() + 1)))
                .findFirst()
                .orElseThrow();
    }

    List<Map<String, Object>> hooksAt(Path step) {
        return ofType(Ktrail.json("hooks", recording(), "--at", time(step)), "hook");
    }

    /** Runs a command on a read-only copy of the recording, as a user with no privileges. */
    Result unprivileged(String command) {
        Path copy = Scratch.directory("unprivileged");
        Command.of("cp", "-rL", Ktrail.dist(), recording(), copy).run().ok();
        Command.of("chmod", "-R", "a+rX,go-w", copy).run().ok();
        List<String> drop = System.getProperty("user.name").equals("root")
                ? List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
                : List.of();
        Path program = copy.resolve(Ktrail.dist().getFileName()).resolve("bin/ktrail");
        return Command.of(drop, program, command, copy.resolve("rec")).run();
    }

    static List<Map<String, Object>> ofType(List<Map<String, Object>> lines, String type) {
        return lines.stream().filter(line -> type.equals(line.get("type"))).toList();
    }
}
