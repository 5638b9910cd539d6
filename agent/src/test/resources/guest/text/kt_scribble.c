// SPDX-License-Identifier: GPL-2.0
/* Changes one byte of kernel text without text_poke(), so that no record tells of it. For test guests only. */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

static unsigned long address;
module_param(address, ulong, 0);

static unsigned char value;
module_param(value, byte, 0);

static int __init kt_scribble_init(void)
{
	struct page *page = pfn_to_page(PHYS_PFN(slow_virt_to_phys((void *)address)));
	unsigned char *alias = vmap(&page, 1, VM_MAP, PAGE_KERNEL);

	if (!alias)
		return -ENOMEM;
	alias[offset_in_page(address)] = value;
	vunmap(alias);
	return 0;
}

static void __exit kt_scribble_exit(void)
{
}

module_init(kt_scribble_init);
module_exit(kt_scribble_exit);
MODULE_DESCRIPTION("ktrail test: an unreported change to kernel text");
MODULE_LICENSE("GPL");
