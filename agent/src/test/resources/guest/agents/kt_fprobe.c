// SPDX-License-Identifier: GPL-2.0
/* Puts an fprobe on the functions that match a pattern. On a kernel with no fprobes it builds, and refuses to load. */
#include <linux/fprobe.h>
#include <linux/module.h>
#include <linux/version.h>

static char *function = "vfs_mknod";
module_param(function, charp, 0444);

/* From 6.14, an fprobe with an exit handler goes through the function graph tracer. */
static bool on_return;
module_param(on_return, bool, 0444);

static struct fprobe kt_fprobe;

#ifdef CONFIG_FPROBE
#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 14, 0)
typedef struct ftrace_regs kt_regs;
#else
typedef struct pt_regs kt_regs;
#endif

static atomic_long_t calls;

static int kt_fprobe_entry(struct fprobe *probe, unsigned long ip, unsigned long caller, kt_regs *regs, void *data)
{
	atomic_long_inc(&calls);
	return 0;
}

static void kt_fprobe_return(struct fprobe *probe, unsigned long ip, unsigned long caller, kt_regs *regs, void *data)
{
	atomic_long_dec(&calls);
}
#endif

static int __init kt_fprobe_init(void)
{
#ifdef CONFIG_FPROBE
	kt_fprobe.entry_handler = kt_fprobe_entry;
	if (on_return)
		kt_fprobe.exit_handler = kt_fprobe_return;
#endif
	return register_fprobe(&kt_fprobe, function, NULL);
}

static void __exit kt_fprobe_exit(void)
{
	unregister_fprobe(&kt_fprobe);
}

module_init(kt_fprobe_init);
module_exit(kt_fprobe_exit);
MODULE_DESCRIPTION("ktrail test: an fprobe owned by a module");
MODULE_LICENSE("GPL");
