/* Finding pictures that look the same, such as a copy that was recompressed, resized or brightened. */
#pragma once

#include "base/poll.h"
#include "image/codec.h"

enum { DR_HASH_WORDS = 4, DR_HASH_SIDE = 32, DR_HASH_WAVES = 16 };

/* All zeros for a picture that cannot be read. Such a one is near no other. */
typedef struct dr_perceptual_hash {
    uint64_t words[DR_HASH_WORDS];
} dr_perceptual_hash;

/* One thread's means of hashing. */
typedef struct dr_hasher {
    dr_decoder decoder;
    dr_buf file; /* For the caller's use. */
    dr_buf small, scratch;
    float waves[DR_HASH_WAVES][DR_HASH_SIDE];
} dr_hasher;

/* NULL without memory, which the second accepts. */
dr_hasher *dr_hashers_make(size_t count);
void dr_hashers_free(dr_hasher *hashers, size_t count);
/* The order of the channels does not matter. */
dr_status dr_hash_pixels(dr_hasher *hasher, dr_image image, dr_perceptual_hash *out, dr_error *err);
/* A file that turns out to be bad is no failure. */
dr_status dr_hash_file(dr_hasher *hasher, dr_bytes file, dr_image_header header, dr_perceptual_hash *out,
                       dr_error *err);

/* near_duplicates.c. Joins the disjoint sets of hashes that are near each other. Time and memory are linear. */
dr_status dr_join_near_duplicates(const dr_perceptual_hash *hashes, uint32_t count, uint32_t *parents, dr_poll poll,
                                  dr_error *err);
