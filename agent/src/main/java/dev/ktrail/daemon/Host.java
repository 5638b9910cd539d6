package dev.ktrail.daemon;

import dev.ktrail.format.fact.ClockPair;
import dev.ktrail.format.fact.RunStarted;
import dev.ktrail.linux.Proc;
import dev.ktrail.linux.Self;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Describes this machine, this boot and this moment. */
final class Host {
    private static final int NOTE_HEADER_BYTES = 12;
    private static final int NT_GNU_BUILD_ID = 3;
    private static final int GNU = 0x00554e47;

    private Host() {}

    static RunStarted run(String version, int cpus) {
        ClockPair now = ClockWatch.now();
        return new RunStarted(
                sysctl("hostname"),
                sysctl("random/boot_id"),
                sysctl("osrelease"),
                kernelBuildId(),
                "ktrail " + version,
                Self.pid(),
                cpus,
                now.monoNs(),
                now.wallNs(),
                true);
    }

    private static @Nullable String sysctl(String name) {
        String value = Proc.read("/proc/sys/kernel/" + name);
        return value == null ? null : value.strip();
    }

    /** The file is bare ELF notes: u32 name length, u32 content length, u32 type, then both, each padded to 4. */
    private static @Nullable String kernelBuildId() {
        byte[] bytes = Objects.requireNonNullElse(Proc.bytes("/sys/kernel/notes"), new byte[0]);
        ByteBuffer notes = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        for (int at = 0; at + NOTE_HEADER_BYTES + Integer.BYTES <= bytes.length; ) {
            int start = at + NOTE_HEADER_BYTES + ((notes.getChar(at) + 3) & ~3);
            int end = start + notes.getChar(at + 4);
            boolean buildId = notes.getInt(at + 8) == NT_GNU_BUILD_ID && notes.getInt(at + NOTE_HEADER_BYTES) == GNU;
            if (buildId && end <= bytes.length) {
                return HexFormat.of().formatHex(bytes, start, end);
            }
            at = (end + 3) & ~3;
        }
        return null;
    }
}
