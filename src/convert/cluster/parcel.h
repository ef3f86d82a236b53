/* Bytes that carry structures to another process of the same build. One function describes a structure for both ways:
 * it passes each member, which is written when packing and filled in when unpacking. */
#pragma once

#include "convert/config/config.h"

/* Start from {.out} to pack, or from {.in, .arena} to unpack. After a failure, what is unpacked is empty. */
typedef struct dr_parcel {
    dr_buf *out;
    dr_bytes in;
    dr_arena *arena;
    bool broken;
} dr_parcel;

/* For members without pointers. */
#define DR_PASS(parcel, member) dr_pass_memory(parcel, &(member), sizeof(member))
void dr_pass_memory(dr_parcel *parcel, void *data, size_t size);
void dr_pass_flag(dr_parcel *parcel, bool *flag);
/* Unpacked bytes stay in the parcel. */
void dr_pass_bytes(dr_parcel *parcel, dr_bytes *bytes);
void dr_pass_text(dr_parcel *parcel, const char **text);
/* The same for one that may be NULL. */
void dr_pass_text_or_null(dr_parcel *parcel, const char **text);
/* Passes the count, and gives the items, for the caller to pass in turn: `items` itself, or room in the arena. */
void *dr_pass_array(dr_parcel *parcel, const void *items, size_t *count, size_t item_size);

/* A config, with its preset and layers merged. It unpacks into `config`'s own arena. */
dr_status dr_pack_config(dr_parcel *parcel, const dr_config *config, dr_error *err);
dr_status dr_unpack_config(dr_parcel *parcel, dr_config *config, dr_error *err);

dr_status dr_parcel_status(const dr_parcel *parcel, dr_error *err);
