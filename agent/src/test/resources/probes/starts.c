/* Functions whose first instruction is no good place for a probe. main calls each of the first five 4 times. */
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTION(name, code) \
    __asm__(".text\n.globl " #name "\n.type " #name ",@function\n" #name ": " code "\n.size " #name ",.-" #name)

FUNCTION(start_locked, "lock incl (%rdi); ret");
FUNCTION(start_looping, "dec %edi; jnz start_looping; ret");
FUNCTION(start_padded, "cs nopw 0(%rax,%rax); mov %edi,%eax; ret");
FUNCTION(start_plain, "mov %edi,%eax; ret");
__asm__(".globl other_name\n.type other_name,@function\n.set other_name,start_plain");
FUNCTION(start_vex, "vpxor %xmm0,%xmm0,%xmm0; vmovdqu (%rdi),%xmm1; mov %edi,%eax; ret");
FUNCTION(start_evex, "vmovdqu64 (%rdi),%zmm16; ret");
FUNCTION(start_zeroing, "vzeroupper; ret");
FUNCTION(start_notrack, "notrack jmp *%rdi");
FUNCTION(start_trapping, "int3; ret");
FUNCTION(start_adding, "vaddps %xmm0,%xmm1,%xmm2; ret");
FUNCTION(split, "test %edi,%edi; jz split.cold; ret");
FUNCTION(split.cold, "ret");

void start_locked(int *), start_looping(int), start_padded(int), start_plain(int), other_name(int);

static int chosen_body(void) { return 0; }
static void *choose(void) { return chosen_body; }
int start_chosen(void) __attribute__((ifunc("choose")));

static jmp_buf escape;

__attribute__((noipa)) int leave_if(int leave) {
    if (leave) {
        longjmp(escape, 1);
    }
    return 7;
}

int main(void) {
    static int count;
    for (volatile int i = 0; i < 4; i++) {
        start_locked(&count);
        start_looping(3);
        start_padded(i);
        start_plain(i);
        other_name(i);
        if (!setjmp(escape)) {
            leave_if(i % 2);
        }
    }
    return puts("done") < 0;
}
