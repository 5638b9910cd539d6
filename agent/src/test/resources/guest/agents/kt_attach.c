// SPDX-License-Identifier: GPL-2.0
/* Attaches one BPF program that does nothing, in any of the kernel's ways. It needs kt_attach.bpf.o beside it. */
#define _GNU_SOURCE
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char USAGE[] =
	"usage: kt_attach [--pin PATH | --ioctl] NAME WAY TARGET\n"
	"  kprobe, kretprobe            FUNCTION[+OFFSET]\n"
	"  kprobe_multi, tracing_multi  FUNCTION[,FUNCTION]...\n"
	"  fentry, fexit                FUNCTION\n"
	"  lsm                          HOOK, such as path_mkdir\n"
	"  freplace                     kt_part, of a program kt_target that it loads\n"
	"  tracepoint                   GROUP:EVENT\n"
	"  raw_tracepoint, tp_btf       TRACEPOINT\n"
	"  uprobe, uretprobe            kt_first or kt_second, in this binary\n"
	"  uprobe_multi                 one or both, with a comma\n"
	"  xdp                          the INDEX of an interface\n"
	"Prints 'attached program=ID link=ID', and ' offset=N' for each uprobe. Then it waits for SIGTERM, or with\n"
	"--pin exits. With --ioctl, a perf descriptor alone holds the program, and the link is 0.\n";

#define MAX_TARGETS 16
/* Newer than the headers that this is built with. */
#define TRACE_FENTRY_MULTI 59

static const char *name;
static const char *targets[MAX_TARGETS];
static unsigned long offsets[MAX_TARGETS];
static int target_count, offset_count, program;
static bool by_ioctl;
static char self[PATH_MAX];
static struct bpf_object *object;

/* Debian 13's static libelf lacks these. They keep a cache of raw chunks, which libbpf never asks for. */
__attribute__((weak)) void eu_search_tree_init(void *tree) {}
__attribute__((weak)) void eu_search_tree_fini(void *tree, void (*free_node)(void *)) {}

__attribute__((noipa)) int kt_first(int value)
{
	return value + 1;
}

__attribute__((noipa)) int kt_second(int value)
{
	return value + 2;
}

static int check(int result, const char *what)
{
	if (result < 0)
		err(1, "%s", what);
	return result;
}

static int read_number(const char *path)
{
	FILE *file = fopen(path, "r");
	int number;

	if (!file || fscanf(file, "%d", &number) != 1)
		err(1, "%s", path);
	fclose(file);
	return number;
}

static int kernel_type(const char *prefix, const char *target, int kind)
{
	static struct btf *kernel;
	char full[256];

	if (!kernel && !(kernel = btf__load_vmlinux_btf()))
		err(1, "the kernel's BTF");
	snprintf(full, sizeof(full), "%s%s", prefix, target);
	return check(btf__find_by_name_kind(kernel, full, kind), full);
}

/* Loads kt_nothing as NAME. The kernel keeps 15 characters of that; the whole is in the BTF, as a compiler's is. */
static void load(enum bpf_prog_type type, int attach_type, int attach_btf_id, int attach_program)
{
	struct bpf_program *code = bpf_object__find_program_by_name(object, "kt_nothing");
	struct btf *btf = btf__new_empty();
	int integer = btf__add_int(btf, "int", 4, BTF_INT_SIGNED);
	int pointer = btf__add_ptr(btf, 0);
	int prototype = btf__add_func_proto(btf, integer);
	struct bpf_func_info function = {};

	btf__add_func_param(btf, "argument", type == BPF_PROG_TYPE_EXT ? integer : pointer);
	function.type_id = check(btf__add_func(btf, name, BTF_FUNC_GLOBAL, prototype), name);
	check(btf__load_into_kernel(btf), "loading BTF");
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type, .attach_btf_id = attach_btf_id,
		    .attach_prog_fd = attach_program, .prog_btf_fd = btf__fd(btf), .func_info = &function,
		    .func_info_cnt = 1, .func_info_rec_size = sizeof(function));
	program = check(bpf_prog_load(type, name, "GPL", bpf_program__insns(code), bpf_program__insn_cnt(code), &options),
			"loading the program");
}

