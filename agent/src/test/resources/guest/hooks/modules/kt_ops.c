// SPDX-License-Identifier: GPL-2.0
/* Hooks one function with its own ftrace_ops, as a security agent or a rootkit would. */
#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/string.h>
#include <linux/version.h>

/* Before 5.11 a callback took pt_regs, and had the guard unless it said that it needs none. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0)
#define ftrace_regs pt_regs
#define GUARD_FLAG(wanted) ((wanted) ? 0 : FTRACE_OPS_FL_RECURSION_SAFE)
#else
#define GUARD_FLAG(wanted) ((wanted) ? FTRACE_OPS_FL_RECURSION : 0)
#endif

static char *function = "vfs_mknod";
module_param(function, charp, 0444);

/* With a recursion guard, the trampoline calls a wrapper in the kernel and not the callback. */
static bool guarded;
module_param(guarded, bool, 0444);

static atomic_long_t calls;

static void notrace kt_ops_callback(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
				    struct ftrace_regs *regs)
{
	atomic_long_inc(&calls);
}

static struct ftrace_ops kt_ops = { .func = kt_ops_callback };

static int __init kt_ops_init(void)
{
	int error = ftrace_set_filter(&kt_ops, function, strlen(function), 1);

	kt_ops.flags |= GUARD_FLAG(guarded);
	return error ?: register_ftrace_function(&kt_ops);
}

static void __exit kt_ops_exit(void)
{
	unregister_ftrace_function(&kt_ops);
	ftrace_set_filter(&kt_ops, NULL, 0, 1);
}

module_init(kt_ops_init);
module_exit(kt_ops_exit);
MODULE_DESCRIPTION("ktrail test: an ftrace_ops owned by a module");
MODULE_LICENSE("GPL");
