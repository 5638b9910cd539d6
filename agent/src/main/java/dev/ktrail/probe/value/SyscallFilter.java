package dev.ktrail.probe.value;

import dev.ktrail.symbols.TracepointFormat;
import java.math.BigInteger;

/**
 * Makes a filter agree with what is shown of a system call's signed arguments. The kernel compares the whole register,
 * unsigned, and the upper half of a negative int is all zeros or all ones, as its caller happened to leave it.
 */
public final class SyscallFilter {
    private SyscallFilter() {}

    public static String translate(String filter, TracepointFormat format) {
        return !format.isSyscallEntry()
                ? filter
                : FilterTerm.rewrite(
                        filter,
                        test -> format.fields().stream()
                                .filter(field -> field.name().equals(test.field())
                                        && field.signed()
                                        && !field.name().startsWith("__"))
                                .findFirst()
                                .flatMap(field -> test.number()
                                        .filter(number -> number.bitLength() < field.size() * Byte.SIZE
                                                && !test.operator().matches("[&~]"))
                                        .map(number -> signed(test, number, field.size())))
                                .orElse(test.text()));
    }

    private static String signed(FilterTerm test, BigInteger number, int bytes) {
        String name = test.field();
        String negative = "(" + name + " & " + Long.toUnsignedString(1L << (bytes * Byte.SIZE - 1)) + ")";
        boolean below = test.operator().startsWith("<");
        if (number.signum() >= 0) {
            return below
                    ? "(" + negative + " || " + test.text() + ")"
                    : test.operator().startsWith(">") ? "(!" + negative + " && " + test.text() + ")" : test.text();
        }
        String amongNegatives = test.on(name, Long.toUnsignedString(number.longValue()));
        if (bytes == Integer.BYTES) {
            amongNegatives = "((" + name + " > 0xffffffff && " + amongNegatives + ") || (" + name + " <= 0xffffffff && "
                    + test.on(name, Integer.toUnsignedString(number.intValue())) + "))";
        }
        return below || test.operator().equals("==")
                ? "(" + negative + " && " + amongNegatives + ")"
                : "(!" + negative + " || " + amongNegatives + ")";
    }
}
