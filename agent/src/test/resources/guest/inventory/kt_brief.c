// SPDX-License-Identifier: GPL-2.0
/* Does nothing, so that it loads and unloads as fast as a module can. */
#include <linux/module.h>

static int error;
module_param(error, int, 0);

static int __init kt_brief_init(void)
{
	return -error;
}

static void __exit kt_brief_exit(void)
{
}

module_init(kt_brief_init);
module_exit(kt_brief_exit);
MODULE_DESCRIPTION("ktrail test: a module that comes and goes");
MODULE_LICENSE("GPL");
