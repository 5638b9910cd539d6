package dev.ktrail.symbols.btf;

import java.util.List;

/** A function's parameters and result, reduced to what decides how they travel in registers. */
public record Signature(List<Value> parameters, Value result) {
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
    public record Value(String name, String type, Category category, int size) {}

    public Signature {
        parameters = List.copyOf(parameters);
    }
}
