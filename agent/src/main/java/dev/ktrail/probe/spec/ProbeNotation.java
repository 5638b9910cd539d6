package dev.ktrail.probe.spec;

import dev.ktrail.format.UsageException;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.probe.spec.ProbeSpec.Place;
import dev.ktrail.symbols.NearestNames;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses one probe: {@code KIND:PART:…[(NAME:TYPE,…)]}. */
public final class ProbeNotation {
    static final int MAX_CHARS = 4096;
    private static final int SHOWN_CHARS = 200;
    /** What would be taken for an offset, an argument list, or the end of the file's name. */
    private static final Pattern NEEDS_QUOTES = Pattern.compile("[ +\"]|\\)$|(?<!:):(?!:)|::.*/");

    private final String text;

    ProbeNotation(String text) {
        this.text = text.strip();
    }

    /** A user probe in the form that is read back as these parts. */
    public static String spell(ProbeKind kind, String file, String name) {
        boolean plainFile =
                file.indexOf(':', file.lastIndexOf('/') + 1) < 0 && file.indexOf('(', file.lastIndexOf('/') + 1) < 0;
        boolean plainName =
                kind == ProbeKind.USDT || !NEEDS_QUOTES.matcher(name).find();
        return kind.word() + ":" + (plainFile ? file : '"' + file + '"') + ":" + (plainName ? name : '"' + name + '"');
    }

    ProbeSpec parse() {
        if (text.length() > MAX_CHARS) {
            throw wrong("it is longer than the limit of " + MAX_CHARS + " characters");
        }
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw wrong("it holds a control character");
        }
        ArgumentNotation list = new ArgumentNotation(text, why -> wrong(why + signatureHint()));
        String probe = list.probe();
        int colon = probe.indexOf(':');
        ProbeKind kind = kind(colon < 0 ? "" : probe.substring(0, colon));
        List<Parameter> parameters = list.parameters(kind);
        List<String> parts = parts(kind, probe.substring(colon + 1));
        String last = parts.getLast();
        String object = parts.size() > 1 ? unquoted(parts.getFirst()) : "";
        return switch (kind) {
            case USDT ->
                new ProbeSpec(
                        kind,
                        probe,
                        object,
                        parts.size() > 2 ? unquoted(parts.get(1)) : "*",
                        Place.NAME,
                        unquoted(last),
                        0,
                        parameters);
            case TRACEPOINT, FTRACE ->
                new ProbeSpec(kind, probe, object, "", Place.NAME, unquoted(last), 0, parameters);
            default -> code(kind, probe, object, last, parameters);
        };
    }

    private String signatureHint() {
        return text.startsWith("u") && text.contains("::") && !text.contains(":\"")
                ? ". A C++ signature goes in double quotes, as in uprobe:FILE:\"ns::f(int)\""
                : "";
    }

    private static String unquoted(String part) {
        return part.length() > 1 && part.startsWith("\"") && part.endsWith("\"")
                ? part.substring(1, part.length() - 1)
                : part;
    }

    private ProbeKind kind(String word) {
        List<String> words =
                Arrays.stream(ProbeKind.values()).map(ProbeKind::word).toList();
        return ProbeKind.of(word)
                .orElseThrow(() ->
                        wrong("it must start with one of " + String.join(":, ", words) + ":, as in kprobe:vfs_read."
                                + NearestNames.among(word, words).question()));
    }

    private List<String> parts(ProbeKind kind, String rest) {
        List<String> parts = kind.isUser() ? fileAndNames(kind, rest) : Arrays.asList(rest.split(":", -1));
        boolean fits = switch (kind) {
            case KPROBE, KRETPROBE -> parts.size() <= 2;
            case UPROBE, URETPROBE, TRACEPOINT -> parts.size() == 2;
            case USDT -> parts.size() == 2 || parts.size() == 3;
            case FTRACE -> parts.size() == 1;
        };
        if (!fits || parts.contains("") || parts.contains("\"\"")) {
            throw wrong("write it as " + kind.form());
        }
        return parts;
    }

    /** Names are taken from the right, so a path may hold colons; quotes around either part settle any doubt. */
    private static List<String> fileAndNames(ProbeKind kind, String rest) {
        int end;
        String file;
        if (rest.startsWith("\"") && rest.indexOf("\":", 1) > 0) {
            end = rest.indexOf("\":", 1) + 1;
            file = rest.substring(0, end);
        } else if (kind != ProbeKind.USDT && rest.contains(":\"")) {
            end = rest.indexOf(":\"");
            file = rest.substring(0, end);
        } else {
            int scope = rest.indexOf("::", rest.lastIndexOf('/') + 1);
            end = rest.lastIndexOf(':', scope < 0 ? rest.length() : scope - 1);
            int earlier = rest.lastIndexOf(':', end - 1);
            if (kind == ProbeKind.USDT && earlier > rest.lastIndexOf('/')) {
                end = earlier;
            }
            if (end < 0) {
                return List.of(rest);
            }
            file = rest.substring(0, end);
        }
        String names = rest.substring(end + 1);
        if (kind == ProbeKind.USDT) {
            return Stream.concat(Stream.of(file), Stream.of(names.split(":", -1)))
                    .toList();
        }
        // bpftrace marks a C++ name with a part of its own.
        return List.of(file.replaceFirst(":cpp$", ""), names.replaceFirst("^cpp:(?!:)", ""));
    }

    private ProbeSpec code(
            ProbeKind kind, String probe, String object, String target, @Nullable List<Parameter> parameters) {
        int plus = target.lastIndexOf('+');
        plus = plus < target.lastIndexOf('"') ? -1 : plus;
        String written = plus < 0 ? target : target.substring(0, plus);
        String name = unquoted(written);
        if (name.startsWith("\"")) {
            throw wrong("its name lacks the closing quote, or has something other than +OFFSET after it");
        }
        long offset = plus < 0 ? 0 : number(target.substring(plus + 1));
        if (name.isEmpty()) {
            if (!kind.isUser()) {
                throw wrong("write it as " + kind.form());
            }
            return new ProbeSpec(kind, probe, object, "", Place.FILE_OFFSET, "", offset, parameters);
        }
        if (Character.isDigit(name.charAt(0))) {
            return new ProbeSpec(kind, probe, object, "", Place.ADDRESS, "", number(name) + offset, parameters);
        }
        if (offset != 0 && kind.isReturn()) {
            throw wrong("a return probe goes on a function's start; leave out the offset");
        }
        if (offset != 0 && !kind.isUser() && ProbeSpec.isGlob(name)) {
            throw wrong("an offset suits one function, not a glob");
        }
        return new ProbeSpec(kind, probe, object, "", Place.NAME, name, offset, parameters);
    }

    private long number(String digits) {
        boolean hex = digits.regionMatches(true, 0, "0x", 0, 2);
        try {
            return Long.parseUnsignedLong(hex ? digits.substring(2) : digits, hex ? 16 : 10);
        } catch (NumberFormatException e) {
            throw wrong("'" + digits + "' is not a number of up to 64 bits; write it in decimal or as 0x1f");
        }
    }

    private UsageException wrong(String why) {
        String shown = text.codePoints()
                .limit(SHOWN_CHARS)
                .mapToObj(point -> Character.isISOControl(point) ? "?" : Character.toString(point))
                .collect(Collectors.joining());
        return new UsageException("cannot read the probe '" + shown + "': " + why);
    }
}
