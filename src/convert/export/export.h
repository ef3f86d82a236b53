/* An export: a build's plan and steps, with a format's writer in place of the records. */
#pragma once

#include <detrec/export.h>

#include "convert/run.h"
#include "frame/counts.h"
#include "io/output.h"
#include "io/staging.h"
#include "source/writer.h"

#define DR_EXPORT_SIDECAR "detrec_export.json"

/* What a frame is called in the export. */
typedef struct dr_export_name {
    const char *stem;
    const char *id; /* As JSON. */
    uint64_t first_object;
} dr_export_name;

/* It is made of all the plan's folders that have its name. */
typedef struct dr_export_split {
    const char *name; /* As the plan has it. */
    dr_counts counts;
    uint64_t changes[DR_CHANGE_COUNT];
} dr_export_split;

typedef struct dr_export_job {
    dr_run run;
    const dr_format_writer *writer;
    bool links;
    dr_written_set set;
    dr_shape_schema shapes;
    dr_export_split *splits; /* Numbered as the set's are. */
    dr_export_name **names;  /* For each of the plan's folders, one for each frame. */
    dr_staging staging;
    dr_output notes;
} dr_export_job;

static inline bool dr_export_split_has(const dr_export_split *split, const dr_folder_plan *folder) {
    return dr_streq(split->name, folder->settings.name);
}

/* export_names.c: gives the classes, splits and frames their names and numbers. */
dr_status dr_export_name_all(dr_export_job *job, dr_error *err);
/* export_split.c: writes one split's files into the staging folder. */
dr_status dr_export_write_split(dr_export_job *job, size_t number, dr_error *err);
/* export_report.c. The JSON without warnings and paths is also the sidecar. */
void dr_export_write_report(const dr_export_job *job, dr_style style, bool is_sidecar, dr_buf *out);
