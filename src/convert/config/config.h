/* What a config holds until its settings are read. */
#pragma once

#include <detrec/build.h>

#include "base/buffer.h"
#include "text/value.h"

/* A config that names no version is version 1. */
#define DR_CONFIG_VERSION 1

struct dr_config {
    dr_arena arena;
    DR_LIST(const dr_value *) layers;
    const struct dr_preset *preset;
    const char *folder; /* Where relative paths start. */
    const char *output; /* Overrides the key, or NULL. */
};

/* Lays all the layers over one another, in `arena`. */
dr_status dr_config_merge(const dr_config *config, dr_arena *arena, dr_value **out, dr_error *err);
