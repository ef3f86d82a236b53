/* Seeded draws and shuffles, with the constants of the reference SplitMix64, and entropy for unseeded runs. */
#include "base/random.h"

#include <stdatomic.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

uint64_t dr_random_next(dr_random *random) {
    uint64_t z = random->state += 0x9e3779b97f4a7c15u;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9u;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebu;
    return z ^ (z >> 31);
}

dr_random dr_random_make(uint64_t seed, uint64_t stream) {
    dr_random random = {.state = seed};
    random.state = dr_random_next(&random) ^ stream;
    random.state = dr_random_next(&random);
    return random;
}

uint64_t dr_random_below(dr_random *random, uint64_t bound) {
    return (uint64_t)(((__uint128_t)dr_random_next(random) * bound) >> 64);
}

double dr_random_between(dr_random *random, double low, double high) {
    return low + (high - low) * ((double)(dr_random_next(random) >> 11) * 0x1p-53);
}

static inline void swap_bytes(uint8_t *a, uint8_t *b, size_t size) {
    uint8_t kept[sizeof(uint64_t)];
    memcpy(kept, a, size);
    memmove(a, b, size);
    memcpy(b, kept, size);
}

void dr_random_shuffle(dr_random *random, void *items, size_t count, size_t item_size) {
    for (; count > 1; count--) {
        uint8_t *last = (uint8_t *)items + (count - 1) * item_size;
        uint8_t *chosen = (uint8_t *)items + dr_random_below(random, count) * item_size;
        size_t at = 0;
        for (; at + sizeof(uint64_t) <= item_size; at += sizeof(uint64_t))
            swap_bytes(last + at, chosen + at, sizeof(uint64_t));
        for (; at < item_size; at++) swap_bytes(last + at, chosen + at, 1);
    }
}

uint64_t dr_entropy(void) {
    static atomic_uint calls;
    uint64_t value;
    if (getentropy(&value, sizeof value) == 0) return value;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t nanoseconds = (uint64_t)now.tv_sec * 1000000000u + (uint64_t)now.tv_nsec;
    return dr_random_make(nanoseconds, (uint64_t)getpid() << 32 | atomic_fetch_add(&calls, 1)).state;
}
