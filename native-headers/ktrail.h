/* The umbrella header that jextract reads. symbols.txt selects what is bound. */
#ifndef KTRAIL_H
#define KTRAIL_H

#define _GNU_SOURCE

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <linux/bpf.h>
#include <linux/limits.h>
#include <linux/perf_event.h>

#include "ktrail_attr_flags.h"
#include "ktrail_bpf.h"

#endif
