package dev.ktrail.model.hooks;

import dev.ktrail.model.hooks.Joiner.Family;
import dev.ktrail.model.hooks.Joiner.Place;
import dev.ktrail.model.hooks.Oracles.Expected;
import dev.ktrail.model.hooks.RandomRun.Joined;
import dev.ktrail.model.hooks.RandomRun.Stop;
import dev.ktrail.testing.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Compares ktrail's hooks with the oracles, step after step, and collects every disagreement. */
final class AttachmentJudge {
    /** ktrail turns the kernel's monotonic times into the wall clock's by an offset that it measures. */
    private static final Duration CLOCK_ERROR = Duration.ofMillis(10);

    private record Pair(Expected expected, Map<String, Object> user, int distance) {}

    private final Places places;
    private final Map<Expected, Map<String, Object>> latest = new LinkedHashMap<>();
    private final Map<String, Expected> ids = new HashMap<>();

    /** Those of tracefs whose like has left their site. Nothing need say which of the two that was. */
    private final Set<Expected> confusable = new HashSet<>();

    /** Each with the step at which it first arose. */
    private final Map<String, String> complaints = new LinkedHashMap<>();

    private String step = "";

    AttachmentJudge(Places places) {
        this.places = places;
    }

    void judge(Stop stop, List<Expected> attachments, Map<String, Long> opsCounts, List<Map<String, Object>> hooks) {
        step = stop.folder().getFileName().toString();
        stop.unheard().forEach(news -> complain("the live output of " + step + " lacks " + news));
        for (Expected expected : attachments) {
            if (stop.left().stream().anyMatch(gone -> confuses(gone.joiner(), expected))) {
                confusable.add(expected);
            }
        }
        Map<Place, List<Map<String, Object>>> users = new LinkedHashMap<>();
        attachments.forEach(expected -> users.put(expected.place(), new ArrayList<>()));
        for (Map<String, Object> hook : hooks) {
            Place place = places.of(hook);
            List<Map<String, Object>> listed = Json.maps(hook.get("users"));
            users.computeIfAbsent(place, _ -> new ArrayList<>()).addAll(listed);
            List<String> faults = new ArrayList<>();
            compare(faults, "attachments", hook.get("attachments"), (long) listed.size());
            if (opsCounts.containsKey(place.target())) {
                compare(faults, "ops_count", hook.get("ops_count"), opsCounts.get(place.target()));
            }
            faults.forEach(fault -> complain(place + ": " + fault));
        }
        users.forEach((place, listed) -> judgeSite(
                stop,
                place,
                attachments.stream()
                        .filter(expected -> expected.place().equals(place))
                        .toList(),
                listed));
    }

    List<String> complaints() {
        return complaints.entrySet().stream()
                .map(entry -> entry.getValue() + ": " + entry.getKey())
                .toList();
    }

    long withNoMakerOrAge() {
        return latest.values().stream()
                .filter(user -> user.get("by") == null && user.get("since") == null)
                .count();
    }

    long unknowable() {
        return latest.keySet().stream().filter(this::isUnknowable).count();
    }

    String summary() {
        return "%d attachments; %d with no maker; %d with no maker and no age, which cannot be known of %d"
                .formatted(
                        latest.size(),
                        latest.values().stream()
                                .filter(user -> user.get("by") == null)
                                .count(),
                        withNoMakerOrAge(),
                        unknowable());
    }

    /** Pairs the users with the attachments, the most alike first. */
    private void judgeSite(Stop stop, Place place, List<Expected> attachments, List<Map<String, Object>> users) {
        List<Pair> pairs = new ArrayList<>();
        for (Expected expected : attachments) {
            for (Map<String, Object> user : users) {
                if (user.get("program_id") == null || Objects.equals(user.get("program_id"), expected.programId())) {
                    int strangeness = (Objects.equals(user.get("program_id"), expected.programId()) ? 0 : 100)
                            + (expected.maker().joiner().owner().equals(user.get("owner")) ? 0 : 10);
                    pairs.add(new Pair(
                            expected,
                            user,
                            strangeness + faults(stop, expected, user).size()));
                }
            }
        }
        // An inferred age fits every earlier maker, so among equals the oldest user goes to the oldest maker.
        pairs.sort(Comparator.comparingInt(Pair::distance)
                .thenComparing(pair -> pair.user().get("by") == null)
                .thenComparing(pair -> String.valueOf(pair.user().get("since"))));
        List<Expected> missing = new ArrayList<>(attachments);
        List<Map<String, Object>> extra = new ArrayList<>(users);
        for (Pair pair : pairs) {
            if (missing.contains(pair.expected()) && extra.remove(pair.user())) {
                missing.remove(pair.expected());
                faults(stop, pair.expected(), pair.user()).forEach(fault -> complain(pair.expected() + ": " + fault));
                latest.put(pair.expected(), pair.user());
                ids.put(String.valueOf(pair.user().get("id")), pair.expected());
            }
        }
        missing.forEach(expected -> complain(expected + ": missing"));
        extra.forEach(user -> complain(place + ": a user too many: " + user));
        if (users.stream().map(user -> user.get("id")).distinct().count() < users.size()) {
            complain(place + ": two users have one id");
        }
    }

