package dev.ktrail.probe.spec;

import dev.ktrail.format.UsageException;
import dev.ktrail.format.fact.EventDefinition;
import dev.ktrail.format.fact.ValueType;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Finds and parses the argument list that may end a probe: {@code (NAME=VALUE:TYPE,…)}. */
public final class ArgumentNotation {
    /** The most that a USDT probe can declare. */
    public static final int MAX_PARAMETERS = 12;

    /** How far {@code argN} counts. */
    public static final int MAX_POSITIONS = 64;

    private static final String TYPES = "s8, s16, s32, s64, u8, u16, u32, u64, f32, f64, ptr and str";

    private final String text;
    private final int open;
    private final Function<String, UsageException> wrong;

    /** Takes the whole probe, and a way to word what is wrong with it. */
    ArgumentNotation(String text, Function<String, UsageException> wrong) {
        this.text = text;
        this.wrong = wrong;
        // Only a list at the very end counts: Go has methods named like main.(*Server).Run.
        this.open = text.endsWith(")") ? unclosed(text.substring(0, text.length() - 1)) : -1;
    }

    /** The last parenthesis that is left open, or -1. Those of a directory or of a quoted name do not count. */
    private static int unclosed(String text) {
        int depth = 0;
        for (int at = text.length() - 1; at >= 0 && text.charAt(at) != '/' && text.charAt(at) != '"'; at--) {
            if (text.charAt(at) == ')') {
                depth++;
            } else if (text.charAt(at) == '(' && depth-- == 0) {
                return at;
            }
        }
        return -1;
    }

    /** The text less its argument list. */
    String probe() {
        String probe = open < 0 ? text : text.substring(0, open).strip();
        if (unclosed(probe) >= 0) {
            throw wrong.apply("its argument list lacks the closing ')'");
        }
        return probe;
    }

    /** Null if there is no list. */
    @Nullable
    List<Parameter> parameters(ProbeKind kind) {
        if (open < 0) {
            return null;
        }
        if (kind == ProbeKind.TRACEPOINT || kind == ProbeKind.FTRACE) {
            throw wrong.apply("a probe of this kind takes no argument list: all of its fields are recorded");
        }
        String list = text.substring(open + 1, text.length() - 1);
        List<Parameter> parameters = new ArrayList<>();
        for (String item : list.isBlank() ? new String[0] : list.split(",", -1)) {
            if (parameters.size() == MAX_PARAMETERS) {
                throw wrong.apply("it has more than the limit of " + MAX_PARAMETERS + " arguments");
            }
            Parameter parameter = parameter(item.strip(), parameters.size(), kind);
            if (parameters.stream().anyMatch(other -> other.name().equals(parameter.name()))) {
                throw wrong.apply("two arguments are named " + parameter.name());
            }
            parameters.add(parameter);
        }
        if (kind.isReturn()
                && !parameters.isEmpty()
                && !(parameters.size() == 1 && parameters.getFirst().name().equals(EventDefinition.RESULT))) {
            throw wrong.apply(
                    "arguments are gone when a function returns. List them on an entry probe, which is paired with"
                            + " this one; to type the result, write (retval:s32), and to follow it, (retval=+8(retval):u32)");
        }
        return List.copyOf(parameters);
    }

    private Parameter parameter(String item, int index, ProbeKind kind) {
        int colon = item.lastIndexOf(':');
        ValueType type = typeNamed(item.substring(colon + 1).strip());
        if (colon < 0 && type != null) {
            return new Parameter("arg" + index, type);
        }
        String head = colon < 0 ? item : item.substring(0, colon).strip();
        int equals = head.indexOf('=');
        String name = equals < 0 ? head : head.substring(0, equals).strip();
        boolean named = name.matches(ExpressionNotation.NAME);
        // A program has no BTF, which alone could give a bare name its type.
        boolean typed =
                type != null || (colon < 0 && !(kind.isUser() && head.matches("(?!arg\\d+$|retval$)[\\w *&]+")));
        if (head.isEmpty() || !typed || (equals >= 0 && !named)) {
            throw wrong.apply(
                    "the argument '" + item + "' is not NAME:TYPE or NAME=VALUE:TYPE; the types are " + TYPES);
        }
        if (equals < 0 && named) {
            return new Parameter(name, type);
        }
        Expression source = new ExpressionNotation(head.substring(equals + 1), wrong).parse();
        return new Parameter(
                named ? name : kind.isReturn() ? EventDefinition.RESULT : nameOf(source, index), type, source);
    }

    private static String nameOf(Expression source, int index) {
        return switch (source) {
            case Expression.Member member -> member.name();
            case Expression.RegisterNamed register -> register.name();
            default -> "arg" + index;
        };
    }

    private static @Nullable ValueType typeNamed(String word) {
        return Arrays.stream(ValueType.values())
                .filter(candidate -> candidate.name().equalsIgnoreCase(word))
                .findFirst()
                .orElse(null);
    }
}
