package dev.ktrail.model.hooks;

import dev.ktrail.model.hooks.Joiner.Place;
import dev.ktrail.testing.Await;
import dev.ktrail.testing.Guest;
import dev.ktrail.testing.Json;
import dev.ktrail.testing.Programs;
import dev.ktrail.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Plays a random plan in a guest while ktrail records, and notes who did what and when. */
final class RandomRun {
    private static final Duration LIVE_PATIENCE = Duration.ofSeconds(Long.getLong("ktrail.livePatience", 60));
    private static final Pattern PROGRAM = Pattern.compile("(?:program=|prog_id:\\s+)(\\d+)");

    /** A joiner that has attached, at some time between {@code from} and {@code to}. */
    record Joined(Joiner joiner, boolean recorded, Instant from, Instant to, long pid, List<Long> programs) {}

    /**
     * The end of a step.
     *
     * @param folder holds the oracles
     * @param bpftool the pid of the oracle, which has just held each link in turn
     * @param unheard what the live output failed to tell
     */
    record Stop(
            Path folder, Instant time, long bpftool, List<Joined> present, List<Joined> left, List<String> unheard) {}

    private final Guest guest;
    private final Path folder;
    private final Places places;
    private final Map<Joiner, Joined> present = new LinkedHashMap<>();
    private final List<String> journal = new ArrayList<>();
    private @Nullable Running recorder;
    private int starts;

    /** Leaves the recording, the oracles and a journal in {@code folder}, which the guest shares. */
    RandomRun(Guest guest, Path folder, Places places) {
        this.guest = guest;
        this.folder = folder;
        this.places = places;
    }

    List<Stop> play(Random random) throws IOException {
        guest.sh("mkdir run; cp -r %s %s; cp /sys/kernel/btf/vmlinux %s"
                .formatted(Guest.quote(TestAgents.install(guest)), Joiners.FOLDER, Guest.quote(folder)));
        List<Joiner> joiners = Joiners.deal(guest.kernel(), Integer.parseInt(call("inner_offset")), random);
        List<Stop> stops = new ArrayList<>();
        try {
            for (RandomPlan.Step step : RandomPlan.of(joiners, random)) {
                stops.add(take(step, stops.size()));
            }
            stopRecorder();
        } finally {
            Files.write(folder.resolve("journal"), journal);
        }
        guest.sh("cp -r --sparse=always rec " + Guest.quote(folder));
        return stops;
    }

    private Stop take(RandomPlan.Step step, int number) throws IOException {
        journal.add("step " + number + (step.recorded() ? "" : ", with no recorder"));
        if (!step.recorded()) {
            stopRecorder();
        }
        int toldBefore = told().size();
        List<String> news = new ArrayList<>();
        List<Joined> left = new ArrayList<>();
        for (Joiner joiner : step.moves()) {
            Joined joined = present.remove(joiner);
            if (joined == null) {
                present.put(joiner, join(joiner, step.recorded()));
            } else {
                leave(joined);
                left.add(joined);
            }
            joiner.sites()
                    .forEach(site -> news.add(news(joined == null ? "added" : "removed", site, !step.recorded())));
        }
        if (!step.recorded()) {
            recorder = guest.record(
                    "-o", "rec", "--append", "--reconcile-interval", "1s", "--verify-interval", 0, "--format", "json");
            recorder.awaitStderr("at the start");
            starts++;
        }
        List<String> unheard = number == 0 ? List.of() : hear(news, toldBefore);
        Path oracles = folder.resolve("step-" + number);
        long bpftool = Long.parseLong(call("oracles " + Guest.quote(oracles)));
        Instant time = Instant.parse(Files.readString(oracles.resolve("time")).strip());
        journal.add("  ended at " + time);
        return new Stop(oracles, time, bpftool, List.copyOf(present.values()), left, unheard);
    }

    private Joined join(Joiner joiner, boolean recorded) {
        String output = call("join " + Guest.quote(joiner.name(), joiner.ready()) + " " + joiner.join());
        List<String> lines = output.lines().toList();
        Joined joined = new Joined(
                joiner,
                recorded,
                Instant.parse(lines.get(0)),
                Instant.parse(lines.get(1)),
                Long.parseLong(lines.get(2)),
                PROGRAM.matcher(output)
                        .results()
                        .map(match -> Long.parseLong(match.group(1)))
                        .distinct()
                        .toList());
        journal.add("  + %s %s to %s pid %d programs %s: %s"
                .formatted(joiner.name(), joined.from(), joined.to(), joined.pid(), joined.programs(), joiner.join()));
        return joined;
    }

    private void leave(Joined joined) {
        String command = joined.joiner().leave().replace("PID", Long.toString(joined.pid()));
        if (command.contains("PROGRAM")) {
            command = command.replace("PROGRAM", joined.programs().getFirst().toString());
        }
        journal.add(
                "  - %s by %s: %s".formatted(joined.joiner().name(), call(command + "; date -u +%FT%T.%NZ"), command));
    }

    /** Waits until the live output has told all the news. What it misses is returned, so that the rest still runs. */
    private List<String> hear(List<String> news, int toldBefore) {
        List<String> unheard = new ArrayList<>();
        long deadline = System.nanoTime() + LIVE_PATIENCE.toNanos();
        Await.until("the live output", () -> {
            unheard.clear();
            unheard.addAll(news);
            told().stream().skip(toldBefore).forEach(unheard::remove);
            return unheard.isEmpty() || System.nanoTime() - deadline > 0;
        });
        return unheard;
    }

    private List<String> told() {
        String text = recorder == null ? "" : recorder.stdout();
        List<String> told = new ArrayList<>();
        for (Map<String, Object> event : Json.lines(text.substring(0, text.lastIndexOf('\n') + 1))) {
            String change = String.valueOf(event.get("user_change"));
            boolean duringGap = Boolean.TRUE.equals(event.get("during_gap"));
            if (event.containsKey("user")) {
                told.add(news(change, places.of(event), duringGap));
            } else if (event.containsKey("user_change") && event.get("functions") instanceof List<?> storm) {
                for (Object function : storm) {
                    Place place = new Place(String.valueOf(event.get("mechanism")), String.valueOf(function));
                    told.add(news(change, place, duringGap));
                }
            }
        }
        return told;
    }

    private static String news(String change, Place site, boolean duringGap) {
        return site + " " + change + (duringGap ? " during the gap" : "");
    }

    private void stopRecorder() throws IOException {
        if (recorder != null) {
            recorder.stop().ok();
            Files.writeString(folder.resolve("live-" + starts), recorder.stdout());
            Files.writeString(folder.resolve("stderr-" + starts), recorder.stderr());
            recorder = null;
        }
    }

    private String call(String command) {
        return guest.sh("bash " + Guest.quote(Programs.resource("guest/agents/steps.sh")) + " " + command);
    }
}
