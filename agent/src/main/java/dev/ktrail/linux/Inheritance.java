package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;

/** What this process got from its caller, byte for byte, so that a command can get the same. */
public final class Inheritance {
    private Inheritance() {}

    /** The given arguments, which end this process's command line, as they were before the JVM decoded them. */
    public static List<byte[]> lastArguments(List<String> decoded) {
        List<byte[]> all = new ArrayList<>();
        byte[] line = Objects.requireNonNullElse(Proc.bytes("/proc/self/cmdline"), new byte[0]);
        for (int start = 0, at = 0; at < line.length; at++) {
            if (line[at] == 0) {
                all.add(Arrays.copyOfRange(line, start, at));
                start = at + 1;
            }
        }
        List<byte[]> arguments = new ArrayList<>();
        int index = all.size() - decoded.size();
        for (String argument : decoded) {
            boolean same = index >= 0 && new String(all.get(index), StandardCharsets.UTF_8).equals(argument);
            arguments.add(same ? all.get(index) : argument.getBytes(StandardCharsets.UTF_8));
            index++;
        }
        return arguments;
    }

    /** The {@code NAME=value} entries. */
    public static List<byte[]> environment() {
        List<byte[]> entries = new ArrayList<>();
        MemorySegment pointers = Native.environ();
        for (int i = 0; pointers.getAtIndex(Native.C_POINTER, i).address() != 0; i++) {
            MemorySegment entry = pointers.getAtIndex(Native.C_POINTER, i);
            int length = 0;
            while (entry.get(Native.C_CHAR, length) != 0) {
                length++;
            }
            entries.add(entry.asSlice(0, length).toArray(Native.C_CHAR));
        }
        return entries;
    }

    /**
     * The descriptors that the caller left open, such as a shell's {@code <(...)} or make's job server. Ask before
     * opening anything: by then the JVM holds only its own code and random devices.
     */
    public static BitSet descriptors() {
        BitSet inherited = new BitSet();
        for (int descriptor : Proc.ownDescriptors()) {
            String target = Proc.link("/proc/self/fd/" + descriptor);
            if (target != null && !belongsToJvm(target) && !closesOnExec(descriptor)) {
                inherited.set(descriptor);
            }
        }
        return inherited;
    }

    private static boolean belongsToJvm(String target) {
        return target.endsWith(".jar")
                || target.endsWith(".aot")
                || target.endsWith(".jsa")
                || target.endsWith("/lib/modules")
                || target.equals("/dev/random")
                || target.equals("/dev/urandom");
    }

    private static boolean closesOnExec(int descriptor) {
        return (Syscalls.call(Native.SYS_fcntl(), descriptor, Native.F_GETFD(), 0) & Native.FD_CLOEXEC()) != 0;
    }
}
