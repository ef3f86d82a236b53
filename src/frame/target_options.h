/* Strides and anchors as the members `strides` and `anchors` of a map, for configs and manifests alike. */
#pragma once

#include "frame/options.h"
#include "text/json_write.h"
#include "text/value.h"

/* An absent member takes YOLOv3's values. */
dr_status dr_target_options_read(const dr_value *map, dr_target_options *out, dr_error *err);
void dr_target_options_write(const dr_target_options *targets, dr_json *json);
