package dev.ktrail.inventory;

import dev.ktrail.format.FactSink;
import dev.ktrail.format.RecordStream;
import dev.ktrail.format.fact.Feature;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Says what the inventory could not read, and says it again only when that changes. */
final class Features {
    private final Map<String, Feature> told = new HashMap<>();
    private final List<Feature> untold = new ArrayList<>();

    void available(String name) {
        set(new Feature(name, true, null));
    }

    void missing(String name, String cause, String consequence, String remedy) {
        set(new Feature(name, false, cause + ", so " + consequence + "; " + remedy));
    }

    void publish(FactSink.Hold hold) {
        for (Feature feature : untold) {
            hold.publish(RecordStream.CHANGES, feature);
        }
        untold.clear();
    }

    void set(Feature feature) {
        if (!feature.equals(told.put(feature.name(), feature))) {
            untold.add(feature);
        }
    }
}
