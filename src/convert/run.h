/* A plan with the caller who waits for it: options, events, and the report. */
#pragma once

#include "convert/plan/plan.h"

/* Start from {0}. It may not move once it has options. */
typedef struct dr_run {
    dr_plan plan;
    bool stop_asked;
    DR_LIST(const char *) warnings;
} dr_run;

/* Checks the options, which may be NULL, and fills in their defaults. */
dr_status dr_run_take_options(dr_run *run, const dr_build_options *options, dr_error *err);
/* The same for the threads and the callbacks alone. */
dr_status dr_run_take_means(dr_run *run, const dr_build_options *options, dr_error *err);
/* Takes each planned folder as far as the options say. `report` is as dr_build() has it. */
dr_status dr_run_folders(dr_run *run, dr_style style, char **report, dr_error *err);
void dr_run_free(dr_run *run);
