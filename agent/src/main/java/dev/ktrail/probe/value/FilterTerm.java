package dev.ktrail.probe.value;

import java.math.BigInteger;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One test within a filter, such as {@code count > 4096}. What joins the tests is left to the kernel to check. */
record FilterTerm(String field, String operator, String literal) {
    private static final Pattern FORM =
            Pattern.compile("([A-Za-z_]\\w*+)\\s*+(==|!=|<=|>=|<|>|~|&(?!&))\\s*+(\"[^\"]*+\"|'[^']*+'|[^\\s()&|]++)");
    private static final Pattern NUMBER = Pattern.compile("(-?)(?:0[xX](\\p{XDigit}+)|0([0-7]*)|([1-9]\\d*))");

    /** The filter with each test replaced. */
    static String rewrite(String filter, Function<FilterTerm, String> replacement) {
        return FORM.matcher(filter)
                .replaceAll(test -> Matcher.quoteReplacement(
                        replacement.apply(new FilterTerm(test.group(1), test.group(2), test.group(3)))));
    }

    /** The literal, as the kernel reads a number. */
    Optional<BigInteger> number() {
        Matcher parts = NUMBER.matcher(literal);
        if (!parts.matches()) {
            return Optional.empty();
        }
        BigInteger size = parts.group(2) != null
                ? new BigInteger(parts.group(2), 16)
                : parts.group(3) != null ? new BigInteger("0" + parts.group(3), 8) : new BigInteger(parts.group(4));
        return Optional.of(parts.group(1).isEmpty() ? size : size.negate());
    }

    String on(String otherField, String otherLiteral) {
        return otherField + " " + operator + " " + otherLiteral;
    }

    String text() {
        return on(field, literal);
    }
}
