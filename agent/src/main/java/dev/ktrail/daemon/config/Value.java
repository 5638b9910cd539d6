package dev.ktrail.daemon.config;

import dev.ktrail.format.UsageException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * A place in the file, which knows how to name itself in an error.
 *
 * @param key its dotted path; a list's items have the list's
 * @param node null if the key is not there
 */
record Value(Path file, String key, @Nullable Node node) {
    private static final String TYPOGRAPHIC_QUOTES = "\u2018\u2019\u201c\u201d\u201e\u00ab";

    Value child(String name, @Nullable Node child) {
        return new Value(file, key.isEmpty() ? name : key + "." + name, child);
    }

    /** Whether the key is there, even with nothing after it. */
    boolean isWritten() {
        return node != null;
    }

    /** The scalar as {@code parser} reads it, or null if there is none. */
    <T> @Nullable T as(Function<String, T> parser) {
        if (isEmpty()) {
            return null;
        }
        if (!(node instanceof ScalarNode scalar)) {
            throw error("expected one value, but found " + shape() + "; put it in quotes if it holds : [ or {");
        }
        String text = scalar.getValue().strip();
        if (text.indexOf('\ufffd') >= 0) {
            throw error("the value is not valid UTF-8; save the file as UTF-8");
        }
        if (!text.isEmpty() && TYPOGRAPHIC_QUOTES.indexOf(text.charAt(0)) >= 0) {
            throw error("the value is in typographic quotes; use plain ones, \" or '");
        }
        try {
            return text.isEmpty() ? null : parser.apply(text);
        } catch (UsageException | InvalidPathException e) {
            throw error(String.valueOf(e.getMessage()));
        }
    }

    /** The same, for what narrows a rule or a probe: a template that left it empty must not widen that. */
    <T> @Nullable T restriction(Function<String, T> parser) {
        T value = as(parser);
        if (value == null && isWritten()) {
            throw error("the value is missing; give one, or leave the key out to match anything");
        }
        return value;
    }

    List<Value> oneOrMany() {
        return node instanceof SequenceNode ? items() : List.of(this);
    }

    List<Value> items() {
        if (isEmpty()) {
            return List.of();
        }
        if (!(node instanceof SequenceNode list)) {
            throw error("expected a list, but found " + shape() + "; put each entry on a line of its own, after '- '");
        }
        return list.getValue().stream().map(item -> new Value(file, key, item)).toList();
    }

    Section section() {
        if (isEmpty()) {
            return new Section(this, Map.of());
        }
        if (!(node instanceof MappingNode mapping)) {
            throw error("expected 'KEY: VALUE' lines, with a space after the colon, but found " + shape()
                    + "; the keys are " + String.join(", ", Section.keysOf(key)));
        }
        return Section.of(this, mapping);
    }

    /** A section that may be shortened to the value of its main key. */
    Section sectionOr(String mainKey) {
        return node instanceof ScalarNode ? new Section(this, Map.of(mainKey, node)) : section();
    }

    UsageException error(String problem) {
        int line = node == null ? 1 : node.getStartMark().getLine() + 1;
        return YamlDocument.error(file, line, key.isEmpty() ? problem : key + ": " + problem);
    }

    private boolean isEmpty() {
        return node == null || (node instanceof ScalarNode && node.getTag().equals(Tag.NULL));
    }

    private String shape() {
        return switch (node) {
            case ScalarNode scalar -> "'" + YamlDocument.excerpt(scalar.getValue()) + "'";
            case SequenceNode _ -> "a list";
            case null, default -> "'KEY: VALUE'";
        };
    }
}
