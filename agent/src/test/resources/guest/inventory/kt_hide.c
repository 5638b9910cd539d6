// SPDX-License-Identifier: GPL-2.0
/*
 * Has a kprobe, and hides in the ways that the parameter `from` names, or that were last written to /proc/kt_hide:
 * "list", "sysfs" and "tables". Any other word brings it back, so that it can be unloaded.
 */
#include <linux/kobject.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/rculist.h>
#include <linux/uaccess.h>

static char *from = "";
module_param(from, charp, 0);

static struct list_head *modules_head;
static struct kobject *modules_folder;
static bool off_list, off_sysfs, off_tables;
static atomic_long_t calls;

static int kt_hide_handler(struct kprobe *probe, struct pt_regs *regs)
{
	atomic_long_inc(&calls);
	return 0;
}

static struct kprobe kt_hide_probe = { .symbol_name = "vfs_mknod", .pre_handler = kt_hide_handler };

/* module_mutex is not exported, so the test loads nothing else meanwhile. */
static int kt_hide_from(const char *ways)
{
	bool list = strstr(ways, "list"), sysfs = strstr(ways, "sysfs"), tables = strstr(ways, "tables");

	if (sysfs != off_sysfs) {
		/* Unlike kobject_del(), this can be undone. */
		int error = kobject_move(&THIS_MODULE->mkobj.kobj, sysfs ? kernel_kobj : modules_folder);

		if (error)
			return error;
	}
	/* Every reader of mod_tree and the lists passes over a module in this state. */
	if (tables != off_tables)
		THIS_MODULE->state = tables ? MODULE_STATE_UNFORMED : MODULE_STATE_LIVE;
	if (list && !off_list)
		list_del_rcu(&THIS_MODULE->list);
	else if (!list && off_list)
		list_add_rcu(&THIS_MODULE->list, modules_head);
	off_list = list;
	off_sysfs = sysfs;
	off_tables = tables;
	return 0;
}

static ssize_t kt_hide_write(struct file *file, const char __user *text, size_t length, loff_t *offset)
{
	char ways[32] = "";

	if (length >= sizeof(ways))
		return -EINVAL;
	if (copy_from_user(ways, text, length))
		return -EFAULT;
	return kt_hide_from(ways) ?: length;
}

static const struct proc_ops kt_hide_ops = { .proc_write = kt_hide_write };

static void kt_hide_exit(void)
{
	remove_proc_entry("kt_hide", NULL);
	unregister_kprobe(&kt_hide_probe);
}

static int __init kt_hide_init(void)
{
	int error = register_kprobe(&kt_hide_probe);

	if (error)
		return error;
	/* The newest module is the first. */
	modules_head = THIS_MODULE->list.prev;
	modules_folder = THIS_MODULE->mkobj.kobj.parent;
	proc_create("kt_hide", 0200, NULL, &kt_hide_ops);
	error = kt_hide_from(from);
	if (error)
		kt_hide_exit();
	return error;
}

module_init(kt_hide_init);
module_exit(kt_hide_exit);
MODULE_DESCRIPTION("ktrail test: a module that hides, and comes back");
MODULE_LICENSE("GPL");
