#include "native.h"

static const char ENCODER[] = "detrec.encoder";

static void free_encoder(PyObject *capsule) { dr_encoder_free(PyCapsule_GetPointer(capsule, ENCODER)); }

static int encoder_arg(PyObject *capsule, void *encoder) {
    return (*(dr_encoder **)encoder = PyCapsule_GetPointer(capsule, ENCODER)) != NULL;
}

static PyObject *encoder_or_raise(dr_status status, dr_encoder *encoder, const dr_error *err) {
    PyObject *capsule = status == DR_OK ? PyCapsule_New(encoder, ENCODER, free_encoder) : raise_error(status, err);
    if (!capsule) dr_encoder_free(encoder);
    return capsule;
}

static PyObject *new_encoder(PyObject *Py_UNUSED(module), PyObject *value) {
    dr_element *settings = from_python(value, SHARE_ARRAYS);
    if (!settings) return NULL;
    dr_encoder *encoder;
    dr_error err;
    dr_status st = dr_encoder_new(settings, &encoder, &err);
    dr_element_free(settings);
    return encoder_or_raise(st, encoder, &err);
}

static PyObject *encoder_settings(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_encoder *encoder;
    dr_element *settings;
    dr_error err;
    if (!encoder_arg(capsule, &encoder)) return NULL;
    dr_status st = dr_encoder_settings(encoder, &settings, &err);
    return element_or_raise(st, settings, &err);
}

static PyObject *adapt_encoder(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_encoder *encoder, *adapted;
    dr_dataset *dataset;
    if (!PyArg_ParseTuple(args, "O&O&", encoder_arg, &encoder, dataset_arg, &dataset)) return NULL;
    signal_watch watch = {0};
    dr_iterator_options options = {sizeof options, signal_arrived, &watch};
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_encoder_adapt(encoder, dataset, &options, &adapted, &err));
    if (!raise_signal(&watch)) return encoder_or_raise(st, adapted, &err);
    dr_encoder_free(adapted);
    return NULL;
}

static PyObject *apply_encoder(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_encoder *encoder;
    PyObject *value;
    if (!PyArg_ParseTuple(args, "O&O", encoder_arg, &encoder, &value)) return NULL;
    dr_element *input = from_python(value, SHARE_ARRAYS), *output;
    if (!input) return NULL;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_encoder_apply(encoder, input, &output, &err));
    dr_element_free(input);
    return element_or_raise(st, output, &err);
}

static PyObject *encode(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    dr_encoder *encoder;
    long long threads;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O&L", dataset_arg, &dataset, encoder_arg, &encoder, &threads)) return NULL;
    dr_dataset_retain(dataset);
    return dataset_or_raise(dr_dataset_encode(&dataset, encoder, threads, &err), &dataset, &err);
}

static PyObject *save_encoder(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_encoder *encoder;
    const char *path;
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "O&y", encoder_arg, &encoder, &path)) return NULL;
    WITHOUT_GIL(st = dr_encoder_save(encoder, path, &err));
    return none_or_raise(st, &err);
}

static PyObject *load_encoder(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_encoder *encoder;
    const char *path;
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "y", &path)) return NULL;
    WITHOUT_GIL(st = dr_encoder_load(path, &encoder, &err));
    return encoder_or_raise(st, encoder, &err);
}

PyMethodDef encoder_functions[] = {
    {"new_encoder", new_encoder, METH_O},
    {"encoder_settings", encoder_settings, METH_O},
    {"adapt_encoder", adapt_encoder, METH_VARARGS},
    {"apply_encoder", apply_encoder, METH_VARARGS},
    {"encode", encode, METH_VARARGS},
    {"save_encoder", save_encoder, METH_VARARGS},
    {"load_encoder", load_encoder, METH_VARARGS},
    {0},
};
