package dev.ktrail.model.timeline;

import dev.ktrail.model.hooks.state.Actor;
import dev.ktrail.model.hooks.state.Attachment;
import dev.ktrail.model.hooks.state.Hook;
import dev.ktrail.model.hooks.state.Mechanism;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Puts together the lives that nobody would read one by one: a site's probe for each CPU, and the sites of a storm. */
final class LifeFolding {
    private static final int MAX_WAITING = 1 << 18;

    /** What lives must have in common to be put together. */
    private record Likeness(
            Mechanism mechanism,
            @Nullable String runs,
            @Nullable String owner,
            List<Integer> pids,
            boolean unexpected,
            boolean dated,
            boolean redirected,
            Stretch.Ending ending) {
        static Likeness of(AttachmentLife life) {
            Attachment one = life.attachment();
            return new Likeness(
                    one.mechanism(),
                    one.label(),
                    one.owner(),
                    one.actors().map(Actor::pid).distinct().toList(),
                    life.unexpected(),
                    life.stretch().start().dated(),
                    life.redirect() != null,
                    life.stretch().ending());
        }
    }

    private final Consumer<List<AttachmentLife>> folded;
    /** Those that have ended, until any storm is over. */
    private final List<AttachmentLife> waiting = new ArrayList<>();

    LifeFolding(Consumer<List<AttachmentLife>> folded) {
        this.folded = folded;
    }

    void add(AttachmentLife life) {
        if (waiting.size() >= MAX_WAITING
                || (!waiting.isEmpty()
                        && life.to().monoNs() - waiting.getLast().to().monoNs() > OpenEvent.PATIENT_NS)) {
            flush();
        }
        waiting.add(life);
    }

    void flush() {
        Map<Likeness, List<AttachmentLife>> groups = new LinkedHashMap<>();
        waiting.forEach(life -> groups.computeIfAbsent(Likeness.of(life), _ -> new ArrayList<>())
                .add(life));
        waiting.clear();
        for (List<AttachmentLife> alike : groups.values()) {
            Storms.gather(copies(alike), copies -> copies.getFirst().hook().key())
                    .forEach(action ->
                            folded.accept(action.stream().flatMap(List::stream).toList()));
        }
    }

    private static List<List<AttachmentLife>> copies(List<AttachmentLife> alike) {
        List<List<AttachmentLife>> all = new ArrayList<>();
        Map<Hook.Key, List<AttachmentLife>> latest = new HashMap<>();
        for (AttachmentLife life : alike) {
            List<AttachmentLife> copies = latest.get(life.hook().key());
            if (copies == null || !isCopy(life, copies.getLast())) {
                copies = new ArrayList<>(1);
                all.add(copies);
                latest.put(life.hook().key(), copies);
            }
            copies.add(life);
        }
        return all;
    }

    private static boolean isCopy(AttachmentLife one, AttachmentLife other) {
        return Objects.equals(one.attachment().event(), other.attachment().event())
                && one.from().monoNs() < other.to().monoNs()
                && Math.abs(one.from().monoNs() - other.from().monoNs()) <= OpenEvent.PATIENT_NS;
    }
}
