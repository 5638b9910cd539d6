// SPDX-License-Identifier: GPL-2.0
/* Puts a probe on one of the kernel's tracepoints, which need not be exported. */
#include <linux/module.h>
#include <linux/string.h>
#include <linux/tracepoint.h>

static char *tracepoint = "sched_process_fork";
module_param(tracepoint, charp, 0444);

static struct tracepoint *found;
static atomic_long_t calls;

/* It reads none of the tracepoint's arguments, so it fits any. */
static void kt_tracepoint_probe(void *data)
{
	atomic_long_inc(&calls);
}

static void kt_tracepoint_find(struct tracepoint *candidate, void *unused)
{
	if (!strcmp(candidate->name, tracepoint))
		found = candidate;
}

static int __init kt_tracepoint_init(void)
{
	for_each_kernel_tracepoint(kt_tracepoint_find, NULL);
	return found ? tracepoint_probe_register(found, kt_tracepoint_probe, NULL) : -ENOENT;
}

static void __exit kt_tracepoint_exit(void)
{
	tracepoint_probe_unregister(found, kt_tracepoint_probe, NULL);
	tracepoint_synchronize_unregister();
}

module_init(kt_tracepoint_init);
module_exit(kt_tracepoint_exit);
MODULE_DESCRIPTION("ktrail test: a tracepoint probe owned by a module");
MODULE_LICENSE("GPL");
