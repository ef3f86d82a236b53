/* The calls of verify.h. */
#include "native.h"

static dr_status run_job(int job, const char *path, const char *output, const dr_records_options *options,
                         char **report, dr_error *err) {
    enum { INFO, VERIFY, INDEX };
    switch (job) {
    case INFO: return dr_records_describe(path, options, DR_STYLE_JSON, report, err);
    case VERIFY: return dr_records_verify(path, options, DR_STYLE_JSON, report, NULL, err);
    case INDEX: return dr_records_index(path, options, DR_STYLE_JSON, report, err);
    default: return dr_records_repair(path, output, options, DR_STYLE_JSON, report, err);
    }
}

static PyObject *check(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output;
    unsigned long long threads;
    int job, skip_decoding, force;
    reading_call call;
    if (!PyArg_ParseTuple(args, "iyO&Kpp", &job, &output, reading_arg, &call, &threads, &skip_decoding, &force))
        return NULL;
    call.options.threads = threads;
    call.options.skip_decoding = (uint32_t)skip_decoding;
    call.options.force = (uint32_t)force;
    dr_status st;
    WITHOUT_GIL(st = run_job(job, call.paths.items[0], output, &call.options, &call.report, &call.err));
    return reading_result(&call, st);
}

PyMethodDef check_functions[] = {{"check", check, METH_VARARGS}, {0}};
