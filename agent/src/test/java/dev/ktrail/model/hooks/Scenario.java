package dev.ktrail.model.hooks;

import dev.ktrail.testing.Command;
import dev.ktrail.testing.Guest;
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
import java.util.stream.Stream;

/** What a run of scenario.sh left behind. */
record Scenario(Path folder) {

    static Scenario play(Guest guest) {
        return guest.once("hooks", () -> {
            Path modules = Files.createDirectories(guest.shared().resolve("hook-modules"));
            String sources = "-I" + Programs.resource("guest/hooks/modules");
            for (String name : List.of("kt_ops", "kt_patch", "kt_patch_next")) {
                Files.copy(
                        guest.kernel().module("guest/hooks/modules/" + name + ".c", sources),
                        modules.resolve(name + ".ko"));
            }
            String script =
                    "bash " + Guest.quote(Programs.resource("guest/hooks/scenario.sh"), "/scratch/hooks", modules);
            guest.sh(script);
            return new Scenario(guest.fetch("hooks"));
        });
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
