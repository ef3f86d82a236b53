/* Opens the paths of a public call as a frame set, and reports what the opening warned of. */
#pragma once

#include "frameset/stored_frame.h"
#include "inspect/watch.h"

/* Both of these also plan the progress of one pass. The caller ends *out with dr_frameset_free(). */
/* Takes records, datasets and configs, with the options' `more_paths` and `split`. `leniency` may be NULL. With
 * `surveys_shapes` a dataset's records have its shapes, also where no config keeps them. */
dr_status dr_inputs_open(const char *path, dr_watch *watch, const dr_leniency *leniency, bool surveys_shapes,
                         dr_frameset **out, dr_error *err);
/* Takes records only. */
dr_status dr_inputs_open_records(const char *path, dr_watch *watch, dr_frameset **out, dr_error *err);

/* What a report calls a part: its split, or its folder or file if it has several. */
const char *dr_part_name(const dr_frameset_part *part);
/* Where a part is, for people. Unlike its store's path, this tells the parts of one dataset or pattern apart. */
dr_path dr_part_place(const dr_frameset_part *part);

/* For a reader that wants all the shapes of a part. */
static inline const dr_shape_schema *dr_part_shapes(const dr_frameset_part *part) {
    return dr_shape_schema_is_empty(&part->shapes) ? NULL : &part->shapes;
}

/* Warns of that many images with DR_PROBLEM_TURNED, if there are any. */
dr_status dr_inputs_warn_of_exif(dr_frameset *set, const dr_watch *watch, uint64_t images, dr_error *err);
/* The `warnings` member of a JSON report, if there are any. */
void dr_warnings_write(const dr_frameset *set, dr_json *json);
