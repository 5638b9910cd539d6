/*
 * app COUNT   calls hot(i, -7) for i from 0 to COUNT - 1, and each of the other functions once.
 * app -       prints "ready", then calls hot(N, -7) and prints "done N" for each number N read; 0 ends it.
 * Build it with twin.c. -DPADDING moves every function, as a new release would.
 */
#include <stdio.h>
#include <stdlib.h>

#define KEPT __attribute__((noipa))

int calls;
long call_twin(void);

#ifdef PADDING
KEPT long padding(long a) { return a * a * 77 + calls * a + 0x1122334455; }
#endif

KEPT int hot(int a, long b) {
    calls++;
    return a + (int)b;
}

KEPT long hot_too(long a) { return a * 2; }

KEPT static long twin(long a) { return a + 1; }

/* gcc emits this as scaled.constprop.0 at -O2: its only caller passes a constant. */
__attribute__((noinline)) static long scaled(long a, long factor) { return a * factor + calls; }

KEPT static long pick_plain(void) { return 3; }
static void *pick_resolver(void) { return pick_plain; }
long pick(void) __attribute__((ifunc("pick_resolver")));

int main(int argc, char **argv) {
    if (argc > 1 && argv[1][0] == '-') {
        puts("ready");
        fflush(stdout);
        for (int n; scanf("%d", &n) == 1 && n != 0; fflush(stdout)) {
            printf("done %d\n", hot(n, -7) + 7);
        }
        return 0;
    }
    for (int i = 0; i < (argc > 1 ? atoi(argv[1]) : 1); i++) {
        hot(i, -7);
    }
    return hot_too(21) + twin(1) + call_twin() + scaled(argc, 1000) + pick() < 0;
}
