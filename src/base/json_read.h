#ifndef DR_BASE_JSON_READ_H
#define DR_BASE_JSON_READ_H

#include "base/value.h"

/* Parse one document into `arena`. Messages call it `name`. */
dr_status dr_json_parse(dr_bytes text, const char *name, dr_arena *arena, dr_value **out, dr_error *err);
dr_status dr_json_load(const char *path, dr_arena *arena, dr_value **out, dr_error *err);

#endif
