package dev.ktrail.probe.spec;

import dev.ktrail.format.UsageException;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses an {@link Expression}. Only names and numbers come out of it, so no text of a user's reaches tracefs. */
final class ExpressionNotation {
    static final String NAME = "[A-Za-z_]\\w*";

    private static final int MAX_STEPS = 64;
    private static final String NUMBER = "(0[xX]\\p{XDigit}+|\\d+)";
    private static final Pattern ROOT = Pattern.compile("\\s*(%?)(" + NAME + ")");
    private static final Pattern OFFSET = Pattern.compile("\\s*([+-])\\s*" + NUMBER + "\\s*\\(");
    private static final Pattern CLOSE = Pattern.compile("\\s*\\)");
    private static final Pattern MEMBER = Pattern.compile("\\s*(?:->|\\.)\\s*(" + NAME + ")");
    private static final Pattern ELEMENT = Pattern.compile("\\s*\\[\\s*" + NUMBER + "\\s*]");

    private final String text;
    private final Function<String, UsageException> wrong;
    private final Matcher token;
    private int at;
    private int steps;

    ExpressionNotation(String text, Function<String, UsageException> wrong) {
        this.text = text.strip();
        this.wrong = wrong;
        this.token = ROOT.matcher(this.text);
    }

    Expression parse() {
        Expression whole = expression();
        if (at < text.length()) {
            throw unreadable();
        }
        return whole;
    }

    private Expression expression() {
        Expression expression = primary();
        while (true) {
            if (take(MEMBER)) {
                expression = new Expression.Member(expression, token.group(1));
            } else if (take(ELEMENT)) {
                expression = new Expression.Element(expression, number(token.group(1)));
            } else {
                return expression;
            }
        }
    }

    private Expression primary() {
        if (take(ROOT)) {
            return token.group(1).isEmpty()
                    ? new Expression.Named(token.group(2))
                    : new Expression.RegisterNamed(token.group(2));
        }
        if (!take(OFFSET)) {
            throw unreadable();
        }
        int bytes = (token.group(1).equals("-") ? -1 : 1) * number(token.group(2));
        Expression pointer = expression();
        if (!take(CLOSE)) {
            throw unreadable();
        }
        return new Expression.Offset(bytes, pointer);
    }

    private boolean take(Pattern pattern) {
        if (!token.usePattern(pattern).region(at, text.length()).lookingAt()) {
            return false;
        }
        if (++steps > MAX_STEPS) {
            throw wrong.apply("an argument has more than the limit of " + MAX_STEPS + " parts");
        }
        at = token.end();
        return true;
    }

    private int number(String digits) {
        boolean hex = digits.regionMatches(true, 0, "0x", 0, 2);
        try {
            return Integer.parseInt(hex ? digits.substring(2) : digits, hex ? 16 : 10);
        } catch (NumberFormatException e) {
            throw wrong.apply("an offset or index is beyond the limit of " + Integer.MAX_VALUE);
        }
    }

    private UsageException unreadable() {
        return wrong.apply("an argument is not NAME:TYPE or NAME=VALUE:TYPE, where a VALUE is written like arg0, %di,"
                + " +8(arg0) or file->f_path.dentry");
    }
}
