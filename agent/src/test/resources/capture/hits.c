/*
 * A workload whose arguments are steps, carried out in order:
 *
 *   calls N      hot(i, 7) for i in 0..N-1
 *   syscalls N   N calls of getppid
 *   mkdirs N     mkdirat(1000 + i, "x", 0700 + i % 8), which fails with EBADF
 *   paced N      calls N, with a millisecond's sleep after each and its number and time on stdout
 *   spin         hot() for ever
 *   thread       a new thread carries out the remaining steps too
 *   fork         so does a child
 *   orphan       so does a grandchild, whose parent exits at once
 *   churn N      starts N threads a millisecond apart, each of which carries out the remaining steps
 *   processes N  forks N children, one after another, that call hot() once
 *   bpf N        loads and unloads N trivial socket filters
 *   await FILE   waits until the file exists
 *   say TEXT     prints a line
 *
 * It ends when all its threads and descendants have.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/bpf.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

__attribute__((noinline, noipa)) long hot(int a, long b)
{
	return a + b + 2;
}

static void need(int ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

static void load_bpf(void)
{
	struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT } };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insns = (unsigned long)code;
	attr.insn_cnt = 2;
	attr.license = (unsigned long)"GPL";
	strcpy(attr.prog_name, "kt_hits");
	int fd = syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
	need(fd >= 0, "bpf");
	close(fd);
}

static void paced(long i)
{
	struct timespec now;

	hot(i, 7);
	clock_gettime(CLOCK_REALTIME, &now);
	dprintf(1, "%ld %ld\n", i, now.tv_sec * 1000 + now.tv_nsec / 1000000);
	usleep(1000);
}

static void short_process(long i)
{
	pid_t child = fork();

	need(child >= 0, "fork");
	if (child == 0)
		_exit(hot(i, 7) == 0);
	waitpid(child, NULL, 0);
}

static void repeat(const char *step, long count)
{
	for (long i = 0; i < count; i++) {
		if (!strcmp(step, "calls"))
			hot(i, 7);
		else if (!strcmp(step, "syscalls"))
			syscall(SYS_getppid);
		else if (!strcmp(step, "mkdirs"))
			need(mkdirat(1000 + i, "x", 0700 + i % 8) < 0 && errno == EBADF, "mkdirat");
		else if (!strcmp(step, "paced"))
			paced(i);
		else if (!strcmp(step, "processes"))
			short_process(i);
		else if (!strcmp(step, "bpf"))
			load_bpf();
		else
			need(0, step);
	}
}

static void *run(void *steps);

static void start_threads(long count, char **steps)
{
	for (long i = 0; i < count; i++) {
		pthread_t thread;

		need((errno = pthread_create(&thread, NULL, run, steps)) == 0, "pthread_create");
		usleep(1000);
	}
}

static void *run(void *steps)
{
	for (char **word = steps; *word;) {
		const char *step = *word++;

		if (!strcmp(step, "thread")) {
			start_threads(1, word);
		} else if (!strcmp(step, "churn")) {
			start_threads(atol(*word), word + 1);
			word++;
		} else if (!strcmp(step, "fork")) {
			need(fork() >= 0, "fork");
		} else if (!strcmp(step, "orphan")) {
			if (fork() == 0 && fork() != 0)
				_exit(0);
		} else if (!strcmp(step, "spin")) {
			for (;;)
				hot(0, 7);
		} else if (!strcmp(step, "await")) {
			while (access(*word, F_OK) != 0)
				usleep(100000);
			word++;
		} else if (!strcmp(step, "say")) {
			dprintf(1, "%s\n", *word++);
		} else {
			repeat(step, atol(*word++));
		}
	}
	return NULL;
}

int main(int argc, char **argv)
{
	pid_t first = getpid();
	int alive[2];
	char byte;

	(void)argc;
	need(pipe(alive) == 0, "pipe");
	run(argv + 1);
	if (getpid() == first) {
		/* Every descendant holds the writing end until it exits. */
		close(alive[1]);
		need(read(alive[0], &byte, 1) == 0, "read");
	}
	pthread_exit(NULL);
}
