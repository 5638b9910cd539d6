// SPDX-License-Identifier: GPL-2.0
/* The programs of kt_attach. */
#include <linux/bpf.h>
#include <bpf/bpf_helpers.h>

/* Valid as every type of program, and lets an LSM hook pass. kt_attach gives it its type and name. */
SEC("?kprobe")
int kt_nothing(void *context)
{
	return 0;
}

/* What freplace replaces. */
__noinline int kt_part(int value)
{
	volatile int result = value;

	return result;
}

SEC("socket")
int kt_target(struct __sk_buff *packet)
{
	return kt_part(packet->len);
}

char LICENSE[] SEC("license") = "GPL";
