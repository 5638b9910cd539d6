package dev.ktrail.symbols;

/**
 * A shell pattern over a whole name: {@code *}, {@code ?}, {@code [a-z]} and {@code [!a-z]}. A bracket that is never
 * closed stands for itself. No pattern takes longer than its length times the name's.
 */
public final class Glob {
    private final String pattern;
    private final int prefixLength;

    private Glob(String pattern) {
        this.pattern = pattern;
        int at = 0;
        while (at < pattern.length() && pattern.charAt(at) != '*' && pattern.charAt(at) != '?' && setEnd(at) < 0) {
            at++;
        }
        this.prefixLength = at;
    }

    public static Glob of(String pattern) {
        return new Glob(pattern);
    }

    /** Whether the pattern has no wildcard, and so matches only itself. */
    public boolean isLiteral() {
        return prefixLength == pattern.length();
    }

    /** What every match starts with. */
    public String prefix() {
        return pattern.substring(0, prefixLength);
    }

    public boolean matches(CharSequence name) {
        int at = 0;
        int afterStar = -1;
        int swallowed = 0;
        for (int index = 0; index < name.length(); ) {
            if (at < pattern.length() && pattern.charAt(at) == '*') {
                afterStar = ++at;
                swallowed = index;
                continue;
            }
            at = step(at, name.charAt(index++));
            if (at < 0) {
                if (afterStar < 0) {
                    return false;
                }
                at = afterStar;
                index = ++swallowed;
            }
        }
        while (at < pattern.length() && pattern.charAt(at) == '*') {
            at++;
        }
        return at == pattern.length();
    }

    /** The position after the element at {@code at} if it accepts {@code letter}, else -1. */
    private int step(int at, char letter) {
        if (at == pattern.length()) {
            return -1;
        }
        int end = setEnd(at);
        if (end < 0) {
            return pattern.charAt(at) == '?' || pattern.charAt(at) == letter ? at + 1 : -1;
        }
        boolean negated = negates(at + 1);
        boolean found = false;
        for (int member = at + (negated ? 2 : 1); member < end; ) {
            int last = member + 2 < end && pattern.charAt(member + 1) == '-' ? member + 2 : member;
            found |= pattern.charAt(member) <= letter && letter <= pattern.charAt(last);
            member = last + 1;
        }
        return found != negated ? end + 1 : -1;
    }

    /** The closing bracket of a set that opens at {@code at}, else -1. A set's first member may be a bracket. */
    private int setEnd(int at) {
        return pattern.charAt(at) == '[' ? pattern.indexOf(']', at + (negates(at + 1) ? 3 : 2)) : -1;
    }

    private boolean negates(int at) {
        return at < pattern.length() && (pattern.charAt(at) == '!' || pattern.charAt(at) == '^');
    }

    @Override
    public String toString() {
        return pattern;
    }
}
