// SPDX-License-Identifier: GPL-2.0
/*
 * Functions of every kind that a probe can meet. Writing N to /proc/kt_probes calls each once with N.
 * Writing 0 instead sleeps in kt_sleep() until SLEEPERS writers are there together.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/wait.h>

#define CREATE_TRACE_POINTS
#include "kt_probes_trace.h"

#define SLEEPERS 40
#define KEPT static __attribute__((noipa))

static DECLARE_WAIT_QUEUE_HEAD(everybody);
static atomic_t sleepers;
static long total;

KEPT int kt_target(int a, long b) { return a + b; }

/* The kernel image has a static function of this name too. */
KEPT long cmdline_proc_show(long a) { return a + 1; }

/* Becomes kt_scaled.constprop.0: its only caller passes a constant. */
static noinline long kt_scaled(long a, long factor) { return a * factor + total; }

static __always_inline long kt_inlined(long a) { return a + 2; }

KEPT long kt_glob_one(long a) { return a + 3; }
KEPT long kt_glob_two(long a) { return a + 4; }
KEPT notrace long kt_glob_notrace(long a) { return a + 5; }
KEPT long kt_glob_forbidden(long a) { return a + 6; }
NOKPROBE_SYMBOL(kt_glob_forbidden);

KEPT int kt_sleep(void)
{
	atomic_inc(&sleepers);
	wake_up_all(&everybody);
	return wait_event_interruptible(everybody, atomic_read(&sleepers) >= SLEEPERS);
}

static ssize_t kt_write(struct file *file, const char __user *text, size_t length, loff_t *position)
{
	int n;

	if (kstrtoint_from_user(text, length, 10, &n))
		return -EINVAL;
	if (n == 0)
		return kt_sleep() ?: length;
	total += kt_target(n, -100) + cmdline_proc_show(n) + kt_scaled(n, 1000) + kt_inlined(n);
	total += kt_glob_one(n) + kt_glob_two(n) + kt_glob_notrace(n) + kt_glob_forbidden(n);
	trace_kt_fields(n);
	return length;
}

static const struct proc_ops operations = { .proc_write = kt_write };

static int __init kt_probes_init(void)
{
	return proc_create("kt_probes", 0200, NULL, &operations) ? 0 : -ENOMEM;
}

static void __exit kt_probes_exit(void)
{
	remove_proc_entry("kt_probes", NULL);
}

module_init(kt_probes_init);
module_exit(kt_probes_exit);
MODULE_DESCRIPTION("ktrail test: targets for probes");
MODULE_LICENSE("GPL");
