package dev.ktrail.probe.value;

import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import org.jspecify.annotations.Nullable;

/**
 * One value that a probe records.
 *
 * @param operand a number, or a string's first character
 * @param bytes how many to read of a number, or the most to keep of a string
 * @param bits null unless the number is a part of those bytes
 * @param length null unless it is a string that has a length and no NUL
 */
public record ProbeValue(
        String name,
        ValueType type,
        Operand operand,
        int bytes,
        @Nullable Bits bits,
        @Nullable Operand length) {

    ProbeValue unknown(String reason) {
        return new ProbeValue(name, type, new Operand.Unknown(reason), bytes, null, null);
    }
}
