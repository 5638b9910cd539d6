package dev.ktrail.linux;

import dev.ktrail.ffi.Syscalls;
import dev.ktrail.ffi.generated.Native;

/** Who this process is. */
public final class Self {
    private Self() {}

    public static int pid() {
        return (int) Syscalls.call(Native.SYS_getpid(), 0, 0, 0);
    }

    /** Whether this is the kernel's first pid namespace, which it gives the inode number PROC_PID_INIT_INO. */
    public static boolean seesAllProcesses() {
        String namespace = Proc.link("/proc/self/ns/pid");
        return namespace == null || namespace.equals("pid:[" + 0xEFFFFFFCL + "]");
    }

    /** The kernel's id of the calling thread, which must be a platform thread. */
    public static int tid() {
        return (int) Syscalls.call(Native.SYS_gettid(), 0, 0, 0);
    }

    public static long effectiveUid() {
        return Syscalls.call(Native.SYS_geteuid(), 0, 0, 0);
    }
}
