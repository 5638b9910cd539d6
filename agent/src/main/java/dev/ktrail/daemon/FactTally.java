package dev.ktrail.daemon;

import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.Gap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps count of the gaps and features that are published, and names each missing feature once. Any thread may call. */
final class FactTally {
    private final Consumer<String> log;
    private final long[][] lost = new long[RecordStream.values().length][Gap.Reason.values().length];
    private final Map<String, @Nullable Boolean> features = new TreeMap<>();

    FactTally(Consumer<String> log) {
        this.log = log;
    }

    synchronized void observe(Fact fact) {
        if (fact instanceof Gap gap && gap.stream() != null && gap.count() != null) {
            lost[gap.stream().ordinal()][gap.reason().ordinal()] += gap.count();
        } else if (fact instanceof Feature feature) {
            String name = feature.name();
            boolean news = !features.containsKey(name) || !Objects.equals(features.get(name), feature.available());
            features.put(name, feature.available());
            if (news && !Boolean.TRUE.equals(feature.available())) {
                log.accept(name
                        + (feature.available() == null ? " is unproven: " : " is unavailable: ")
                        + feature.detail());
            }
        }
    }

    synchronized boolean undetermined(String feature) {
        return features.containsKey(feature) && features.get(feature) == null;
    }

    synchronized Map<String, @Nullable Boolean> features() {
        return new TreeMap<>(features);
    }

    /** The losses before the store, with a zero for each that has not happened. */
    synchronized Map<Status.Loss, Long> lost() {
        Map<Status.Loss, Long> all = new LinkedHashMap<>();
        for (RecordStream stream : RecordStream.values()) {
            for (Gap.Reason reason : List.of(Gap.Reason.RING_FULL, Gap.Reason.HANDOFF_FULL)) {
                all.put(new Status.Loss(stream, reason), lost[stream.ordinal()][reason.ordinal()]);
            }
        }
        return all;
    }
}
