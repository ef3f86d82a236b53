/* tfr_config.txt: the sidecar that detlec's reader takes. Every member that is a JSON object is a feature. */
#pragma once

#include "store/schema.h"

#define DR_TFR_CONFIG_NAME "tfr_config.txt"

/* Lists the raw arrays only, since that reader decodes every feature it is told of. */
void dr_tfr_config_write(dr_schema schema, uint64_t length, dr_buf *out);
/* `length` is -1 if the file has none. */
dr_status dr_tfr_config_load(const char *folder, dr_arena *arena, dr_schema *schema, int64_t *length, dr_error *err);
