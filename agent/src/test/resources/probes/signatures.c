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
