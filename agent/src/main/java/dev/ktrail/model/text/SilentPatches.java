package dev.ktrail.model.text;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;

/** The patches that the kernel makes to its own image without a record. */
final class SilentPatches {
    private static final byte LOCK = (byte) 0xf0;
    private static final byte DS = 0x3e;
    private static final byte NOP = (byte) 0x90;
    private static final byte INT3 = (byte) 0xcc;
    /** {@code sarq $5, %gs:disp32}, up to the displacement: RIP-relative, and absolute as in older kernels. */
    private static final List<byte[]> SAR_GS =
            List.of(HexFormat.of().parseHex("6548c13d"), HexFormat.of().parseHex("6548c13c25"));

    private static final int CALL_DEPTH_SHIFT = 5;

    private SilentPatches() {}

    /** @param beforeSymbol whether a symbol starts right after these bytes */
    static boolean explain(byte[] oldBytes, byte[] newBytes, boolean beforeSymbol) {
        return onlyReplaces(oldBytes, newBytes, DS, LOCK)
                || onlyReplaces(oldBytes, newBytes, LOCK, DS)
                || (beforeSymbol && isPadding(oldBytes) && isCallDepthAccounting(newBytes));
    }

    /** A kernel that booted on one CPU gets its lock prefixes when a second arrives: alternatives_enable_smp. */
    private static boolean onlyReplaces(byte[] oldBytes, byte[] newBytes, byte from, byte to) {
        for (int i = 0; i < oldBytes.length; i++) {
            if (oldBytes[i] != newBytes[i] && (oldBytes[i] != from || newBytes[i] != to)) {
                return false;
            }
        }
        return true;
    }

    private static boolean isPadding(byte[] bytes) {
        for (byte value : bytes) {
            if (value != NOP && value != INT3) {
                return false;
            }
        }
        return true;
    }

    /** With retbleed=stuff, a function gets this in its padding when a module first calls it: patch_dest. */
    private static boolean isCallDepthAccounting(byte[] bytes) {
        for (byte[] opcode : SAR_GS) {
            if (bytes.length == opcode.length + Integer.BYTES + 1
                    && Arrays.equals(bytes, 0, opcode.length, opcode, 0, opcode.length)
                    && bytes[bytes.length - 1] == CALL_DEPTH_SHIFT) {
                return true;
            }
        }
        return false;
    }
}
