/* The public call that plans a build and runs it. */
#include <detrec/build.h>

#include "convert/run.h"

dr_status dr_build(const dr_config *config, const dr_build_options *options, dr_style style, char **report,
                   dr_error *err) {
    dr_run run = {0};
    if (report) *report = NULL;
    dr_status st = dr_run_take_options(&run, options, err);
    if (st == DR_OK) st = dr_plan_make(&run.plan, config, err);
    if (st == DR_OK) st = dr_run_folders(&run, style, report, err);
    dr_run_free(&run);
    return st;
}
