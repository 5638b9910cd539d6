package dev.ktrail.symbols.btf;

import java.util.List;
import java.util.stream.Collectors;

/** A function's parameters and result, reduced to what decides how they travel in registers. */
public record Signature(List<Value> parameters, Value result, boolean variadic) {
    public enum Category {
        VOID,
        SIGNED,
        UNSIGNED,
        POINTER,
        FLOAT,
        /** A struct or union passed by value. */
        AGGREGATE
    }

    /** A parameter or, with an empty name, the result. {@code type} is its C spelling, {@code size} in bytes. */
    public record Value(String name, String type, Category category, int size) {
        String declaration() {
            return name.isEmpty() || type.endsWith("*") ? type + name : type + " " + name;
        }
    }

    public Signature {
        parameters = List.copyOf(parameters);
    }

    /** For example {@code (struct file *file, size_t count) -> ssize_t}. */
    public String describe() {
        return parameters.stream()
                .map(Value::declaration)
                .collect(Collectors.joining(", ", "(", (variadic ? ", ...) -> " : ") -> ") + result.type()));
    }
}
