/* libshared, built with shared.map: it exports two versions of `versioned`. */
#define KEPT __attribute__((noipa))

KEPT static long shared_inner(long a) { return a ^ 0x55; }

KEPT long shared_add(long a, long b) { return shared_inner(shared_inner(a)) + b; }

KEPT __attribute__((symver("versioned@V1"))) long versioned_old(void) { return 1; }

KEPT __attribute__((symver("versioned@@V2"))) long versioned_new(void) { return 2; }
