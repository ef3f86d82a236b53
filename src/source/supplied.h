/* The caller's own frames as a source. */
#pragma once

#include <detrec/build.h>

#include "source/source.h"

/* Drains `build->next_frame`. The caller frees *out, after a failure too. */
dr_status dr_source_from_callback(const dr_build_options *build, const dr_source_options *options, dr_source **out,
                                  dr_error *err);
