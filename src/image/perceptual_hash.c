/* The signs of the 16 by 16 lowest frequencies in the cosine transform of a small grey copy. */
#include "image/perceptual_hash.h"

#include <math.h>
#include <xxhash.h>

#include "image/resize.h"

dr_hasher *dr_hashers_make(size_t count) {
    dr_hasher *hashers = calloc(count, sizeof *hashers);
    for (size_t i = 0; hashers && i < count; i++) {
        hashers[i].decoder = dr_decoder_make();
        for (size_t wave = 0; wave < DR_HASH_WAVES; wave++)
            for (size_t x = 0; x < DR_HASH_SIDE; x++)
                hashers[i].waves[wave][x] = (float)cos(M_PI * (double)wave * ((double)x + 0.5) / DR_HASH_SIDE);
    }
    return hashers;
}

void dr_hashers_free(dr_hasher *hashers, size_t count) {
    for (size_t i = 0; hashers && i < count; i++) {
        dr_decoder_free(&hashers[i].decoder);
        dr_buf_free(&hashers[i].file);
        dr_buf_free(&hashers[i].small);
        dr_buf_free(&hashers[i].scratch);
    }
    free(hashers);
}

static void transform(const dr_hasher *hasher, dr_image small, float out[DR_HASH_WAVES][DR_HASH_WAVES]) {
    float down[DR_HASH_WAVES][DR_HASH_SIDE] = {{0}};
    for (size_t y = 0; y < DR_HASH_SIDE; y++) {
        const uint8_t *row = dr_image_row(small, y);
        float grey[DR_HASH_SIDE];
        for (size_t x = 0; x < DR_HASH_SIDE; x++) grey[x] = (float)(row[3 * x] + row[3 * x + 1] + row[3 * x + 2]) / 3;
        for (size_t wave = 0; wave < DR_HASH_WAVES; wave++)
            for (size_t x = 0; x < DR_HASH_SIDE; x++) down[wave][x] += hasher->waves[wave][y] * grey[x];
    }
    for (size_t i = 0; i < DR_HASH_WAVES; i++) {
        for (size_t k = 0; k < DR_HASH_WAVES; k++) {
            out[i][k] = 0;
            for (size_t x = 0; x < DR_HASH_SIDE; x++) out[i][k] += down[i][x] * hasher->waves[k][x];
        }
    }
}

/* It is near only that of the very same pixels. */
static void hash_exactly(dr_image image, dr_perceptual_hash *out) {
    uint64_t hash = image.width;
    for (size_t y = 0; y < image.height; y++)
        hash = XXH3_64bits_withSeed(dr_image_row(image, y), image.width * 3, hash);
    for (size_t i = 0; i < DR_HASH_WORDS; i++) out->words[i] = XXH3_64bits_withSeed(&hash, sizeof hash, i);
}

dr_status dr_hash_pixels(dr_hasher *hasher, dr_image image, dr_perceptual_hash *out, dr_error *err) {
    /* Rounding to whole greys alone gives a frequency about 5. */
    const float noise = 10;
    enum { FEWEST_TELLING = 96 };
    float strengths[DR_HASH_WAVES][DR_HASH_WAVES];
    dr_image small;
    size_t telling = 0;
    DR_TRY(dr_image_make(&hasher->small, DR_HASH_SIDE, DR_HASH_SIDE, &small, err));
    DR_TRY(dr_resize_area(image, small, hasher->decoder.cpu, &hasher->scratch, err));
    transform(hasher, small, strengths);
    *out = (dr_perceptual_hash){0};
    for (size_t i = 0; i < (size_t)DR_HASH_WAVES * DR_HASH_WAVES; i++) {
        float strength = strengths[i / DR_HASH_WAVES][i % DR_HASH_WAVES];
        out->words[i / 64] |= (uint64_t)(strength > 0) << i % 64;
        telling += fabsf(strength) > noise;
    }
    /* Flat and striped pictures would all be alike. */
    if (telling < FEWEST_TELLING) hash_exactly(image, out);
    return DR_OK;
}

dr_status dr_hash_file(dr_hasher *hasher, dr_bytes file, dr_image_header header, dr_perceptual_hash *out,
                       dr_error *err) {
    /* A reduced side is rounded up, which moves the picture by up to a pixel. */
    enum { LEAST_SIDE = 100 };
    dr_image image;
    *out = (dr_perceptual_hash){0};
    header.halvings = 0;
    while (DR_MIN(header.height, header.width) >> (header.halvings + 1) >= LEAST_SIDE) header.halvings++;
    dr_status st = dr_image_decode(&hasher->decoder, file, &header, &image, err);
    if (st == DR_OK) st = dr_hash_pixels(hasher, image, out, err);
    dr_decoder_release(&hasher->decoder);
    return st == DR_ERR_DATA ? DR_OK : st;
}
