/* Fires shop:order three times, but only while its semaphore is raised; then shop:twice from two sites, and shop:stored. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

#define SEMAPHORE(name) volatile unsigned short name##_semaphore __attribute__((section(".probes")))
SEMAPHORE(shop_order);
SEMAPHORE(shop_twice);
SEMAPHORE(shop_stored);

long stock = 99;

__attribute__((noipa)) static void order(int id, unsigned long price, signed char change) {
    if (shop_order_semaphore) {
        STAP_PROBE4(shop, order, id, price, change, -5);
    }
}

int main(void) {
    for (int i = 1; i <= 3; i++) {
        order(-i, 5000000000UL * i, -2);
    }
    STAP_PROBE1(shop, twice, 1);
    printf("semaphore %d\n", shop_order_semaphore > 0);
    STAP_PROBE1(shop, twice, 2);
    STAP_PROBE1(shop, stored, stock);
    return 0;
}
