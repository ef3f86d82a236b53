/* Presets: named sets of default settings for a config. */
#pragma once

#include "text/value.h"

typedef struct dr_preset {
    const char *name;
    const char *settings;         /* YAML for the top level. */
    const char *dataset;          /* The dataset that it is for, whose formats' names start with this too, */
    const char *dataset_path;     /* where that lies unless the user says, */
    const char *dataset_settings; /* and YAML for it. */
} dr_preset;

dr_status dr_preset_find(const char *name, const dr_preset **out, dr_error *err);
bool dr_preset_covers(const dr_preset *preset, const char *format);

/* The preset as a layer to lie under `user`: each of the user's datasets that it covers gets its settings, and it adds
 * its own dataset only when there is none. */
dr_status dr_preset_layer(const dr_preset *preset, const dr_value *user, const char *folder, dr_arena *arena,
                          dr_value **out, dr_error *err);
