/*
 * Preloaded into the recorder that makes examples/incident, which is to hold no copy of Debian's kernel. It refuses the
 * inventory's long reads of /proc/kcore, which are the baseline's. The tables and the vendor's files are read as usual.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int is_baseline(int fd)
{
	struct stat file, kcore;
	char thread[16];

	return !prctl(PR_GET_NAME, thread) && !strcmp(thread, "ktrail-inventor") && !fstat(fd, &file) &&
	       !stat("/proc/kcore", &kcore) && file.st_dev == kcore.st_dev && file.st_ino == kcore.st_ino;
}

ssize_t read(int fd, void *buffer, size_t length)
{
	if (length >= 64 << 10 && is_baseline(fd)) {
		errno = EPERM;
		return -1;
	}
	return syscall(SYS_read, fd, buffer, length);
}
