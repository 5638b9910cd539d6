package dev.ktrail.symbols;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A demangled C++ or Rust name, taken apart so that people may leave parts off.
 *
 * @param result a C++ template's return type, with the space after it; otherwise empty
 * @param path such as {@code shop::twice<int>} or {@code <shop::Cart as core::fmt::Display>::fmt}
 * @param parameters in parentheses; empty for Rust
 * @param qualifiers what follows the parameters, such as {@code " const"}
 */
public record SourceName(String result, String path, String parameters, String qualifiers) {
    private static final Pattern QUALIFIERS = Pattern.compile("\\)((?: const| volatile| &&?)*)$");
    private static final Pattern OPERATOR = Pattern.compile("\\boperator\\b(?:<=>|<<|>>|->|[<>])?");
    /** What a demangler prints and nobody writes: ABI tags, crate hashes, and unnamed or inline namespaces. */
    private static final Pattern UNWRITTEN = Pattern.compile(
            "\\[abi:\\w+]|(?<=\\w)\\[\\p{XDigit}{8,16}]|\\(anonymous namespace\\)::|\\b__(?:cxx11|1)::");

    private static final Pattern LEADING_CONST = Pattern.compile("(?<=[(,<]) ?const ([\\w: ]+)(?=[*&,)>])");
    private static final Pattern RUST_IMPL = Pattern.compile("<(.+?)(?: as .+)?>(::[^<].*)");

    public static SourceName of(String demangled) {
        int clone = demangled.indexOf(" [clone ");
        String text = clone < 0 ? demangled : demangled.substring(0, clone);
        Matcher end = QUALIFIERS.matcher(text);
        int open = end.find() ? opening(text, end.start(), '(', ')') : -1;
        if (open <= 0) {
            return new SourceName("", text, "", "");
        }
        String head = text.substring(0, open);
        int start = head.endsWith(">") ? afterResult(head) : 0;
        return new SourceName(
                head.substring(0, start), head.substring(start), text.substring(open, end.start(1)), end.group(1));
    }

    /** Less what nobody writes. */
    public static String written(String name) {
        return UNWRITTEN.matcher(name).replaceAll("");
    }

    /** Equal for spellings that differ only in spaces, the place of {@code const}, or what nobody writes. */
    public static String normal(String name) {
        return LEADING_CONST.matcher(written(name)).replaceAll("$1 const").replace(" ", "");
    }

    /** Without the return type and any compiler's suffix. */
    public String signature() {
        return path + parameters + qualifiers;
    }

    /** The path with no template arguments, and with a Rust method under its type: {@code shop::Cart::fmt}. */
    public String plain() {
        return withoutArguments(underType());
    }

    /** The ways to write its path, from the fullest to the plainest. */
    public List<String> paths() {
        int last = path.endsWith(">") ? opening(path, path.length() - 1, '<', '>') : -1;
        String lessLast = last > 0 ? path.substring(0, last).replaceFirst("::$", "") : path;
        return Stream.of(path, lessLast, underType(), plain()).distinct().toList();
    }

    /** Whether it is exactly this, as {@link #normal} gives it. */
    public boolean is(String wanted) {
        return normal(signature()).equals(wanted)
                || normal(result + signature()).equals(wanted);
    }

    /** Whether it is this, as {@link #normal} gives it, with parts left off. */
    public boolean fits(String wanted) {
        return paths().stream()
                .flatMap(each -> Stream.of(each, each + parameters, each + parameters + qualifiers))
                .anyMatch(each -> normal(each).equals(wanted));
    }

    private String underType() {
        Matcher impl = RUST_IMPL.matcher(path);
        return impl.matches() ? impl.group(1) + impl.group(2) : path;
    }

    private static int opening(String text, int closing, char open, char close) {
        for (int at = closing, depth = 0; at >= 0; at--) {
            depth += text.charAt(at) == close ? 1 : text.charAt(at) == open ? -1 : 0;
            if (depth == 0) {
                return at;
            }
        }
        return -1;
    }

    /** Just past the last space that is in no brackets, no operator's name and no enclosing function's signature. */
    private static int afterResult(String head) {
        String outline = outline(head);
        Matcher operator = OPERATOR.matcher(outline);
        String before = operator.find() ? outline.substring(0, operator.start()) : outline;
        return before.replace(" const::", "_const::").lastIndexOf(' ') + 1;
    }

    private static String withoutArguments(String path) {
        String outline = outline(path);
        StringBuilder plain = new StringBuilder();
        for (int at = 0; at < path.length(); at++) {
            if (outline.charAt(at) != '\0') {
                plain.append(path.charAt(at));
            }
        }
        String text = plain.toString().strip().replace("::::", "::").replaceFirst("::$", "");
        return text.isEmpty() || text.startsWith("::") ? path : text;
    }

    /** The text with template arguments turned into NULs, and with what other brackets hold turned into underscores. */
    private static String outline(String text) {
        char[] outline = text.toCharArray();
        Matcher operator = OPERATOR.matcher(text).useTransparentBounds(true);
        int angles = 0;
        int others = 0;
        for (int at = 0; at < outline.length; at++) {
            char letter = text.charAt(at);
            if (letter == 'o'
                    && angles + others == 0
                    && operator.region(at, text.length()).lookingAt()) {
                at = operator.end() - 1;
                continue;
            }
            // Within parentheses, an angle may be an operator.
            others += "([{".indexOf(letter) >= 0 ? 1 : ")]}".indexOf(letter) >= 0 ? -1 : 0;
            angles += others == 0 && letter == '<' ? 1 : 0;
            outline[at] = angles > 0 ? '\0' : others > 0 ? '_' : letter;
            angles -= others == 0 && angles > 0 && letter == '>' && text.charAt(at - 1) != '-' ? 1 : 0;
        }
        return new String(outline);
    }
}
