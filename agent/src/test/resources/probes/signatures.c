/* Compiled with -gbtf, as a small stand-in for a kernel's BTF. */
struct file;
struct pair { long a, b; };
struct big { long a, b, c; };
typedef struct { unsigned val; } kuid_t;
typedef long ssize_t;
typedef unsigned long size_t;

ssize_t vfs_read(struct file *file, const char *buf, size_t count, long long *pos) { return 0; }
int narrow(short s, unsigned short us, _Bool flag, unsigned u) { return 0; }
void by_value(kuid_t uid, struct pair two, struct big three, int after) {}
struct big returns_big(int first) { return (struct big){0}; }
int seven(int a, int b, int c, int d, int e, int f, int g) { return 0; }
void *variadic(const char *format, ...) { return 0; }
int renamed(int unused, int used) { return used; }
int show(int ambiguous) { return 0; }

#define AT(member, offset) _Static_assert(__builtin_offsetof(struct job, member) == offset, #member)
typedef struct { int counter; } atomic_t;
struct job {
    char name[8];
    union { long whole; struct { short low, high; }; };
    struct { struct job *next; const char *label; } link;
    unsigned spare : 13, mode : 6;
    int step : 4;
    atomic_t users;
    int slots[3];
};
AT(high, 10); AT(link.next, 16); AT(link.label, 24); AT(users, 36); AT(slots[2], 48);
struct job *run_job(struct job *job, int urgent) { return job; }

struct odd { char bytes[2], last; };
struct __attribute__((packed)) tight { char flag; int value; };
void by_parts(struct odd odd, struct pair two, struct tight tight, int after) {}
void crowded(long a, long b, long c, long d, long e, struct pair two, int f, int g) {}
