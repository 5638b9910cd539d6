package dev.ktrail.probe.spec;

import dev.ktrail.format.UsageException;
import dev.ktrail.probe.spec.ProbeSpec.Parameter;
import dev.ktrail.probe.spec.ProbeSpec.Place;
import dev.ktrail.symbols.NearestNames;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Parses one probe: {@code KIND:PART:…[(NAME:TYPE,…)]}. */
public final class ProbeNotation {
    static final int MAX_CHARS = 4096;
    private static final int SHOWN_CHARS = 200;

    private final String text;

    ProbeNotation(String text) {
        this.text = text.strip();
    }

    ProbeSpec parse() {
        if (text.length() > MAX_CHARS) {
            throw wrong("it is longer than the limit of " + MAX_CHARS + " characters");
        }
        if (text.chars().anyMatch(Character::isISOControl)) {
            throw wrong("it holds a control character");
        }
        ArgumentNotation list = new ArgumentNotation(text, this::wrong);
        String probe = list.probe();
        int colon = probe.indexOf(':');
        ProbeKind kind = kind(colon < 0 ? "" : probe.substring(0, colon));
        List<Parameter> parameters = list.parameters(kind);
        List<String> parts = parts(kind, probe.substring(colon + 1));
        String last = parts.getLast();
        String object = parts.size() > 1 ? parts.getFirst() : "";
        return switch (kind) {
            case USDT ->
                new ProbeSpec(
                        kind, probe, object, parts.size() > 2 ? parts.get(1) : "*", Place.NAME, last, 0, parameters);
            case TRACEPOINT, FTRACE -> new ProbeSpec(kind, probe, object, "", Place.NAME, last, 0, parameters);
            default -> code(kind, probe, object, last, parameters);
        };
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
        if (!fits || parts.contains("")) {
            throw wrong("write it as " + kind.form());
        }
        return parts;
    }

    /** Names are taken from the right, so a path may hold colons; quotes around the path settle any doubt. */
    private static List<String> fileAndNames(ProbeKind kind, String rest) {
        int end;
        String file;
        if (rest.startsWith("\"") && rest.indexOf("\":", 1) > 0) {
            end = rest.indexOf("\":", 1) + 1;
            file = rest.substring(1, end - 1);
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
        List<String> parts = new ArrayList<>(List.of(file));
        String names = rest.substring(end + 1);
        parts.addAll(kind == ProbeKind.USDT ? Arrays.asList(names.split(":", -1)) : List.of(names));
        return parts;
    }

    private ProbeSpec code(
            ProbeKind kind, String probe, String object, String target, @Nullable List<Parameter> parameters) {
        int plus = target.lastIndexOf('+');
        String name = plus < 0 ? target : target.substring(0, plus);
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
