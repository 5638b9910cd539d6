package dev.ktrail.format.fact;

import java.util.Locale;

/** How to read an argument or a return value. */
public enum ValueType {
    S8(8, true),
    S16(16, true),
    S32(32, true),
    S64(64, true),
    U8(8, false),
    U16(16, false),
    U32(32, false),
    U64(64, false),
    PTR(64, false),
    F32(32, false),
    F64(64, false),
    STR(64, false);

    private final int unusedBits;
    private final boolean signed;

    ValueType(int bits, boolean signed) {
        this.unusedBits = Long.SIZE - bits;
        this.signed = signed;
    }

    /** The integer type of 1, 2, 4 or 8 bytes. */
    public static ValueType integer(int bytes, boolean signed) {
        return switch (bytes) {
            case 1 -> signed ? S8 : U8;
            case 2 -> signed ? S16 : U16;
            case 4 -> signed ? S32 : U32;
            default -> signed ? S64 : U64;
        };
    }

    public boolean signed() {
        return signed;
    }

    /** As a probe's argument list spells it. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isFloat() {
        return this == F32 || this == F64;
    }

    /** For a string, the size of the pointer to it. */
    public int bytes() {
        return (Long.SIZE - unusedBits) / Byte.SIZE;
    }

    /** Drops the upper bits, which the calling convention leaves undefined, and extends the rest. */
    public long narrow(long register) {
        return signed ? register << unusedBits >> unusedBits : register << unusedBits >>> unusedBits;
    }

    /** A narrowed number as it is shown. */
    public String format(long value) {
        return switch (this) {
            case PTR -> "0x" + Long.toHexString(value);
            case F32 -> Float.toString(Float.intBitsToFloat((int) value));
            case F64 -> Double.toString(Double.longBitsToDouble(value));
            default -> signed ? Long.toString(value) : Long.toUnsignedString(value);
        };
    }
}
