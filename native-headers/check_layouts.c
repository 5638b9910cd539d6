/* Compares the hand-written masks and layouts of this directory with the system's headers. */
#include "ktrail.h"

#include <stddef.h>
#include <stdio.h>

#define SAME_FIELD(ours, our_field, theirs, their_field)                                  \
	_Static_assert(offsetof(ours, our_field) == offsetof(theirs, their_field) &&      \
			       sizeof(((ours *)0)->our_field) == sizeof(((theirs *)0)->their_field), \
		       #ours "." #our_field " does not match " #theirs "." #their_field)

SAME_FIELD(struct ktrail_bpf_id_attr, id, union bpf_attr, start_id);
SAME_FIELD(struct ktrail_bpf_id_attr, id, union bpf_attr, prog_id);
SAME_FIELD(struct ktrail_bpf_id_attr, id, union bpf_attr, link_id);
SAME_FIELD(struct ktrail_bpf_id_attr, next_id, union bpf_attr, next_id);
SAME_FIELD(struct ktrail_bpf_id_attr, open_flags, union bpf_attr, open_flags);
SAME_FIELD(struct ktrail_bpf_info_attr, bpf_fd, union bpf_attr, info.bpf_fd);
SAME_FIELD(struct ktrail_bpf_info_attr, info_len, union bpf_attr, info.info_len);
SAME_FIELD(struct ktrail_bpf_info_attr, info, union bpf_attr, info.info);
SAME_FIELD(struct ktrail_bpf_obj_attr, pathname, union bpf_attr, pathname);
SAME_FIELD(struct ktrail_bpf_obj_attr, bpf_fd, union bpf_attr, bpf_fd);
SAME_FIELD(struct ktrail_bpf_obj_attr, file_flags, union bpf_attr, file_flags);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, pid, union bpf_attr, task_fd_query.pid);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, fd, union bpf_attr, task_fd_query.fd);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, flags, union bpf_attr, task_fd_query.flags);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, buf_len, union bpf_attr, task_fd_query.buf_len);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, buf, union bpf_attr, task_fd_query.buf);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, prog_id, union bpf_attr, task_fd_query.prog_id);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, fd_type, union bpf_attr, task_fd_query.fd_type);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, probe_offset, union bpf_attr, task_fd_query.probe_offset);
SAME_FIELD(struct ktrail_bpf_task_fd_attr, probe_addr, union bpf_attr, task_fd_query.probe_addr);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, type, struct bpf_link_info, type);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, id, struct bpf_link_info, id);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, prog_id, struct bpf_link_info, prog_id);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, attach_type, struct bpf_link_info, tracing.attach_type);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, target_obj_id, struct bpf_link_info, tracing.target_obj_id);
SAME_FIELD(struct ktrail_bpf_tracing_link_info, target_btf_id, struct bpf_link_info, tracing.target_btf_id);

static int differs(const char *name, const struct perf_event_attr *actual, unsigned long long mask)
{
	unsigned char expected[sizeof(*actual)] = { 0 };

	memcpy(expected + KTRAIL_ATTR_FLAGS_OFFSET, &mask, sizeof(mask));
	if (memcmp(expected, actual, sizeof(expected)) == 0)
		return 0;
	fprintf(stderr, "mask %#llx does not select perf_event_attr.%s\n", mask, name);
	return 1;
}

#define CHECK_FLAG(field, mask)                           \
	do {                                              \
		struct perf_event_attr attr;              \
		memset(&attr, 0, sizeof(attr));           \
		attr.field = 1;                           \
		failures += differs(#field, &attr, mask); \
	} while (0)

int main(void)
{
	int failures = 0;

	CHECK_FLAG(disabled, KTRAIL_ATTR_DISABLED);
	CHECK_FLAG(inherit, KTRAIL_ATTR_INHERIT);
	CHECK_FLAG(exclude_kernel, KTRAIL_ATTR_EXCLUDE_KERNEL);
	CHECK_FLAG(exclude_hv, KTRAIL_ATTR_EXCLUDE_HV);
	CHECK_FLAG(mmap, KTRAIL_ATTR_MMAP);
	CHECK_FLAG(comm, KTRAIL_ATTR_COMM);
	CHECK_FLAG(enable_on_exec, KTRAIL_ATTR_ENABLE_ON_EXEC);
	CHECK_FLAG(task, KTRAIL_ATTR_TASK);
	CHECK_FLAG(watermark, KTRAIL_ATTR_WATERMARK);
	CHECK_FLAG(sample_id_all, KTRAIL_ATTR_SAMPLE_ID_ALL);
	CHECK_FLAG(exclude_callchain_kernel, KTRAIL_ATTR_EXCLUDE_CALLCHAIN_KERNEL);
	CHECK_FLAG(exclude_callchain_user, KTRAIL_ATTR_EXCLUDE_CALLCHAIN_USER);
	CHECK_FLAG(mmap2, KTRAIL_ATTR_MMAP2);
	CHECK_FLAG(comm_exec, KTRAIL_ATTR_COMM_EXEC);
	CHECK_FLAG(use_clockid, KTRAIL_ATTR_USE_CLOCKID);
	CHECK_FLAG(ksymbol, KTRAIL_ATTR_KSYMBOL);
	CHECK_FLAG(bpf_event, KTRAIL_ATTR_BPF_EVENT);
	CHECK_FLAG(text_poke, KTRAIL_ATTR_TEXT_POKE);
	CHECK_FLAG(build_id, KTRAIL_ATTR_BUILD_ID);
	return failures != 0;
}
