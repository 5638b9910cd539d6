package dev.ktrail.symbols.btf;

import java.util.List;

/** A function's parameters and result. */
public record Signature(List<Value> parameters, Value result, boolean variadic) {
    public enum Category {
        /** Also a type of which nothing but the name is known. */
        VOID,
        SIGNED,
        UNSIGNED,
        POINTER,
        FLOAT,
        /** A struct or union. */
        AGGREGATE,
        ARRAY
    }

    /** A parameter or, with an empty name, the result. {@code type} is its C spelling. */
    public record Value(String name, String type, CType cType) {}

    public Signature {
        parameters = List.copyOf(parameters);
    }

    /** Whether both are written the same in C. */
    boolean matches(Signature other) {
        return spelling().equals(other.spelling());
    }

    private String spelling() {
        return result.type()
                + parameters.stream()
                        .map(value -> value.type() + " " + value.name())
                        .toList();
    }
}
