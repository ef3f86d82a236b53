/* Bytes that carry structures to another process of the same build. One function describes a structure for both ways:
 * it passes each member, which is written when packing and filled in when unpacking. */
#pragma once

#include "convert/config/config.h"

/* Start from {.out} to pack, or from {.in, .arena} to unpack. After a failure, what is unpacked is empty. */
typedef struct dr_serializer {
    dr_buf *out;
    dr_bytes in;
    dr_arena *arena;
    bool broken;
} dr_serializer;

/* For members without pointers. */
#define DR_PASS(serializer, member) dr_pass_memory(serializer, &(member), sizeof(member))
void dr_pass_memory(dr_serializer *serializer, void *data, size_t size);
void dr_pass_flag(dr_serializer *serializer, bool *flag);
/* Unpacked bytes stay in the serializer. */
void dr_pass_bytes(dr_serializer *serializer, dr_bytes *bytes);
void dr_pass_text(dr_serializer *serializer, const char **text);
/* The same for one that may be NULL. */
void dr_pass_text_or_null(dr_serializer *serializer, const char **text);
/* Passes the count, and gives the items, for the caller to pass in turn: `items` itself, or room in the arena. */
void *dr_pass_array(dr_serializer *serializer, const void *items, size_t *count, size_t item_size);

/* A config, with its preset and layers merged. It unpacks into `config`'s own arena. */
dr_status dr_pack_config(dr_serializer *serializer, const dr_config *config, dr_error *err);
dr_status dr_unpack_config(dr_serializer *serializer, dr_config *config, dr_error *err);

dr_status dr_serializer_status(const dr_serializer *serializer, dr_error *err);
