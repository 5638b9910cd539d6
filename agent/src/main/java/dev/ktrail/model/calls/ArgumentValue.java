package dev.ktrail.model.calls;

import dev.ktrail.decode.Event;
import dev.ktrail.decode.FieldView;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.symbols.TracepointFormat.Field;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The value of an argument, a result or a tracepoint's field.
 *
 * @param text not escaped
 */
public record ArgumentValue(Form form, String text) {
    /** Puts numbers of one sign in their order. */
    static final Comparator<ArgumentValue> ORDER = Comparator.<ArgumentValue>comparingInt(
                    value -> value.form == Form.STRING ? 0 : value.text.length())
            .thenComparing(ArgumentValue::text);

    /** How its text is written. */
    public enum Form {
        /** A number, or an array of them, which JSON takes as it is. */
        NUMBER,
        /** A pointer, or a float that is no number. */
        WORD,
        STRING
    }

    /** For each name that an event's samples have a value of, what reads it; that gives null if it is unknown. */
    static Map<String, Function<Sample, @Nullable ArgumentValue>> readers(Event event) {
        Map<String, Function<Sample, @Nullable ArgumentValue>> readers = new LinkedHashMap<>();
        FieldView view = new FieldView();
        for (Field field : event.fields()) {
            readers.put(field.name(), sample -> view.moveTo(sample, field) ? of(view, field) : null);
        }
        Argument result = event.result();
        if (result != null) {
            readers.put(result.name(), sample -> of(sample, result));
        }
        if (!event.isReturn()) {
            event.definition().arguments().forEach(one -> readers.put(one.name(), sample -> of(sample, one)));
        }
        return readers;
    }

    private static @Nullable ArgumentValue of(Sample sample, Argument argument) {
        String text = sample.text(argument);
        if (text == null) {
            return null;
        }
        if (argument.type() == ValueType.STR) {
            return new ArgumentValue(Form.STRING, text);
        }
        boolean number = argument.type() != ValueType.PTR && Character.isDigit(text.charAt(text.length() - 1));
        return new ArgumentValue(number ? Form.NUMBER : Form.WORD, text);
    }

    private static ArgumentValue of(FieldView view, Field field) {
        ValueType element = ValueType.integer(Long.BYTES, field.signed());
        return switch (field.shape()) {
            case SCALAR -> new ArgumentValue(Form.NUMBER, element.format(view.element(0)));
            case POINTER -> new ArgumentValue(Form.WORD, ValueType.PTR.format(view.element(0)));
            case STRING -> new ArgumentValue(Form.STRING, view.text());
            case ARRAY ->
                new ArgumentValue(
                        Form.NUMBER,
                        IntStream.range(0, view.elements())
                                .mapToObj(index -> element.format(view.element(index)))
                                .collect(Collectors.joining(",", "[", "]")));
        };
    }
}
