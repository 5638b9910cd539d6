/* Makes system calls whose way through the kernel passes values that it knows. It prints the inode of its file. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(void) {
    /* On the stack: a kprobe cannot read a page that was never touched. */
    char name[] = "known.txt", missing[] = "missing.txt", adjustment[] = "/proc/self/oom_score_adj";
    static char buffer[8192];
    struct stat status;
    int word = -77;

    int file = open(name, O_RDWR | O_CREAT, 0640);
    fstat(file, &status);
    printf("%lu\n", status.st_ino);
    if (read(file, buffer, 4096) < 0 || read(file, buffer, 5000) < 0) {
        return 1;
    }
    syscall(SYS_memfd_create, "known", 0);
    openat(AT_FDCWD, missing, O_RDONLY);
    syscall(SYS_openat, -5, NULL, O_RDONLY, 0);

    syscall(SYS_futex, &word, FUTEX_WAKE_BITSET, 1, NULL, NULL, 0x1234);
    syscall(SYS_futex, 8, FUTEX_WAKE_BITSET, 1, NULL, NULL, 0x1235);

    if (write(open(adjustment, O_WRONLY), "-321", 4) < 0) {
        return 1;
    }
    setpriority(PRIO_PROCESS, 0, -3);
    sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, -4);
    return 0;
}
