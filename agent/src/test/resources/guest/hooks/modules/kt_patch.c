// SPDX-License-Identifier: GPL-2.0
/* A livepatch that makes /proc/version print the name of the patch in effect. */
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/seq_file.h>

static int kt_version_show(struct seq_file *file, void *unused)
{
	seq_puts(file, KBUILD_MODNAME "\n");
	return 0;
}

static struct klp_func functions[] = { { .old_name = "version_proc_show", .new_func = kt_version_show }, {} };
static struct klp_object objects[] = { { .funcs = functions }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

module_param_named(replace, patch.replace, bool, 0);

static int __init kt_patch_init(void)
{
	return klp_enable_patch(&patch);
}

static void __exit kt_patch_exit(void)
{
}

module_init(kt_patch_init);
module_exit(kt_patch_exit);
MODULE_DESCRIPTION("ktrail test: a livepatch of /proc/version");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
