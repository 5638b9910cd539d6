package dev.ktrail.output;

import java.util.HexFormat;

/** Makes names from the kernel, a process or a file harmless: no control sequence, line break or reordering. */
public final class Escapes {
    private static final HexFormat HEX = HexFormat.of();

    private Escapes() {}

    /** Spells each unsafe character as a backslash escape. */
    public static String forTerminal(String text) {
        return escape(text, false);
    }

    /** The inside of a JSON string. It too is safe on a terminal. */
    public static String forJson(String text) {
        return escape(text, true);
    }

    private static String escape(String text, boolean json) {
        int plain = 0;
        while (plain < text.length() && isPlainAscii(text.charAt(plain))) {
            plain++;
        }
        if (plain == text.length()) {
            return text;
        }
        StringBuilder escaped = new StringBuilder(text.length() + 16).append(text, 0, plain);
        for (int i = plain; i < text.length(); ) {
            int point = text.codePointAt(i);
            i += Character.charCount(point);
            append(escaped, point, json);
        }
        return escaped.toString();
    }

    private static void append(StringBuilder escaped, int point, boolean json) {
        if (json && (point == '"' || point == '\\')) {
            escaped.append('\\').append((char) point);
        } else if (Character.getType(point) == Character.SURROGATE) {
            escaped.append('\ufffd');
        } else if (!isUnsafe(point)) {
            escaped.appendCodePoint(point);
        } else if (!json && point <= 0xff) {
            escaped.append("\\x").append(HEX.toHexDigits((byte) point));
        } else {
            for (char unit : Character.toChars(point)) {
                escaped.append("\\u").append(HEX.toHexDigits(unit));
            }
        }
    }

    private static boolean isPlainAscii(char character) {
        return character >= ' ' && character < 0x7f && character != '"' && character != '\\';
    }

    private static boolean isUnsafe(int point) {
        int type = Character.getType(point);
        return type == Character.CONTROL
                || type == Character.FORMAT
                || type == Character.LINE_SEPARATOR
                || type == Character.PARAGRAPH_SEPARATOR;
    }
}
