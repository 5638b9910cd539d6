package dev.ktrail.probe.value;

import dev.ktrail.format.KtrailException;
import dev.ktrail.format.fact.EventDefinition.Bits;
import dev.ktrail.format.fact.ValueType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The fetch arguments of a definition in tracefs. Asking for a field adds it, once. */
final class FetchList {
    /** MAX_ARGSTR_LEN. */
    private static final int MAX_FETCH_CHARS = 63;

    /** The order in the payload. A string that is too long takes the room of those after it, so witnesses go first. */
    private enum Part {
        FIXED,
        WITNESS,
        STRING,
        LAST
    }

    record Field(String name, String fetch, int bytes, Part part) {}

    private final Map<String, Field> fields = new LinkedHashMap<>();
    private final int headerBytes;

    /** The payload begins with the common fields and the probe's address; a return probe adds its caller's. */
    FetchList(boolean returns) {
        headerBytes = (returns ? 3 : 2) * Long.BYTES;
    }

    Field number(Operand operand, int bytes, boolean signed) {
        return field(text(operand) + ":" + ValueType.integer(bytes, signed).word(), bytes, Part.FIXED);
    }

    Field bitField(Operand operand, int bytes, Bits bits) {
        return field(
                text(operand) + ":b" + bits.width() + "@" + bits.shift() + "/" + bytes * Byte.SIZE, bytes, Part.FIXED);
    }

    Field bytes(Operand operand, int count) {
        return field(text(operand) + ":x64[" + count / Long.BYTES + "]", count, Part.FIXED);
    }

    /** A string that starts at a number's last byte: most often a zero, so that it is empty. */
    Field witness(Operand.InMemory number, int bytes) {
        return dynamic(number.pointer().at(number.displacement() + bytes - 1L), Part.WITNESS);
    }

    Field string(Operand firstCharacter) {
        return dynamic(firstCharacter, Part.STRING);
    }

    private Field dynamic(Operand operand, Part part) {
        last();
        return field(text(operand) + ":string", Integer.BYTES, part);
    }

    /** A string that cannot fault. Where it starts tells where the one before it ends. */
    Field last() {
        return field("$comm:string", Integer.BYTES, Part.LAST);
    }

    private Field field(String fetch, int bytes, Part part) {
        if (fetch.length() > MAX_FETCH_CHARS) {
            throw new KtrailException("an argument follows more pointers than the kernel allows: its form there, "
                    + fetch + ", is over the limit of " + MAX_FETCH_CHARS + " characters");
        }
        return fields.computeIfAbsent(fetch, _ -> new Field("f" + fields.size(), fetch, bytes, part));
    }

    private static String text(Operand operand) {
        return switch (operand) {
            case Operand.InRegister(Register register) -> "%" + register.word();
            case Operand.Constant(long value) -> "\\" + value;
            case Operand.InMemory(Operand pointer, int displacement) ->
                (displacement < 0 ? "" : "+") + displacement + "(" + text(pointer) + ")";
            case Operand.Unknown(String reason) -> throw new IllegalArgumentException(reason);
        };
    }

    /** Where each field lies, in the order of the definition. Final once every field has been asked for. */
    Map<Field, Integer> offsets() {
        List<Field> ordered = new ArrayList<>(fields.values());
        ordered.sort(Comparator.comparing(Field::part));
        Map<Field, Integer> offsets = new LinkedHashMap<>();
        int offset = headerBytes;
        for (Field field : ordered) {
            offsets.put(field, offset);
            offset += field.bytes();
        }
        return offsets;
    }
}
