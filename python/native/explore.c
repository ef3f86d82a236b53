/* dr_show(), dr_report() and dr_anchors(). They run without the GIL. Text that was not given is "". */
#include "native.h"

#include <time.h>

#include <detrec/explore.h>

typedef struct {
    signal_watch raised;
    double last_asked;
} explore_call;

/* Taking the GIL for every record would stall the work behind any busy Python thread. */
static bool should_cancel(void *context) {
    explore_call *call = context;
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (now - call->last_asked < 0.05) return false;
    call->last_asked = now;
    return signal_arrived(&call->raised);
}

static const char *or_null(const char *text) { return text[0] ? text : NULL; }

static PyObject *finish(explore_call *call, dr_status status, char *text, const dr_error *err) {
    if (!raise_signal(&call->raised)) return text_or_raise(status, text, err);
    dr_free(text);
    return NULL;
}

static PyObject *show(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *output, *label_map;
    unsigned long long count, skip, seed, columns, width;
    int shuffle, targets;
    string_list ids, classes;
    if (!PyArg_ParseTuple(args, "yyyKKpKO&O&KKp", &path, &output, &label_map, &count, &skip, &shuffle, &seed,
                          strings_arg, &ids, strings_arg, &classes, &columns, &width, &targets))
        return NULL;
    explore_call call = {0};
    dr_show_options options = {sizeof options,
                               &call,
                               NULL,
                               should_cancel,
                               or_null(label_map),
                               .count = count,
                               .skip = skip,
                               .ids = ids.items,
                               .id_count = ids.count,
                               .classes = classes.items,
                               .class_count = classes.count,
                               .seed = seed,
                               .shuffle = (uint32_t)shuffle,
                               .targets = (uint32_t)targets,
                               .columns = columns,
                               .width = width};
    dr_error err;
    dr_status st;
    char *text;
    WITHOUT_GIL(st = dr_show(path, output, &options, DR_STYLE_JSON, &text, &err));
    free((void *)ids.items);
    free((void *)classes.items);
    return finish(&call, st, text, &err);
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *output, *label_map, *fit;
    unsigned long long height, width;
    if (!PyArg_ParseTuple(args, "yyy(KK)s", &path, &output, &label_map, &height, &width, &fit)) return NULL;
    explore_call call = {0};
    dr_report_options options = {sizeof options,     &call,           NULL,        should_cancel,
                                 or_null(label_map), {height, width}, or_null(fit)};
    dr_error err;
    dr_status st;
    char *text;
    WITHOUT_GIL(st = dr_report(path, output, &options, DR_STYLE_JSON, &text, &err));
    return finish(&call, st, text, &err);
}

static PyObject *anchors(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *label_map, *fit;
    unsigned long long count, height, width, seed;
    PyObject *listed;
    if (!PyArg_ParseTuple(args, "yyK(KK)sO!K", &path, &label_map, &count, &height, &width, &fit, &PyTuple_Type, &listed,
                          &seed))
        return NULL;
    size_t stride_count = (size_t)PyTuple_Size(listed);
    uint64_t *strides = calloc(stride_count + 1, sizeof *strides);
    if (!strides) return PyErr_NoMemory();
    for (size_t i = 0; i < stride_count; i++)
        strides[i] = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(listed, (Py_ssize_t)i));
    explore_call call = {0};
    dr_anchors_options options = {
        sizeof options, &call,   NULL,         should_cancel, or_null(label_map), {height, width}, or_null(fit),
        count,          strides, stride_count, seed};
    dr_error err;
    dr_status st;
    char *text;
    WITHOUT_GIL(st = dr_anchors(path, &options, DR_STYLE_JSON, &text, &err));
    free(strides);
    return finish(&call, st, text, &err);
}

PyMethodDef explore_functions[] = {
    {"show", show, METH_VARARGS}, {"report", report, METH_VARARGS}, {"anchors", anchors, METH_VARARGS}, {0}};
