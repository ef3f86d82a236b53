/* The results of an inspecting call: its output file and its report. */
#pragma once

#include "io/file.h"
#include "io/output.h"

dr_status dr_result_check_ending(const char *path, const char *ending, dr_error *err);
/* Opens an output and makes its folder. It must not be one of the inputs under any name. */
dr_status dr_result_open(dr_output *output, const char *path, dr_listing inputs, bool may_replace, dr_error *err);

/* Ends a public call: hands the text over if all went well and it is wanted, and frees it otherwise. */
dr_status dr_result_return(dr_status status, dr_buf *text, char **report, dr_error *err);
