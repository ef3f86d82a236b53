/* The calls of verify.h. They run without the GIL, and their callbacks come in on the calling thread. */
#include "native.h"

#include <time.h>

#include <detrec/verify.h>

typedef struct {
    PyObject *progress;
    signal_watch raised; /* Whatever `progress` or a signal handler raised. */
    double last_told;
    uint64_t last_done;
} check_call;

static void tell_progress(void *context, uint64_t done, uint64_t total) {
    check_call *call = context;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    /* Taking the GIL for every record would stall the work behind any busy Python thread. */
    if (now - call->last_told < 0.05 && (done < total || done == call->last_done)) return;
    call->last_told = now, call->last_done = done;
    if (signal_arrived(&call->raised) || call->progress == Py_None) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallFunction(call->progress, "KK", (unsigned long long)done, (unsigned long long)total));
    if (PyErr_Occurred()) PyErr_Fetch(&call->raised.type, &call->raised.value, &call->raised.traceback);
    PyGILState_Release(gil);
}

static bool has_raised(void *call) { return ((check_call *)call)->raised.type != NULL; }

static dr_status run_job(int job, const char *path, const char *output, const dr_check_options *options, char **report,
                         dr_error *err) {
    enum { INFO, VERIFY, INDEX };
    switch (job) {
    case INFO: return dr_records_describe(path, options, DR_STYLE_JSON, report, err);
    case VERIFY: return dr_records_verify(path, options, DR_STYLE_JSON, report, NULL, err);
    case INDEX: return dr_records_index(path, options, DR_STYLE_JSON, report, err);
    default: return dr_records_repair(path, output, options, DR_STYLE_JSON, report, err);
    }
}

static PyObject *check(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *output, *label_map;
    unsigned long long record_bytes, image_pixels, threads;
    int job, skip_decoding, force;
    check_call call = {0};
    if (!PyArg_ParseTuple(args, "iyyy(KKK)ppO", &job, &path, &output, &label_map, &record_bytes, &image_pixels,
                          &threads, &skip_decoding, &force, &call.progress))
        return NULL;
    dr_check_options options = {
        sizeof options,          record_bytes,    image_pixels, threads,       label_map[0] ? label_map : NULL,
        (uint32_t)skip_decoding, (uint32_t)force, &call,        tell_progress, has_raised};
    dr_error err;
    dr_status st;
    char *report;
    WITHOUT_GIL(st = run_job(job, path, output, &options, &report, &err));
    if (!raise_signal(&call.raised)) return text_or_raise(st, report, &err);
    dr_free(report);
    return NULL;
}

PyMethodDef check_functions[] = {{"check", check, METH_VARARGS}, {0}};
