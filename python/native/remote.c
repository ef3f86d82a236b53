#include "native.h"

static PyObject *is_url(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    return PyArg_ParseTuple(args, "y", &path) ? PyBool_FromLong(dr_is_url(path)) : NULL;
}

static PyObject *hide_secrets(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    return PyArg_ParseTuple(args, "y", &path) ? PyBytes_FromString(dr_hide_secrets(path)) : NULL;
}

/* A text that does not fit is left without its NUL, which the library refuses. */
static void put(char *field, size_t size, const char *text) { memcpy(field, text, strnlen(text, size)); }

static dr_status call_for_credentials(void *function, const char *root, dr_credentials *out, dr_error *err) {
    const char *access_key, *secret_key, *token;
    long long expires;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(function, "y", root);
    bool is_given = result && PyArg_ParseTuple(result, "sssL", &access_key, &secret_key, &token, &expires);
    if (is_given) {
        put(out->access_key, sizeof out->access_key, access_key);
        put(out->secret_key, sizeof out->secret_key, secret_key);
        put(out->token, sizeof out->token, token);
        out->expires = expires;
    }
    dr_status st = is_given ? DR_OK : failure_from_exception(err);
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return st;
}

/* The function is kept for good, since a thread may be about to call it. None removes it. */
static PyObject *set_credentials(PyObject *Py_UNUSED(module), PyObject *function) {
    dr_set_credentials(function == Py_None ? NULL : call_for_credentials, Py_NewRef(function));
    return Py_NewRef(Py_None);
}

typedef struct {
    PyObject *function, *result;
} opening;

static dr_status call_opening(void *context, dr_error *err) {
    opening *o = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    o->result = PyObject_CallNoArgs(o->function);
    dr_status st = o->result ? DR_OK : failure_from_exception(err);
    PyGILState_Release(gil);
    return st;
}

static PyObject *open_together(PyObject *Py_UNUSED(module), PyObject *args) {
    string_list paths;
    opening o = {0};
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "O&O", strings_arg, &paths, &o.function)) return NULL;
    WITHOUT_GIL(st = dr_open_together(paths.items, paths.count, call_opening, &o, &err));
    free(paths.items);
    return st == DR_OK ? o.result : raise_error(st, &err);
}

PyMethodDef remote_functions[] = {
    {"open_together", open_together, METH_VARARGS},
    {"is_url", is_url, METH_VARARGS},
    {"hide_secrets", hide_secrets, METH_VARARGS},
    {"set_credentials", set_credentials, METH_O},
    {0},
};
