/* Reading an encoder's settings, whose types are checked already, and adding to them. */
#pragma once

#include "encode/encoder.h"

/* NULL if the setting is absent. */
const dr_array *dr_setting_array(const dr_encoder *encoder, const char *name);
bool dr_setting_flag(const dr_encoder *encoder, const char *name);
/* An absent setting leaves *out as it is. */
dr_status dr_setting_int(const dr_encoder *encoder, const char *name, int64_t lowest, int64_t highest, int64_t *out,
                         dr_error *err);
/* The index of the value among `words`, which ends with NULL. An absent setting leaves *out as it is. */
dr_status dr_setting_choice(const dr_encoder *encoder, const char *name, const char *const *words, int *out,
                            dr_error *err);

/* Replaces the dict with one that has `value` under `name`. Takes over `value`, even when it fails. */
dr_status dr_settings_put(dr_element **settings, const char *name, dr_element *value, dr_error *err);
/* The same for a copy of a scalar or a vector. */
dr_status dr_settings_put_array(dr_element **settings, const char *name, dr_dtype dtype, size_t rank, size_t count,
                                const void *values, dr_error *err);
