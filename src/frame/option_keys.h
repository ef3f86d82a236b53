/* The frame options as config keys, for building and loading alike. */
#pragma once

#include "frame/options.h"
#include "text/json_write.h"
#include "text/keys.h"

/* Reads size, fit, interpolation, channels, max_boxes, overflow, min_visible and empty_frames. */
void dr_frame_options_read(dr_keys *keys, dr_frame_options *options);
/* Reads the value of `targets` once the size is final, and scales the anchors to that size. */
dr_status dr_frame_options_read_targets(const dr_value *targets, dr_frame_options *options, dr_error *err);
/* Writes all those keys, and `crop`, into an open map. */
void dr_frame_options_write(const dr_frame_options *options, dr_json *json);
