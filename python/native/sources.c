#include "native.h"

static PyObject *range(PyObject *Py_UNUSED(module), PyObject *args) {
    long long start, stop, step;
    dr_dataset *out;
    dr_error err;
    if (!PyArg_ParseTuple(args, "LLL", &start, &stop, &step)) return NULL;
    return dataset_or_raise(dr_dataset_range(start, stop, step, &out, &err), &out, &err);
}

static PyObject *from_element(PyObject *value, dr_status (*make)(dr_element *, dr_dataset **, dr_error *)) {
    dr_element *element = from_python(value, COPY_ARRAYS);
    if (!element) return NULL;
    dr_dataset *out;
    dr_error err;
    dr_status st = make(element, &out, &err);
    dr_element_free(element);
    return dataset_or_raise(st, &out, &err);
}

static PyObject *from_tensors(PyObject *Py_UNUSED(module), PyObject *value) {
    return from_element(value, dr_dataset_from_tensors);
}

static PyObject *from_tensor_slices(PyObject *Py_UNUSED(module), PyObject *value) {
    return from_element(value, dr_dataset_from_tensor_slices);
}

static PyObject *from_generator(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *function, *result = NULL;
    dr_element *spec;
    dr_closure closure;
    dr_dataset *out;
    dr_error err;
    if (!PyArg_ParseTuple(args, "OO&", &function, element_arg, &spec)) return NULL;
    if (weak_closure(function, &closure))
        result = dataset_or_raise(dr_dataset_from_generator(python_generator, closure, spec, &out, &err), &out, &err);
    dr_element_free(spec);
    return result;
}

static PyObject *list_files(PyObject *Py_UNUSED(module), PyObject *value) {
    string_list patterns;
    dr_dataset *out;
    dr_error err;
    dr_status st;
    if (!strings_arg(value, &patterns)) return NULL;
    WITHOUT_GIL(st = dr_dataset_list_files(patterns.items, patterns.count, &out, &err));
    free(patterns.items);
    return dataset_or_raise(st, &out, &err);
}

static PyObject *text_lines(PyObject *Py_UNUSED(module), PyObject *args) {
    string_list paths;
    unsigned compression;
    unsigned long long limit;
    dr_dataset *out;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&IK", strings_arg, &paths, &compression, &limit)) return NULL;
    dr_text_options options = {sizeof options, limit, compression};
    dr_status st;
    WITHOUT_GIL(st = dr_dataset_text_lines(paths.items, paths.count, &options, &out, &err));
    free(paths.items);
    return dataset_or_raise(st, &out, &err);
}

static PyObject *tfrecords(PyObject *Py_UNUSED(module), PyObject *args) {
    string_list paths;
    unsigned compression;
    unsigned long long limit;
    int check_crc;
    dr_dataset *out;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&IKp", strings_arg, &paths, &compression, &limit, &check_crc)) return NULL;
    dr_reader_options options = {sizeof options, limit, compression, !check_crc};
    dr_status st;
    WITHOUT_GIL(st = dr_dataset_tfrecords(paths.items, paths.count, &options, &out, &err));
    free(paths.items);
    return dataset_or_raise(st, &out, &err);
}

/* With no keys it gives tuples. */
static PyObject *zip(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *handles, *result = NULL;
    string_list keys;
    if (!PyArg_ParseTuple(args, "O!O&", &PyTuple_Type, &handles, strings_arg, &keys)) return NULL;
    size_t count = (size_t)PyTuple_Size(handles), done = 0;
    dr_dataset **inputs = calloc(count + 1, sizeof(dr_dataset *)), *out;
    dr_error err;
    while (inputs && done < count && dataset_arg(PyTuple_GetItem(handles, (Py_ssize_t)done), &inputs[done])) done++;
    if (!inputs)
        PyErr_NoMemory();
    else if (done == count)
        result = dataset_or_raise(dr_dataset_zip(inputs, keys.count == count ? keys.items : NULL, count, &out, &err),
                                  &out, &err);
    free(inputs);
    free(keys.items);
    return result;
}

PyMethodDef source_functions[] = {
    {"range", range, METH_VARARGS},
    {"from_tensors", from_tensors, METH_O},
    {"from_tensor_slices", from_tensor_slices, METH_O},
    {"from_generator", from_generator, METH_VARARGS},
    {"list_files", list_files, METH_O},
    {"text_lines", text_lines, METH_VARARGS},
    {"tfrecords", tfrecords, METH_VARARGS},
    {"zip", zip, METH_VARARGS},
    {0},
};
