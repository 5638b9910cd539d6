package dev.ktrail.linux;

import dev.ktrail.ffi.generated.Native;

/** The error numbers that ktrail tells apart. */
public enum Errno {
    EPERM(Native.EPERM()),
    ENOENT(Native.ENOENT()),
    ESRCH(Native.ESRCH()),
    EINTR(Native.EINTR()),
    EIO(Native.EIO()),
    E2BIG(Native.E2BIG()),
    ENOEXEC(Native.ENOEXEC()),
    EBADF(Native.EBADF()),
    ECHILD(Native.ECHILD()),
    EAGAIN(Native.EAGAIN()),
    ENOMEM(Native.ENOMEM()),
    EACCES(Native.EACCES()),
    EFAULT(Native.EFAULT()),
    EBUSY(Native.EBUSY()),
    EEXIST(Native.EEXIST()),
    ENODEV(Native.ENODEV()),
    ENOTDIR(Native.ENOTDIR()),
    EISDIR(Native.EISDIR()),
    EINVAL(Native.EINVAL()),
    ENFILE(Native.ENFILE()),
    EMFILE(Native.EMFILE()),
    ENOTTY(Native.ENOTTY()),
    ENOSPC(Native.ENOSPC()),
    EROFS(Native.EROFS()),
    ERANGE(Native.ERANGE()),
    ENAMETOOLONG(Native.ENAMETOOLONG()),
    ENOSYS(Native.ENOSYS()),
    EOVERFLOW(Native.EOVERFLOW()),
    EILSEQ(Native.EILSEQ()),
    EOPNOTSUPP(Native.EOPNOTSUPP()),
    EADDRNOTAVAIL(Native.EADDRNOTAVAIL()),
    ECONNREFUSED(Native.ECONNREFUSED()),
    /** Internal to the kernel and in no user header, but uprobes leak it for an unsupported instruction. */
    ENOTSUPP(524),
    OTHER(0);

    private final int number;

    Errno(int number) {
        this.number = number;
    }

    int number() {
        return number;
    }

    /** What the C library calls it. */
    String words() {
        return Native.strerror(number).getString(0);
    }

    public static Errno of(int number) {
        for (Errno errno : values()) {
            if (errno.number == number) {
                return errno;
            }
        }
        return OTHER;
    }
}
