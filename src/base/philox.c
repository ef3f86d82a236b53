/* The counter-based generator of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3". */
#include "base/philox.h"

enum { ROUNDS = 10 };
static const uint64_t multipliers[2] = {0xD2511F53u, 0xCD9E8D57u};
static const uint32_t key_steps[2] = {0x9E3779B9u, 0xBB67AE85u};

static void make_block(dr_philox *philox, uint64_t block) {
    uint32_t k0 = (uint32_t)philox->key, k1 = (uint32_t)(philox->key >> 32);
    uint32_t c[4] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)philox->stream,
                     (uint32_t)(philox->stream >> 32)};
    for (int round = 0; round < ROUNDS; round++, k0 += key_steps[0], k1 += key_steps[1]) {
        uint64_t p = multipliers[0] * c[0], q = multipliers[1] * c[2];
        c[0] = (uint32_t)(q >> 32) ^ c[1] ^ k0;
        c[1] = (uint32_t)q;
        c[2] = (uint32_t)(p >> 32) ^ c[3] ^ k1;
        c[3] = (uint32_t)p;
    }
    memcpy(philox->words, c, sizeof c);
    philox->has_words = true;
}

uint32_t dr_philox_next(dr_philox *philox) {
    if (!philox->has_words || philox->position % 4 == 0) make_block(philox, philox->position / 4);
    return philox->words[philox->position++ % 4];
}
