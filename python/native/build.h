/* What builds and jobs share. They run without the GIL, and their callbacks come in on the calling thread. */
#ifndef DETREC_NATIVE_BUILD_H
#define DETREC_NATIVE_BUILD_H

#include "native.h"

typedef struct {
    PyObject *on_event, *next_frame;
    PyObject *frame; /* The last one, which holds the memory that the library is reading. */
    dr_input_box *boxes;
    dr_input_shape *shapes;
    size_t shape_count;
    string_list keypoint_names;
    signal_watch raised; /* Whatever a callback or a signal handler raised. */
    double last_told;
} build_call;

/* Options whose events go to the call's `on_event`. */
dr_build_options options_for(build_call *call);
/* To a borrowed dr_config *. */
int config_arg(PyObject *capsule, void *config);
/* Frees the report. */
PyObject *report_or_raise(build_call *call, dr_status st, char *report, const dr_error *err);

#endif
