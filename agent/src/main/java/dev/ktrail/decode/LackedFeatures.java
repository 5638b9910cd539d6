package dev.ktrail.decode;

import dev.ktrail.format.fact.Fact;
import dev.ktrail.format.fact.Feature;
import dev.ktrail.format.fact.RunStarted;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The features that were missing at any time in a range, or that stayed unproven. {@link Context} has only the present. */
public final class LackedFeatures implements Listener {
    private static final int MAX_FEATURES = 64;

    private final Context context;
    private final TimeRange range;
    private final Map<String, Feature> inRange = new TreeMap<>();
    private final Map<String, Feature> now = new HashMap<>();

    public LackedFeatures(Context context, TimeRange range) {
        this.context = context;
        this.range = range;
    }

    /** By name, as far as the recording has been read. */
    public Collection<Feature> all() {
        Map<String, Feature> all = new TreeMap<>(inRange);
        keepPresent(all);
        return all.values();
    }

    @Override
    public void runStarted(RunStarted run) {
        now.clear();
    }

    @Override
    public void fact(Fact fact) {
        if (fact instanceof Feature feature && wallNs() < range.untilNs()) {
            Feature old = now.remove(feature.name());
            if (old != null && !old.lackIsConjecture() && wallNs() >= range.sinceNs()) {
                keep(inRange, old);
            }
            if (!Boolean.TRUE.equals(feature.available())) {
                keep(now, feature);
            }
        }
    }

    @Override
    public void runFinished() {
        keepPresent(inRange);
    }

    private void keepPresent(Map<String, Feature> features) {
        if (!now.isEmpty() && wallNs() >= range.sinceNs()) {
            now.values().forEach(feature -> keep(features, feature));
        }
    }

    private long wallNs() {
        return context.now().wallNs();
    }

    private static void keep(Map<String, Feature> features, Feature feature) {
        if (features.size() < MAX_FEATURES) {
            features.put(feature.name(), feature);
        }
    }
}
