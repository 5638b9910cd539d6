package dev.ktrail.daemon.config;

import dev.ktrail.format.UsageException;
import dev.ktrail.symbols.NearestNames;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeSet;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;

/** A mapping whose keys are known to be valid and to occur once. */
record Section(Value place, Map<String, Node> entries) {

    static Section of(Value place, MappingNode mapping) {
        Map<String, Node> entries = new HashMap<>();
        for (NodeTuple entry : mapping.getValue()) {
            Value at = new Value(place.file(), place.key(), entry.getKeyNode());
            if (!(entry.getKeyNode() instanceof ScalarNode name)) {
                throw at.error("a key must be a plain word; put the value in quotes if it starts with [ or {");
            }
            if (!keysOf(place.key()).contains(name.getValue())) {
                throw unknown(at, name.getValue());
            }
            if (entries.put(name.getValue(), entry.getValueNode()) != null) {
                throw at.error("the key '" + name.getValue() + "' is given twice; merge the two or remove one");
            }
        }
        return new Section(place, entries);
    }

    static List<String> keysOf(String section) {
        return ConfigFile.KEYS.getOrDefault(section, List.of());
    }

    Value get(String key) {
        return place.child(key, entries.get(key));
    }

    private static UsageException unknown(Value at, String key) {
        String problem = "unknown key '" + YamlDocument.excerpt(key) + "'; ";
        if (at.key().equals("probes") && key.matches("[ku](ret)?probe.*|usdt.*|tracepoint.*|ftrace.*")) {
            return at.error(problem + "write '- KIND:NAME' with no space after a colon, or '- probe: KIND:NAME'");
        }
        List<String> valid = keysOf(at.key());
        String plain = key.toLowerCase(Locale.ROOT).replace('-', '_');
        for (String section : new TreeSet<>(ConfigFile.KEYS.keySet())) {
            if (!section.equals(at.key()) && keysOf(section).contains(plain)) {
                return at.error(problem + "'" + plain + "' belongs "
                        + (section.isEmpty() ? "at the top level, unindented" : "under '" + section + ":', indented"));
            }
        }
        return at.error(problem + "the nearest valid key is '" + nearest(plain, valid) + "' (valid here: "
                + String.join(", ", valid) + ")");
    }

    /** A slip of the fingers if it can be one, and otherwise the key that has most pairs of letters in common. */
    private static String nearest(String key, List<String> valid) {
        List<String> slips = NearestNames.among(key, valid).names();
        return slips.isEmpty()
                ? valid.stream()
                        .max(Comparator.comparingDouble(candidate -> likeness(key, candidate)))
                        .orElseThrow()
                : slips.getFirst();
    }

    private static double likeness(String key, String candidate) {
        int shared = 0;
        for (int i = 0; i + 2 <= candidate.length(); i++) {
            shared += key.contains(candidate.substring(i, i + 2)) ? 1 : 0;
        }
        return shared / (double) (key.length() + candidate.length());
    }
}