static int attach_perf(enum bpf_prog_type type, struct perf_event_attr attr)
{
	int event;

	load(type, 0, 0, 0);
	attr.size = sizeof(attr);
	event = check(syscall(SYS_perf_event_open, &attr, -1, 0, -1, 0), "perf_event_open");
	if (!by_ioctl)
		return bpf_link_create(program, event, BPF_PERF_EVENT, NULL);
	return ioctl(event, PERF_EVENT_IOC_SET_BPF, program);
}

static int attach_probe(const char *pmu, bool on_return, const char *place, unsigned long offset)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/bus/event_source/devices/%s/type", pmu);
	return attach_perf(BPF_PROG_TYPE_KPROBE, (struct perf_event_attr){ .type = read_number(path),
									   .config = on_return,
									   .config1 = (unsigned long)place,
									   .config2 = offset });
}

static int attach_kprobe(bool on_return)
{
	char *offset = strdup(targets[0]);
	char *function = strsep(&offset, "+");

	return attach_probe("kprobe", on_return, function, offset ? strtoul(offset, NULL, 0) : 0);
}

static int attach_tracepoint(void)
{
	char *event = strdup(targets[0]);
	char *group = strsep(&event, ":");
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "/sys/kernel/tracing/events/%s/%s/id", group, event ?: "");
	return attach_perf(BPF_PROG_TYPE_TRACEPOINT,
			   (struct perf_event_attr){ .type = PERF_TYPE_TRACEPOINT, .config = read_number(path) });
}

/* The linker keeps code as far from the start of the file as from the start of the image. */
static void find_offsets(void)
{
	extern char __executable_start[];

	for (; offset_count < target_count; offset_count++) {
		const char *target = targets[offset_count];

		if (strcmp(target, "kt_first") && strcmp(target, "kt_second"))
			errx(2, "no function %s to probe", target);
		offsets[offset_count] = (char *)(strcmp(target, "kt_first") ? kt_second : kt_first) - __executable_start;
	}
}

static int attach_uprobe(bool on_return)
{
	find_offsets();
	return attach_probe("uprobe", on_return, self, offsets[0]);
}

static int attach_uprobe_multi(void)
{
	find_offsets();
	LIBBPF_OPTS(bpf_link_create_opts, options, .uprobe_multi = { .path = self, .offsets = offsets, .cnt = offset_count });
	load(BPF_PROG_TYPE_KPROBE, BPF_TRACE_UPROBE_MULTI, 0, 0);
	return bpf_link_create(program, 0, BPF_TRACE_UPROBE_MULTI, &options);
}

static int attach_kprobe_multi(void)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .kprobe_multi = { .syms = targets, .cnt = target_count });
	load(BPF_PROG_TYPE_KPROBE, BPF_TRACE_KPROBE_MULTI, 0, 0);
	return bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options);
}

static int attach_tracing_multi(void)
{
	__u32 ids[MAX_TARGETS];
	struct {
		__u32 program, target, attach_type, flags;
		__u64 ids, cookies, count;
	} attr = { .attach_type = TRACE_FENTRY_MULTI, .ids = (unsigned long)ids, .count = target_count };

	for (int i = 0; i < target_count; i++)
		ids[i] = kernel_type("", targets[i], BTF_KIND_FUNC);
	load(BPF_PROG_TYPE_TRACING, TRACE_FENTRY_MULTI, 0, 0);
	attr.program = program;
	return syscall(SYS_bpf, BPF_LINK_CREATE, &attr, sizeof(attr));
}

static int attach_by_btf(enum bpf_prog_type type, int attach_type, const char *prefix, int kind)
{
	load(type, attach_type, kernel_type(prefix, targets[0], kind), 0);
	return bpf_raw_tracepoint_open(NULL, program);
}

static int attach_freplace(void)
{
	int part = check(btf__find_by_name_kind(bpf_object__btf(object), targets[0], BTF_KIND_FUNC), targets[0]);
	struct bpf_program *code = bpf_object__find_program_by_name(object, "kt_target");

	check(bpf_object__load(object), "loading kt_target");
	load(BPF_PROG_TYPE_EXT, 0, part, bpf_program__fd(code));
	return bpf_raw_tracepoint_open(NULL, program);
}

