/* As FIPS 180-4 and RFC 2104 define them. A library for these alone would bring TLS into every wheel. */
#include "base/sha256.h"

enum { BLOCK_BYTES = 64, ROUNDS = 64, STATE_WORDS = 8 };

/* The fractions of the cube roots, and of the square roots, of the first primes. */
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};
static const uint32_t first_state[STATE_WORDS] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                                  0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

static uint32_t rotate(uint32_t x, unsigned bits) { return x >> bits | x << (32 - bits); }

static void add_block(uint32_t state[STATE_WORDS], const uint8_t *block) {
    uint32_t w[ROUNDS];
    for (size_t i = 0; i < 16; i++) w[i] = dr_load_be32(block + 4 * i);
    for (size_t i = 16; i < ROUNDS; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    uint32_t v[STATE_WORDS];
    memcpy(v, state, sizeof v);
    for (size_t i = 0; i < ROUNDS; i++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]), majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t first =
            v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) + choice + round_constants[i] + w[i];
        uint32_t second = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + majority;
        for (size_t k = STATE_WORDS - 1; k > 0; k--) v[k] = v[k - 1];
        v[4] += first;
        v[0] = first + second;
    }
    for (size_t i = 0; i < STATE_WORDS; i++) state[i] += v[i];
}

/* Of one block, unless that is NULL, and then the message. */
static dr_sha256 hash(const uint8_t *block, dr_bytes message) {
    uint32_t state[STATE_WORDS];
    uint64_t bits = 8 * ((uint64_t)message.size + (block ? BLOCK_BYTES : 0));
    memcpy(state, first_state, sizeof state);
    if (block) add_block(state, block);
    for (; message.size >= BLOCK_BYTES; message = dr_bytes_after(message, BLOCK_BYTES)) add_block(state, message.data);

    uint8_t last[2 * BLOCK_BYTES] = {0};
    size_t size = message.size + 1 + sizeof bits <= BLOCK_BYTES ? BLOCK_BYTES : sizeof last;
    memcpy(last, message.data, message.size);
    last[message.size] = 0x80;
    dr_store_le64(last + size - sizeof bits, __builtin_bswap64(bits));
    for (size_t at = 0; at < size; at += BLOCK_BYTES) add_block(state, last + at);

    dr_sha256 digest;
    for (size_t i = 0; i < STATE_WORDS; i++) dr_store_le32(digest.bytes + 4 * i, __builtin_bswap32(state[i]));
    return digest;
}

dr_sha256 dr_sha256_of(dr_bytes message) { return hash(NULL, message); }

dr_sha256 dr_hmac_sha256(dr_bytes key, dr_bytes message) {
    uint8_t inner[BLOCK_BYTES] = {0}, outer[BLOCK_BYTES];
    dr_sha256 digest;
    if (key.size > BLOCK_BYTES) {
        digest = dr_sha256_of(key);
        key = (dr_bytes){.data = digest.bytes, .size = sizeof digest.bytes};
    }
    memcpy(inner, key.data, key.size);
    for (size_t i = 0; i < BLOCK_BYTES; i++) {
        outer[i] = inner[i] ^ 0x5c;
        inner[i] ^= 0x36;
    }
    digest = hash(inner, message);
    return hash(outer, (dr_bytes){.data = digest.bytes, .size = sizeof digest.bytes});
}
