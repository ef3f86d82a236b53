#include "native.h"

static dr_element *made(dr_status status, dr_element *const *element, const dr_error *err) {
    if (status != DR_OK) raise_error(status, err);
    return *element;
}

static bool bytes_of(PyObject *value, dr_bytes *out) {
    if (!value || !PyBytes_Check(value)) return false;
    *out = (dr_bytes){(const uint8_t *)PyBytes_AsString(value), (size_t)PyBytes_Size(value)};
    return true;
}

/* From a struct format without a byte order. */
static bool dtype_of(const Py_buffer *view, dr_dtype *out) {
    char code = view->format[0];
    dr_dtype first = DR_BYTES, last = DR_BYTES;
    if (!code || view->format[1]) return false;
    *out = code == 'O' ? DR_BYTES : DR_BOOL;
    if (code == 'O' || code == '?') return true;
    if (strchr("bhilq", code)) first = DR_INT8, last = DR_INT64;
    if (strchr("BHILQ", code)) first = DR_UINT8, last = DR_UINT64;
    if (strchr("efd", code)) first = DR_FLOAT16, last = DR_FLOAT64;
    for (*out = first; first != DR_BYTES && *out <= last; ++*out)
        if (dr_dtype_size(*out) == (size_t)view->itemsize) return true;
    return false;
}

static bool is_same_array(const dr_array *a, const dr_array *b) {
    return a && a->data == b->data && a->dtype == b->dtype && a->rank == b->rank &&
           memcmp(a->shape, b->shape, a->rank * sizeof *a->shape) == 0;
}

/* These two give NULL without an exception for what has to be simplified first. */

static dr_element *from_objects(const dr_array *array) {
    dr_element *element = NULL;
    dr_error err;
    size_t count = 0;
    dr_bytes *strings = calloc(array->count + 1, sizeof *strings);
    if (!strings) return (dr_element *)PyErr_NoMemory();
    while (count < array->count && bytes_of(((PyObject **)array->data)[count], &strings[count])) count++;
    if (count == array->count)
        made(dr_element_new_array(DR_BYTES, array->rank, array->shape, strings, &element, &err), &element, &err);
    free(strings);
    return element;
}

static dr_element *from_ndarray(PyObject *value, conversion how) {
    Py_buffer view;
    if (PyObject_GetBuffer(value, &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) < 0) {
        PyErr_Clear();
        return NULL;
    }
    dr_array array = {.rank = (size_t)view.ndim, .count = 1, .data = view.buf};
    dr_element *element = NULL, *original = how == SHARE_ARRAYS ? element_behind(value) : NULL;
    dr_error err;
    if (array.rank <= DR_MAX_RANK && dtype_of(&view, &array.dtype)) {
        for (size_t i = 0; i < array.rank; i++) array.count *= (size_t)(array.shape[i] = view.shape[i]);
        if (array.dtype == DR_BYTES)
            element = from_objects(&array);
        else if (is_same_array(dr_element_array(original), &array))
            element = dr_element_retain(original);
        else
            made(dr_element_new_array(array.dtype, array.rank, array.shape, array.data, &element, &err), &element,
                 &err);
    }
    PyBuffer_Release(&view);
    return element;
}

static const char *key_of(PyObject *key) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_Check(key) ? PyUnicode_AsUTF8AndSize(key, &size) : NULL;
    if (text && strlen(text) == (size_t)size) return text;
    raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the keys of a dict must be str, without NUL"});
    return NULL;
}

/* `items` is a tuple, of (key, value) pairs for a dict. */
static dr_element *from_items(PyObject *items, bool is_dict, conversion how) {
    size_t count = (size_t)PyTuple_Size(items), done = 0;
    dr_element **parts = calloc(2 * count + 1, sizeof(void *)), *element = NULL;
    if (!parts) return (dr_element *)PyErr_NoMemory();
    const char **keys = (const char **)(parts + count);
    for (; done < count; done++) {
        PyObject *item = PyTuple_GetItem(items, (Py_ssize_t)done);
        if (is_dict && !(keys[done] = key_of(PyTuple_GetItem(item, 0)))) break;
        if (!(parts[done] = from_python(is_dict ? PyTuple_GetItem(item, 1) : item, how))) break;
    }
    dr_error err;
    if (done == count)
        made(is_dict ? dr_element_new_dict(keys, parts, count, &element, &err)
                     : dr_element_new_tuple(parts, count, &element, &err),
             &element, &err);
    else
        while (done > 0) dr_element_free(parts[--done]);
    free(parts);
    return element;
}

