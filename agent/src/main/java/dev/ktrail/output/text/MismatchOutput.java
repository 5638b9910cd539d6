package dev.ktrail.output.text;

import dev.ktrail.decode.Location;
import dev.ktrail.model.text.TextMismatch;
import dev.ktrail.output.JsonLine;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How every command shows a {@code text_mismatch}. */
public final class MismatchOutput {
    private static final int MAX_SHOWN_BYTES = 16;

    private MismatchOutput() {}

    /** Adds a mismatch's fields to an open object. */
    public static JsonLine fields(JsonLine json, TextMismatch mismatch) {
        json.address("address", mismatch.address())
                .place(mismatch.location())
                .bytes("old", mismatch.oldBytes())
                .bytes("new", mismatch.newBytes())
                .string("cause", mismatch.cause().label())
                .string("region", mismatch.region().label())
                .string("reference", mismatch.reference().label());
        DisassemblyOutput.target(json, mismatch.leading().orElse(null)).beginArray("old_text");
        mismatch.lines().forEach(line -> line.was().forEach(former -> json.string(null, former.text())));
        json.endArray().beginArray("new_text");
        mismatch.lines().forEach(line -> json.string(null, line.text()));
        return json.endArray();
    }

    /** Such as {@code vfs_mkdir+0x9  48 -> cc  unexplained}; not escaped. */
    public static String describe(TextMismatch mismatch) {
        Location location = mismatch.location();
        return (location == null ? "0x" + Long.toHexString(mismatch.address()) : location.describe()) + "  "
                + code(mismatch) + "  "
                + mismatch.cause().label();
    }

    /** The part of {@link #describe} that is machine code. */
    public static String code(TextMismatch mismatch) {
        return hex(mismatch.oldBytes()) + " -> " + hex(mismatch.newBytes());
    }

    /** Where a branch or pointer leads now; null if there is none. Not escaped. */
    public static @Nullable String target(TextMismatch mismatch) {
        return mismatch.leading()
                .map(line -> {
                    Location target = line.targetLocation();
                    return "now leads to "
                            + (target == null
                                    ? "0x" + Long.toHexString(Objects.requireNonNull(line.target()))
                                            + ", which is nobody's"
                                    : target.describe());
                })
                .orElse(null);
    }

    private static String hex(byte[] bytes) {
        String shown = HexFormat.of().formatHex(bytes, 0, Math.min(bytes.length, MAX_SHOWN_BYTES));
        return bytes.length > MAX_SHOWN_BYTES ? shown + "... (" + bytes.length + " bytes)" : shown;
    }
}
