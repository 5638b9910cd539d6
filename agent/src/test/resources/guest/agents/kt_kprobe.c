// SPDX-License-Identifier: GPL-2.0
/* Puts a kprobe or a kretprobe on one function. */
#include <linux/kprobes.h>
#include <linux/module.h>

static char *function = "vfs_mknod";
module_param(function, charp, 0444);

static unsigned int offset;
module_param(offset, uint, 0444);

static bool on_return;
module_param(on_return, bool, 0444);

static atomic_long_t calls;

static int kt_kprobe_handler(struct kprobe *probe, struct pt_regs *regs)
{
	atomic_long_inc(&calls);
	return 0;
}

static int kt_kretprobe_handler(struct kretprobe_instance *instance, struct pt_regs *regs)
{
	atomic_long_dec(&calls);
	return 0;
}

static struct kprobe kt_kprobe = { .pre_handler = kt_kprobe_handler };
static struct kretprobe kt_kretprobe = { .handler = kt_kretprobe_handler };

static int __init kt_kprobe_init(void)
{
	struct kprobe *probe = on_return ? &kt_kretprobe.kp : &kt_kprobe;

	probe->symbol_name = function;
	probe->offset = offset;
	return on_return ? register_kretprobe(&kt_kretprobe) : register_kprobe(&kt_kprobe);
}

static void __exit kt_kprobe_exit(void)
{
	if (on_return)
		unregister_kretprobe(&kt_kretprobe);
	else
		unregister_kprobe(&kt_kprobe);
}

module_init(kt_kprobe_init);
module_exit(kt_kprobe_exit);
MODULE_DESCRIPTION("ktrail test: a kprobe owned by a module");
MODULE_LICENSE("GPL");