static dr_element *from_dict(PyObject *dict, conversion how) {
    PyObject *list = PyDict_Items(dict), *items = list ? PyList_AsTuple(list) : NULL;
    dr_element *element = items ? from_items(items, true, how) : NULL;
    Py_XDECREF(list);
    Py_XDECREF(items);
    return element;
}

/* simplify() gives an array, a dict, ("spec", dtype, shape) or ("ragged", values, splits). */
static dr_element *from_simplified(PyObject *simple, conversion how) {
    if (PyDict_Check(simple)) return from_dict(simple, how);
    if (!PyTuple_Check(simple)) return from_ndarray(simple, COPY_ARRAYS);
    dr_element *element = NULL, *values, *splits;
    dr_array spec;
    dr_error err;
    const char *tag;
    int dtype;
    if (PyUnicode_CompareWithASCIIString(PyTuple_GetItem(simple, 0), "spec") == 0) {
        if (!PyArg_ParseTuple(simple, "siO&", &tag, &dtype, shape_arg, &spec)) return NULL;
        return made(dr_element_new_spec((dr_dtype)dtype, spec.rank, spec.shape, &element, &err), &element, &err);
    }
    if (!PyArg_ParseTuple(simple, "sO&O&", &tag, element_arg, &values, element_arg, &splits)) return NULL;
    return made(dr_element_new_ragged(values, splits, &element, &err), &element, &err);
}

static dr_element *from_any(PyObject *value, conversion how) {
    dr_element *element = NULL;
    dr_bytes bytes;
    dr_error err;
    if (bytes_of(value, &bytes))
        return made(dr_element_new_array(DR_BYTES, 0, NULL, &bytes, &element, &err), &element, &err);
    if (PyTuple_Check(value)) return from_items(value, false, how);
    if (PyDict_Check(value)) return from_dict(value, how);
    if ((PyObject *)Py_TYPE(value) == imports.ndarray) element = from_ndarray(value, how);
    if (element || PyErr_Occurred()) return element;
    PyObject *simple =
        PyObject_CallFunctionObjArgs(imports.simplify, value, how == ALLOW_SPECS ? Py_True : Py_False, NULL);
    if (simple) element = from_simplified(simple, how);
    Py_XDECREF(simple);
    if (!element && !PyErr_Occurred())
        raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "an array has at most 8 dimensions"});
    return element;
}

dr_element *from_python(PyObject *value, conversion how) {
    if (Py_EnterRecursiveCall(" in a nested element")) return NULL;
    dr_element *element = from_any(value, how);
    Py_LeaveRecursiveCall();
    return element;
}

int element_arg(PyObject *value, void *element) {
    dr_element **out = element;
    if (!value) dr_element_free(*out);
    *out = value && value != Py_None ? from_python(value, ALLOW_SPECS) : NULL;
    return *out || value == Py_None ? Py_CLEANUP_SUPPORTED : 0;
}

int shape_arg(PyObject *value, void *array) {
    dr_array *out = array;
    Py_ssize_t rank = PyTuple_Size(value);
    if (rank > DR_MAX_RANK) raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "a shape has at most 8 dimensions"});
    out->rank = 0;
    for (Py_ssize_t i = 0; i < rank && !PyErr_Occurred(); i++)
        out->shape[out->rank++] = PyLong_AsLongLong(PyTuple_GetItem(value, i));
    return !PyErr_Occurred();
}

int strings_arg(PyObject *value, void *list) {
    string_list *out = list;
    Py_ssize_t count = value ? PyTuple_Size(value) : -1;
    if (value) *out = (string_list){count < 0 ? NULL : calloc((size_t)count + 1, sizeof *out->items)};
    if (count >= 0 && !out->items) PyErr_NoMemory();
    for (; value && out->items && out->count < (size_t)count; out->count++)
        if (PyBytes_AsStringAndSize(PyTuple_GetItem(value, (Py_ssize_t)out->count), (char **)&out->items[out->count],
                                    NULL) < 0)
            break;
    if (value && !PyErr_Occurred()) return Py_CLEANUP_SUPPORTED;
    free(out->items);
    return 0;
}
