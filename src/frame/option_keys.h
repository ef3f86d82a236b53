/* The frame options as config keys, for building and loading alike. */
#pragma once

#include "base/limits.h"
#include "frame/options.h"
#include "text/json_write.h"
#include "text/keys.h"

#define DR_USUAL_MIN_VISIBLE 0.25
enum { DR_USUAL_MAX_BOXES = 100 };

/* By dr_fit, and ended by NULL. */
extern const char *const dr_fit_names[];

/* Reads the value of `limits`. An absent key leaves its limit as it is. `most_pixels` bounds `image_pixels`. */
dr_status dr_limits_read(const dr_value *map, int64_t most_pixels, dr_limits *limits, dr_error *err);
/* Reads interpolation, channels, max_boxes, overflow, min_visible and empty_frames. */
void dr_frame_options_read(dr_keys *keys, dr_frame_options *options);
/* Reads the value of `targets` once the size is final, and scales the anchors to that size. */
dr_status dr_frame_options_read_targets(const dr_value *targets, dr_frame_options *options, dr_error *err);
/* Writes all those keys, with size, fit and crop, into an open map. */
void dr_frame_options_write(const dr_frame_options *options, dr_json *json);