static int attach_raw_tracepoint(void)
{
	load(BPF_PROG_TYPE_RAW_TRACEPOINT, 0, 0, 0);
	return bpf_raw_tracepoint_open(targets[0], program);
}

static int attach_xdp(void)
{
	load(BPF_PROG_TYPE_XDP, BPF_XDP, 0, 0);
	return bpf_link_create(program, atoi(targets[0]), BPF_XDP, NULL);
}

/* Returns the link's descriptor, or 0 if there is no link. */
static int attach(const char *way)
{
	if (!strcmp(way, "kprobe") || !strcmp(way, "kretprobe"))
		return attach_kprobe(!strcmp(way, "kretprobe"));
	if (!strcmp(way, "uprobe") || !strcmp(way, "uretprobe"))
		return attach_uprobe(!strcmp(way, "uretprobe"));
	if (!strcmp(way, "tracepoint"))
		return attach_tracepoint();
	if (by_ioctl)
		errx(2, "%s has no perf descriptor", way);
	if (!strcmp(way, "kprobe_multi"))
		return attach_kprobe_multi();
	if (!strcmp(way, "uprobe_multi"))
		return attach_uprobe_multi();
	if (!strcmp(way, "tracing_multi"))
		return attach_tracing_multi();
	if (!strcmp(way, "fentry"))
		return attach_by_btf(BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, "", BTF_KIND_FUNC);
	if (!strcmp(way, "fexit"))
		return attach_by_btf(BPF_PROG_TYPE_TRACING, BPF_TRACE_FEXIT, "", BTF_KIND_FUNC);
	if (!strcmp(way, "lsm"))
		return attach_by_btf(BPF_PROG_TYPE_LSM, BPF_LSM_MAC, "bpf_lsm_", BTF_KIND_FUNC);
	if (!strcmp(way, "tp_btf"))
		return attach_by_btf(BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, "btf_trace_", BTF_KIND_TYPEDEF);
	if (!strcmp(way, "freplace"))
		return attach_freplace();
	if (!strcmp(way, "raw_tracepoint"))
		return attach_raw_tracepoint();
	if (!strcmp(way, "xdp"))
		return attach_xdp();
	errx(2, "no way called %s\n%s", way, USAGE);
}

/* The information on a program and on a link both start with a type and an id. */
static __u32 id_of(int descriptor)
{
	__u32 info[2] = {}, size = sizeof(info);

	check(bpf_obj_get_info_by_fd(descriptor, info, &size), "reading an id");
	return info[1];
}

int main(int argc, char **argv)
{
	static const struct option options[] = { { "pin", required_argument, NULL, 'p' }, { "ioctl", 0, NULL, 'i' }, {} };
	char code[PATH_MAX + 8];
	const char *pin = NULL;
	sigset_t stop;
	int option, link;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1 && option != '?') {
		if (option == 'p')
			pin = optarg;
		else
			by_ioctl = true;
	}
	if (option == '?' || argc - optind != 3 || (pin && by_ioctl)) {
		fputs(USAGE, stderr);
		return 2;
	}
	name = argv[optind];
	for (char *rest = strdup(argv[optind + 2]); rest; targets[target_count++] = strsep(&rest, ","))
		if (target_count == MAX_TARGETS)
			errx(2, "more than %d targets", MAX_TARGETS);
	check(readlink("/proc/self/exe", self, sizeof(self) - 1), "/proc/self/exe");
	snprintf(code, sizeof(code), "%s.bpf.o", self);
	if (!(object = bpf_object__open(code)))
		err(1, "%s", code);

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	sigprocmask(SIG_BLOCK, &stop, NULL);
	link = check(attach(argv[optind + 1]), "attaching");
	if (pin)
		check(bpf_obj_pin(link, pin), pin);
	printf("attached program=%u link=%u", id_of(program), by_ioctl ? 0 : id_of(link));
	for (int i = 0; i < offset_count; i++)
		printf(" offset=%lu", offsets[i]);
	putchar('\n');
	fflush(stdout);
	return pin ? 0 : sigwait(&stop, &option);
}
