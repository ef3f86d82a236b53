/* The calls of explore.h. Text that was not given is "". */
#include "native.h"

static const char *or_null(const char *text) { return text[0] ? text : NULL; }

static PyObject *show(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output, *augment;
    unsigned long long count, skip, seed, columns, width, size[2];
    int shuffle, targets;
    string_list ids, classes;
    reading_call call;
    if (!PyArg_ParseTuple(args, "yO&KKpKO&O&KKpz(KK)", &output, reading_arg, &call, &count, &skip, &shuffle, &seed,
                          strings_arg, &ids, strings_arg, &classes, &columns, &width, &targets, &augment, &size[0],
                          &size[1]))
        return NULL;
    dr_show_options options = {.struct_size = sizeof options,
                               .reading = &call.options,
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
                               .width = width,
                               .augment = augment,
                               .size = {size[0], size[1]}};
    dr_status st;
    WITHOUT_GIL(st = dr_records_show(call.paths.items[0], output, &options, DR_STYLE_JSON, &call.report, &call.err));
    free((void *)ids.items);
    free((void *)classes.items);
    return reading_result(&call, st);
}

static PyObject *show_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output, *form;
    unsigned long long columns, width;
    dr_element *batch, *predictions;
    string_list classes;
    if (!PyArg_ParseTuple(args, "yO&O&sO&KK", &output, element_arg, &batch, element_arg, &predictions, &form,
                          strings_arg, &classes, &columns, &width))
        return NULL;
    dr_batch_show_options options = {.struct_size = sizeof options,
                                     .boxes = form,
                                     .classes = classes.items,
                                     .class_count = classes.count,
                                     .predictions = predictions,
                                     .columns = columns,
                                     .width = width};
    char *text;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_batch_show(batch, output, &options, DR_STYLE_JSON, &text, &err));
    dr_element_free(batch);
    dr_element_free(predictions);
    free((void *)classes.items);
    return text_or_raise(st, text, &err);
}

static PyObject *report(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *output, *fit, *fail_on;
    unsigned long long height, width;
    int near_duplicates;
    reading_call call;
    if (!PyArg_ParseTuple(args, "yO&(KK)spz", &output, reading_arg, &call, &height, &width, &fit, &near_duplicates,
                          &fail_on))
        return NULL;
    dr_report_options options = {.struct_size = sizeof options,
                                 .reading = &call.options,
                                 .size = {height, width},
                                 .fit = or_null(fit),
                                 .near_duplicates = (uint64_t)near_duplicates,
                                 .fail_on = fail_on};
    dr_status st;
    WITHOUT_GIL(st = dr_records_report(call.paths.items[0], output, &options, DR_STYLE_JSON, &call.report, &call.err));
    return reading_result(&call, st);
}

static PyObject *anchors(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *fit;
    unsigned long long count, height, width, seed;
    PyObject *listed;
    reading_call call;
    if (!PyArg_ParseTuple(args, "O&K(KK)sO!K", reading_arg, &call, &count, &height, &width, &fit, &PyTuple_Type,
                          &listed, &seed))
        return NULL;
    size_t stride_count = (size_t)PyTuple_Size(listed);
    uint64_t *strides = calloc(stride_count + 1, sizeof *strides);
    if (!strides) {
        reading_free(&call);
        return PyErr_NoMemory();
    }
    for (size_t i = 0; i < stride_count; i++)
        strides[i] = PyLong_AsUnsignedLongLongMask(PyTuple_GetItem(listed, (Py_ssize_t)i));
    dr_anchors_options options = {.struct_size = sizeof options,
                                  .reading = &call.options,
                                  .size = {height, width},
                                  .fit = or_null(fit),
                                  .count = count,
                                  .strides = strides,
                                  .stride_count = stride_count,
                                  .seed = seed};
    dr_status st;
    WITHOUT_GIL(st = dr_records_anchors(call.paths.items[0], &options, DR_STYLE_JSON, &call.report, &call.err));
    free(strides);
    return reading_result(&call, st);
}

PyMethodDef explore_functions[] = {{"show", show, METH_VARARGS},
                                   {"show_batch", show_batch, METH_VARARGS},
                                   {"report", report, METH_VARARGS},
                                   {"anchors", anchors, METH_VARARGS},
                                   {0}};
