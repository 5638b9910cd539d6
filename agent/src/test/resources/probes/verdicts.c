/*
 * verdicts HEX...   prints, for each instruction, whether the kernel takes a uprobe on it. They are put in a mapped
 * file of this process's own, since the kernel judges only what is mapped, and are never run.
 */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SLOT 32
#define ENOTSUPP 524

int main(int argc, char **argv) {
    int pmu, file = memfd_create("verdicts", 0);
    FILE *type = fopen("/sys/bus/event_source/devices/uprobe/type", "r");
    if (!type || fscanf(type, "%d", &pmu) != 1 || ftruncate(file, argc * SLOT)) {
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        unsigned char code[SLOT] = {0};
        for (int at = 0; at < SLOT && argv[i][2 * at]; at++) {
            sscanf(argv[i] + 2 * at, "%2hhx", &code[at]);
        }
        if (pwrite(file, code, SLOT, i * SLOT) != SLOT) {
            return 1;
        }
    }
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    if (mmap(NULL, argc * SLOT, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED) {
        return 1;
    }
    for (int i = 1; i < argc; i++) {
        struct perf_event_attr attr = {
            .type = pmu, .size = sizeof attr, .uprobe_path = (unsigned long)path, .probe_offset = i * SLOT};
        int event = syscall(SYS_perf_event_open, &attr, 0, -1, -1, 0);
        if (event < 0 && errno != ENOTSUPP && errno != ENOEXEC && errno != EOPNOTSUPP) {
            perror(argv[i]);
            return 1;
        }
        printf("%s %s\n", argv[i], event < 0 ? "refused" : "taken");
        close(event);
    }
}
