package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;

/** Turns a filter's tests of arguments into tests of a definition's fields. A test of a value that faulted is made false, as far as the kernel can tell. */
final class ArgumentFilter {
    private final List<ProbeValue> values;
    private final FetchList fetches;

    ArgumentFilter(List<ProbeValue> values, FetchList fetches) {
        this.values = values;
        this.fetches = fetches;
    }

    String translate(String filter) {
        return FilterTerm.rewrite(
                filter,
                test -> values.stream()
                        .filter(value -> value.name().equals(test.field()))
                        .findFirst()
                        .map(value -> translate(test, value))
                        .orElse(test.text()));
    }

    private String translate(FilterTerm test, ProbeValue value) {
        if (value.operand() instanceof Operand.Unknown(String reason)) {
            throw refusal(test, "it is unknown, since " + reason);
        }
        if (value.type().isFloat() || value.length() != null) {
            throw refusal(test, "the kernel compares only integers and C strings");
        }
        List<String> tests = new ArrayList<>();
        // A string that faulted fails ~ "*", but only that of the first read to fault, so each pointer on the way has
        // one.
        // The newest kernels compare it as an empty string, and there only the test for NULL is left.
        Operand step = value.operand();
        for (boolean last = true; step instanceof Operand.InMemory memory; last = false) {
            FetchList.Field witness = last && value.type() == ValueType.STR
                    ? fetches.string(memory)
                    : fetches.witness(memory, last ? value.bytes() : Long.BYTES);
            tests.add(witness.name() + " ~ \"*\"");
            step = memory.pointer();
            tests.add(fetches.number(step, Long.BYTES, false).name() + " != 0");
        }
        tests.add(value.type() == ValueType.STR ? ofString(test, value) : ofNumber(test, value));
        return "(" + String.join(" && ", tests) + ")";
    }

    private String ofString(FilterTerm test, ProbeValue value) {
        if (!List.of("==", "!=", "~").contains(test.operator())
                || !test.literal().matches("(?s)[\"'].*")) {
            throw refusal(test, "a string takes ==, != or ~, and a text in quotes");
        }
        return test.on(fetches.string(value.operand()).name(), test.literal());
    }

    private String ofNumber(FilterTerm test, ProbeValue value) {
        BigInteger number = test.number()
                .filter(_ -> !test.operator().equals("~"))
                .orElseThrow(() ->
                        refusal(test, "it is a number; to compare it as text, list it as " + value.name() + ":str"));
        Bits bits = value.bits();
        boolean signed = value.type().signed();
        int width = bits == null ? value.bytes() * Byte.SIZE : bits.width();
        // The kernel would cut the number to the field's size without a word.
        boolean fits = (signed && !test.operator().equals("&"))
                ? number.bitLength() < width
                : number.signum() >= 0 && number.bitLength() <= width;
        if (!fits) {
            throw refusal(test, "it is " + (signed ? "a signed" : "an unsigned") + " number of " + width + " bits");
        }
        if (bits == null) {
            return test.on(
                    fetches.number(value.operand(), value.bytes(), signed).name(), number.toString());
        }
        if (signed && test.operator().matches("[<>]=?")) {
            throw refusal(test, "the kernel reads a bit field as unsigned; use ==, != or &");
        }
        return test.on(
                fetches.bitField(value.operand(), value.bytes(), bits).name(),
                number.mod(BigInteger.ONE.shiftLeft(width)).toString());
    }

    private static KtrailException refusal(FilterTerm test, String why) {
        return new KtrailException("the filter cannot test " + test.field() + " that way: " + why);
    }
}
