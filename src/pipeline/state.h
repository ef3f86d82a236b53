/* Saved states. One is a JSON map with a `version`, and a `kind` that says who reads the rest of it.
 *
 * Where every operation of a pipeline has `save` and `restore`, they write it. A source writes its own members. An
 * operation with a counter writes that, and its input's members under `input`. Any other pipeline is replayed. */
#pragma once

#include "pipeline/operation.h"

/* The members of a stage's state, without braces, in place of the contents of `out`. */
void dr_stage_save(const dr_stage *stage, dr_buf *out);
/* The `save` and `restore` of an operation that keeps nothing between two elements. */
void dr_save_input(const dr_stage *stage, dr_json *state);
dr_status dr_restore_input(dr_stage *stage, const dr_value *state, dr_error *err);
/* For one that keeps a count, which is at most `most`. */
void dr_save_count(const dr_stage *stage, const char *kind, int64_t count, dr_json *state);
dr_status dr_restore_count(dr_stage *stage, const char *kind, int64_t most, int64_t *count, const dr_value *state,
                           dr_error *err);

dr_status dr_state_expect_kind(const dr_value *state, const char *kind, dr_error *err);
/* A number of 64 bits, as text, since many readers of JSON would round it. */
void dr_state_write_hex(dr_json *state, const char *key, uint64_t value);
dr_status dr_state_read_hex(const dr_value *state, const char *key, uint64_t *out, dr_error *err);

/* A whole state of these members, for the caller to free. */
dr_status dr_state_write(const dr_buf *members, char **out, dr_error *err);
/* Fails unless the text is a state of a version that can be read. */
dr_status dr_state_parse(const char *text, dr_arena *arena, dr_value **out, dr_error *err);

/* How far a pass has come, for a replay. Start from {0}, and end with free(passes.items). */
typedef struct dr_replay {
    uint64_t reads;   /* Failed ones too. */
    uint64_t digest;  /* Of a sample of each, which tells whether a replay gives the same. */
    dr_passes passes; /* At the start. */
} dr_replay;

#define DR_REPLAY_KIND "replay"

/* Records a delivered element, or with NULL a failure. */
void dr_replay_advance(dr_replay *replay, const dr_element *element);
/* As dr_stage_save(). */
void dr_replay_save(const dr_replay *replay, const dr_dataset *dataset, dr_buf *out);
dr_status dr_replay_read(const dr_value *state, const dr_dataset *dataset, dr_replay *out, dr_error *err);
