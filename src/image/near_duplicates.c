/* Each round sorts the hashes into buckets by a random few of their bits, and compares only within a bucket. Two that
 * differ in MOST_DISTANCE bits meet in one of the rounds 998 times in 1,000. */
#include "image/perceptual_hash.h"

#include <xxhash.h>

#include "base/disjoint_sets.h"
#include "base/random.h"

enum { MOST_DISTANCE = 20, ROUNDS = 48, BITS_A_ROUND = 24, MOST_COMPARED = 8 };

static unsigned distance(const dr_perceptual_hash *a, const dr_perceptual_hash *b) {
    unsigned bits = 0;
    for (size_t i = 0; i < DR_HASH_WORDS; i++) bits += (unsigned)__builtin_popcountll(a->words[i] ^ b->words[i]);
    return bits;
}

static dr_perceptual_hash draw_bits(dr_random *random) {
    const dr_perceptual_hash none = {0};
    dr_perceptual_hash bits = none;
    while (distance(&bits, &none) < BITS_A_ROUND) {
        uint64_t bit = dr_random_below(random, (uint64_t)64 * DR_HASH_WORDS);
        bits.words[bit / 64] |= (uint64_t)1 << bit % 64;
    }
    return bits;
}

/* A hash's number plus one, or 0. */
typedef struct {
    uint32_t *last_in_bucket, *earlier;
    size_t bucket_count;
} buckets;

/* Each is compared with the latest few of its bucket. That bounds the work in a video, whose frames then form a chain.
 */
static void run_round(const dr_perceptual_hash *hashes, uint32_t count, dr_perceptual_hash bits, buckets b,
                      uint32_t *parents) {
    memset(b.last_in_bucket, 0, b.bucket_count * sizeof *b.last_in_bucket);
    for (uint32_t i = 0; i < count; i++) {
        dr_perceptual_hash key;
        uint64_t any = 0;
        for (size_t k = 0; k < DR_HASH_WORDS; k++) {
            key.words[k] = hashes[i].words[k] & bits.words[k];
            any |= hashes[i].words[k];
        }
        if (!any) continue;
        uint32_t *last = &b.last_in_bucket[XXH3_64bits(&key, sizeof key) % b.bucket_count];
        for (uint32_t other = *last, compared = 0; other && compared < MOST_COMPARED;
             other = b.earlier[other - 1], compared++)
            if (distance(&hashes[i], &hashes[other - 1]) <= MOST_DISTANCE) dr_sets_join(parents, i, other - 1);
        b.earlier[i] = *last;
        *last = i + 1;
    }
}

dr_status dr_join_near_duplicates(const dr_perceptual_hash *hashes, uint32_t count, uint32_t *parents, dr_poll poll,
                                  dr_error *err) {
    dr_random random = dr_random_make(0, 0);
    buckets b = {.bucket_count = 4 * (size_t)count + 1};
    b.last_in_bucket = calloc(b.bucket_count + count, sizeof *b.last_in_bucket);
    if (!b.last_in_bucket) return dr_fail_nomem(err);
    b.earlier = b.last_in_bucket + b.bucket_count;
    dr_status st = DR_OK;
    for (size_t round = 0; st == DR_OK && round < ROUNDS; round++) {
        run_round(hashes, count, draw_bits(&random), b, parents);
        st = dr_poll_check(poll, err);
    }
    free(b.last_in_bucket);
    return st;
}
