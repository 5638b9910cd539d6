/* Calls functions and fires USDT probes with values in every kind of place. */
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sdt.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

struct request {
    long pad;
    unsigned id;
    short delta;
    char tag[10];
    const char *path;
    double ratio;
};

long stock = -11;
long shelves[4] = {1, 2, 3, 4};
__thread long mine = 5;
volatile long sink;

KEPT void handle(const char *name, int fd) {}
KEPT void serve(struct request *request, const char *who) {}
KEPT void peek(const void *word) {}
KEPT void pick(const char *name, int size, struct request *request) {}
KEPT void many(int a, int b, int c, int d, int e, int f, int g, const char *h) {}
KEPT void mixed(double x, int n) {}
KEPT const char *greet(int known) { return known ? "hello" : NULL; }

/* Becomes scaled.constprop.0, which takes only its second argument, in the first one's register. */
static __attribute__((noinline)) void scaled(long factor, long value) { sink = factor * value; }

KEPT void order(int local, struct request *request, double price) {
    STAP_PROBE5(shop, order, local, stock, request->delta, shelves[2], price);
    STAP_PROBE1(shop, named, request->path);
}

/* Operands that a compiler chooses only now and then. */
KEPT void odd(void) {
    __asm__ volatile(STAP_PROBE_ASM(shop, odd, 1@%%ah -1@%%ah 8@(%%rsi,%%rdx,8) 8f@%%xmm0 8@%%fs:mine@tpoff 8@8+shelves(%%rip) 16@(%%rsi))
                     :
                     : "a"(0xfe01), "S"(shelves), "d"(1L));
}

int main(int count, char **words) {
    char *page = mmap(NULL, 3 * 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 4096;
    munmap(page - 4096, 4096);
    munmap(page + 4096, 4096);
    static char endless[6000];
    memset(endless, 'x', sizeof endless - 1);
    struct request request = {0, 42, -3, "inline", "/etc/motd", 0.25}, other = {.id = 43};

    handle("alpha", -1);
    handle("", 2);
    handle(NULL, 3);
    handle("a\"b\n\033[2J", 4);
    handle(endless, 5);

    serve(&request, "first");
    serve(NULL, "second");

    page[4088] = 7;
    peek(page + 4088);
    peek(page + 4092);
    peek(page - 4);

    pick("keep", 5000, &request);
    pick("keep", 5000, NULL);
    pick("keep", -5000, &request);
    pick("drop", 5000, &request);
    pick("keep", 5000, &other);
    pick(NULL, 5000, &request);

    many(1, 2, 3, 4, 5, 6, -7, "eighth");
    mixed(1.5, 9);
    greet(1);
    greet(0);
    scaled(1000, count);
    scaled(1000, count + 1);
    order(7, &request, 2.5);
    odd();

    /* The C library leaves zeros above an int, and syscall() leaves its sign. */
    mkdirat(AT_FDCWD, "", 0);
    for (const long *fd = (long[]){AT_FDCWD, -9, -8, -1, 99, 0}; *fd; fd++) {
        syscall(SYS_mkdirat, *fd, "", 0);
    }
    lseek(-1, -6, SEEK_CUR);
    lseek(-1, -5, SEEK_CUR);
    lseek(-1, 7, SEEK_CUR);
    return 0;
}