    private List<String> faults(Stop stop, Expected expected, Map<String, Object> user) {
        List<String> faults = new ArrayList<>();
        Joined maker = expected.maker();
        compare(faults, "owner", user.get("owner"), maker.joiner().owner());
        compare(faults, "program_id", user.get("program_id"), expected.programId());
        compare(faults, "program", user.get("program"), expected.program());
        if (expected.program() != null) {
            compare(faults, "pinned", user.get("pinned"), expected.pins());
            Object holder = field(user, "held_by", "pid");
            if (maker.joiner().stays()) {
                compare(faults, "held_by", holder, maker.pid());
            } else if (!Objects.equals(holder, stop.bpftool())) {
                compare(faults, "held_by", holder, null);
            }
        }
        checkAge(faults, stop, expected, user);
        checkMaker(faults, expected, user);
        if (!confusable.contains(expected)) {
            checkHistory(faults, expected, user);
        }
        return faults;
    }

    private void checkAge(List<String> faults, Stop stop, Expected expected, Map<String, Object> user) {
        Joined maker = expected.maker();
        Object evidence = user.get("evidence");
        if (!maker.recorded() && !confusable.contains(expected)) {
            compare(faults, "evidence", evidence, "baseline");
        }
        if ("baseline".equals(evidence)) {
            compare(faults, "since of a baseline", user.get("since"), null);
            compare(faults, "by of a baseline", user.get("by"), null);
        }
        if (user.get("since") instanceof String text) {
            Instant since = Instant.parse(text);
            Instant last = "observed".equals(evidence) ? maker.to() : stop.time();
            if (since.isBefore(maker.from().minus(CLOCK_ERROR)) || since.isAfter(last.plus(CLOCK_ERROR))) {
                faults.add("wrong age: %s since %s, but made from %s to %s"
                        .formatted(evidence, since, maker.from(), maker.to()));
            }
        } else if (!isUnknowable(expected)) {
            faults.add("no age, though it was made while ktrail recorded");
        }
    }

    private void checkMaker(List<String> faults, Expected expected, Map<String, Object> user) {
        Joiner joiner = expected.maker().joiner();
        if (user.get("by") == null) {
            // A program or a module is seen to load. A user of tracefs may join a site in silence.
            if (!isUnknowable(expected) && joiner.family() != Family.TRACEFS) {
                faults.add("no maker, though it was loaded while ktrail recorded");
            }
            return;
        }
        compare(
                faults,
                "wrong maker: by",
                Arrays.asList(field(user, "by", "pid"), field(user, "by", "own")),
                List.of(expected.maker().pid(), false));
        if (field(user, "by", "comm") != null) {
            compare(faults, "by.comm", field(user, "by", "comm"), joiner.comm());
        }
        if (joiner.family() == Family.BPF && field(user, "by", "exe") instanceof String exe) {
            compare(faults, "by.exe", exe.substring(exe.lastIndexOf('/') + 1), joiner.comm());
        }
        if (joiner.stays()) {
            compare(faults, "by.exited", field(user, "by", "exited"), false);
        }
    }

    private void checkHistory(List<String> faults, Expected expected, Map<String, Object> user) {
        Expected bearer = ids.getOrDefault(String.valueOf(user.get("id")), expected);
        if (!bearer.equals(expected)) {
            faults.add("has the id of " + bearer);
        }
        Map<String, Object> before = latest.get(expected);
        if (before != null) {
            for (String name : List.of("id", "since", "evidence")) {
                compare(faults, "changed: " + name, user.get(name), before.get(name));
            }
            for (String name : List.of("pid", "comm", "exe", "cgroup", "inferred")) {
                compare(faults, "changed: by." + name, field(user, "by", name), field(before, "by", name));
            }
        }
    }

    private boolean isUnknowable(Expected expected) {
        return !expected.maker().recorded() || confusable.contains(expected);
    }

    private static boolean confuses(Joiner gone, Expected expected) {
        return gone.resembles(expected.maker().joiner()) && gone.sites().contains(expected.place());
    }

    private void complain(String complaint) {
        complaints.putIfAbsent(complaint, step);
    }

    private static @Nullable Object field(Map<String, Object> user, String object, String name) {
        return user.get(object) instanceof Map<?, ?> map ? map.get(name) : null;
    }

    private static void compare(List<String> faults, String what, @Nullable Object actual, @Nullable Object expected) {
        if (!Objects.equals(actual, expected)) {
            faults.add(what + " is " + actual + ", not " + expected);
        }
    }
}
