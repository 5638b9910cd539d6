/*
 * The members of union bpf_attr that ktrail uses. Binding the whole union would generate
 * thousands of lines for commands that are never issued. check_layouts.c compares the offsets.
 */
#ifndef KTRAIL_BPF_H
#define KTRAIL_BPF_H

#include <linux/types.h>

/* BPF_*_GET_NEXT_ID and BPF_*_GET_FD_BY_ID */
struct ktrail_bpf_id_attr {
	__u32 id;
	__u32 next_id;
	__u32 open_flags;
};

/* BPF_OBJ_GET_INFO_BY_FD */
struct ktrail_bpf_info_attr {
	__u32 bpf_fd;
	__u32 info_len;
	__u64 info;
};

/* BPF_OBJ_GET */
struct ktrail_bpf_obj_attr {
	__u64 pathname;
	__u32 bpf_fd;
	__u32 file_flags;
};

/* BPF_TASK_FD_QUERY */
struct ktrail_bpf_task_fd_attr {
	__u32 pid;
	__u32 fd;
	__u32 flags;
	__u32 buf_len;
	__u64 buf;
	__u32 prog_id;
	__u32 fd_type;
	__u64 probe_offset;
	__u64 probe_addr;
};

/* struct bpf_link_info as filled for BPF_LINK_TYPE_TRACING */
struct ktrail_bpf_tracing_link_info {
	__u32 type;
	__u32 id;
	__u32 prog_id;
	__u32 padding;
	__u32 attach_type;
	__u32 target_obj_id;
	__u32 target_btf_id;
};

#endif
