package dev.ktrail.output.text;

import dev.ktrail.decode.Location;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.JsonLine;
import java.util.HexFormat;

/** How every command shows a {@code text_mismatch}. */
public final class MismatchOutput {
    private static final int MAX_SHOWN_BYTES = 16;

    private MismatchOutput() {}

    /** Adds a mismatch's fields to an open object. */
    public static JsonLine fields(JsonLine json, TextMismatch mismatch) {
        return json.address("address", mismatch.address())
                .place(mismatch.location())
                .bytes("old", mismatch.oldBytes())
                .bytes("new", mismatch.newBytes())
                .string("cause", mismatch.cause().label());
    }

    /** Such as {@code vfs_mkdir+0x9  48 -> cc  unexplained}; not escaped. */
    public static String describe(TextMismatch mismatch) {
        Location location = mismatch.location();
        return (location == null ? "0x" + Long.toHexString(mismatch.address()) : location.describe()) + "  "
                + hex(mismatch.oldBytes()) + " -> " + hex(mismatch.newBytes()) + "  "
                + mismatch.cause().label();
    }

    private static String hex(byte[] bytes) {
        String shown = HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MAX_SHOWN_BYTES));
        return bytes.length > MAX_SHOWN_BYTES ? shown + "... (" + bytes.length + " bytes)" : shown;
    }
}
