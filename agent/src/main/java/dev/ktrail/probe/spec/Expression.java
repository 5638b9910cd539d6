package dev.ktrail.probe.spec;

/** Where an item of an argument list says that its value is. */
public sealed interface Expression {

    /** A parameter, {@code argN} or {@code retval}. */
    record Named(String name) implements Expression {}

    /** {@code %NAME}. */
    record RegisterNamed(String name) implements Expression {}

    /** {@code +OFFSET(POINTER)}: the memory there. */
    record Offset(int bytes, Expression pointer) implements Expression {}

    /** {@code OWNER->NAME} or {@code OWNER.NAME}; the owner's type tells which is meant. */
    record Member(Expression owner, String name) implements Expression {}

    /** {@code ARRAY[INDEX]}. */
    record Element(Expression array, int index) implements Expression {}
}
