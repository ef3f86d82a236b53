/* Reads YAML into the same values as JSON. */
#pragma once

#include "base/limits.h"
#include "text/value.h"

/* Parse one document into `arena`; an empty one is null. Aliases and `<<` are expanded, up to a bound. A repeated key
 * is an error, since one of its values would be lost. Messages call the text `name`. */
dr_status dr_yaml_parse(dr_bytes text, const char *name, const dr_limits *limits, dr_arena *arena, dr_value **out,
                        dr_error *err);
/* For text that is no file, so that messages about its values give no line. */
dr_status dr_yaml_parse_snippet(const char *text, const char *name, dr_arena *arena, dr_value **out, dr_error *err);
dr_status dr_yaml_load(const char *path, const dr_limits *limits, dr_arena *arena, dr_value **out, dr_error *err);
