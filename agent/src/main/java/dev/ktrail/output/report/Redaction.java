package dev.ktrail.output.report;

import dev.ktrail.decode.Location;
import dev.ktrail.model.text.Disassembler;
import dev.ktrail.model.text.Disassembly;
import dev.ktrail.output.Escapes;
import dev.ktrail.output.KernelAddresses;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Makes a text fit for a ticket: no control character and, unless they are wanted, no kernel address. Every string on
 * the page passes through here. It goes by what values look like, so a word added elsewhere cannot leak one.
 */
final class Redaction {
    /** An operand can hold an address in 32 bits, or as a negative displacement. Small negative numbers are none. */
    private static final Pattern WIDE_OPERAND = Pattern.compile("-?0x(?!f{4}(?:f{8})?[0-9a-f]{4}\\b)[0-9a-f]{7,}");

    private static final Pattern TARGET_OPERAND = Pattern.compile("-?(?:0x)?[0-9a-f]+\\(%rip\\)|(?<= )0x[0-9a-f]+$");

    private final boolean addresses;
    /** Hidden addresses are numbered, so that two functions with no name stay two. */
    private final Map<String, Integer> numbers = new HashMap<>();

    Redaction(boolean addresses) {
        this.addresses = addresses;
    }

    boolean showsAddresses() {
        return addresses;
    }

    String text(String untrusted) {
        String plain = Escapes.forTerminal(untrusted);
        return addresses
                ? plain
                : KernelAddresses.IN_TEXT.matcher(plain).replaceAll(found -> "(address " + number(found.group()) + ")");
    }

    /** An instruction with its target by name. A distance to other code would give away where that code lies. */
    String instruction(Disassembler.Line line, Disassembly within) {
        Long target = line.target();
        Location location = line.targetLocation();
        if (addresses) {
            return line.text() + (location == null ? "" : "  <" + location.describe() + ">");
        }
        if (line.text().startsWith(".byte")) {
            return ".byte (" + line.length() + " of data)";
        }
        String text = line.text();
        if (target != null) {
            long offset = target - within.address();
            String name = offset >= 0 && offset < within.length()
                    ? "+0x" + Long.toHexString(offset)
                    : location == null ? "address" : location.describe();
            String named = Matcher.quoteReplacement("<" + name + ">");
            text = TARGET_OPERAND
                    .matcher(text)
                    .replaceFirst(found -> named + (found.group().endsWith(")") ? "(%rip)" : ""));
        }
        return WIDE_OPERAND.matcher(text).replaceAll("<address>");
    }

    private int number(String address) {
        return numbers.computeIfAbsent(
                address.substring(address.length() - 16).toLowerCase(Locale.ROOT), _ -> numbers.size() + 1);
    }
}
