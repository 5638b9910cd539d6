package dev.ktrail.output.records;

import dev.ktrail.decode.Event;
import dev.ktrail.decode.FieldView;
import dev.ktrail.decode.PerEvent;
import dev.ktrail.decode.Sample;
import dev.ktrail.format.fact.EventDefinition.Argument;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.model.calls.Call;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.Out;
import dev.ktrail.output.OutputFormat;
import dev.ktrail.symbols.TracepointFormat.Field;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes a sample's arguments, return value and tracepoint fields, as JSON members or as {@code name=value}. */
public final class Values {
    private final Out out;
    private final boolean json;
    private final FieldView view = new FieldView();
    private final PerEvent<byte[][]> argumentLabels = new PerEvent<>(event ->
            labels(event.definition().arguments().stream().map(Argument::name).toList()));
    private final PerEvent<byte[][]> fieldLabels = new PerEvent<>(
            event -> labels(event.fields().stream().map(Field::name).toList()));

    public Values(Out out, OutputFormat format) {
        this.out = out;
        this.json = format == OutputFormat.JSON;
    }

    public void arguments(Sample sample, Event event) {
        List<Argument> arguments = event.definition().arguments();
        byte[][] labels = argumentLabels.get(event);
        for (int i = 0; i < labels.length; i++) {
            out.put(labels[i]);
            argument(sample, arguments.get(i));
        }
    }

    /** The arguments that a call was entered with. Text leaves out their names, which the entry's line shows. */
    public void arguments(Call call) {
        List<Argument> arguments = call.entry().definition().arguments();
        byte[][] labels = argumentLabels.get(call.entry());
        for (int i = 0; i < labels.length; i++) {
            if (json) {
                out.put(labels[i]);
            } else if (i > 0) {
                out.put(',').put(' ');
            }
            if (arguments.get(i).type() == ValueType.STR) {
                string(call.text(i));
            } else if (call.knows(i)) {
                value(arguments.get(i).type(), call.value(i));
            } else {
                unknown();
            }
        }
    }

    public void returnValue(Sample sample, Event event) {
        Argument result = event.result();
        if (result != null) {
            argument(sample, result);
        } else {
            unknown();
        }
    }

    private void argument(Sample sample, Argument argument) {
        if (argument.type() == ValueType.STR) {
            string(sample.text(argument));
        } else if (sample.knows(argument)) {
            value(argument.type(), sample.value(argument));
        } else {
            unknown();
        }
    }

    public void fields(Sample sample, Event event) {
        List<Field> fields = event.fields();
        byte[][] labels = fieldLabels.get(event);
        for (int i = 0; i < labels.length; i++) {
            out.put(labels[i]);
            if (view.moveTo(sample, fields.get(i))) {
                field(fields.get(i));
            } else {
                unknown();
            }
        }
    }

    private void field(Field field) {
        switch (field.shape()) {
            case SCALAR -> integer(view.element(0), field.signed());
            case POINTER -> pointer(view.element(0));
            case STRING -> string(view.text());
            case ARRAY -> {
                out.put('[');
                for (int i = 0; i < view.elements(); i++) {
                    if (i > 0) {
                        out.put(',');
                    }
                    integer(view.element(i), field.signed());
                }
                out.put(']');
            }
        }
    }

    private void value(ValueType type, long value) {
        if (type == ValueType.PTR) {
            pointer(value);
        } else if (type.isFloat()) {
            String digits = type.format(value);
            // JSON has no number for NaN or Infinity.
            boolean quoted = json && !Character.isDigit(digits.charAt(digits.length() - 1));
            out.put(quoted ? '"' + digits + '"' : digits);
        } else {
            integer(value, type.signed());
        }
    }

    private void string(@Nullable String text) {
        if (text == null) {
            unknown();
        } else {
            out.put('"').put(Escapes.forJson(text)).put('"');
        }
    }

    private void integer(long value, boolean signed) {
        if (signed) {
            out.decimal(value);
        } else {
            out.unsigned(value);
        }
    }

    private void pointer(long value) {
        if (json) {
            out.put('"').address(value).put('"');
        } else {
            out.address(value);
        }
    }

    private void unknown() {
        out.put(json ? "null" : "?");
    }

    /** Each name with the separator before it and the sign after it. */
    private byte[][] labels(List<String> names) {
        byte[][] labels = new byte[names.size()][];
        for (int i = 0; i < labels.length; i++) {
            String label = json
                    ? (i == 0 ? "\"" : ",\"") + Escapes.forJson(names.get(i)) + "\":"
                    : (i == 0 ? "" : ", ") + Escapes.forTerminal(names.get(i)) + "=";
            labels[i] = label.getBytes(StandardCharsets.UTF_8);
        }
        return labels;
    }
}
