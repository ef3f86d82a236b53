#include "native.h"

/* Owns one array element, and lends its bytes to NumPy. */
typedef struct {
    PyObject base;
    dr_element *element;
} memory_object;

static int memory_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    const dr_array *array = dr_element_array(((memory_object *)self)->element);
    return PyBuffer_FillInfo(view, self, array->data, (Py_ssize_t)(array->count * dr_dtype_size(array->dtype)), 0,
                             flags);
}

static void memory_dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    dr_element_free(((memory_object *)self)->element);
    PyObject_Free(self);
    Py_DECREF(type);
}

PyObject *new_memory_type(void) {
    static PyType_Slot slots[] = {{Py_bf_getbuffer, memory_get_buffer}, {Py_tp_dealloc, memory_dealloc}, {0}};
    static PyType_Spec spec = {"detrec._native.Memory", sizeof(memory_object), 0,
                               Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    return PyType_FromSpec(&spec);
}

dr_element *element_behind(PyObject *array) {
    PyObject *base = PyObject_GetAttrString(array, "base");
    if (!base) PyErr_Clear();
    dr_element *element =
        base && (PyObject *)Py_TYPE(base) == imports.memory_type ? ((memory_object *)base)->element : NULL;
    Py_XDECREF(base);
    return element;
}

PyObject *shape_to_python(const int64_t *shape, size_t rank) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)rank);
    for (size_t i = 0; tuple && i < rank; i++) {
        PyObject *length = PyLong_FromLongLong(shape[i]);
        if (!length || PyTuple_SetItem(tuple, (Py_ssize_t)i, length) < 0) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *bytes_to_python(dr_bytes bytes) {
    return PyBytes_FromStringAndSize(bytes.size ? (const char *)bytes.data : "", (Py_ssize_t)bytes.size);
}

static PyObject *strings_to_python(const dr_array *array, PyObject *shape) {
    PyObject *result =
        PyObject_CallFunctionObjArgs(imports.empty, shape, PyTuple_GetItem(imports.dtypes, DR_BYTES), NULL);
    Py_buffer view;
    if (!result || PyObject_GetBuffer(result, &view, PyBUF_CONTIG | PyBUF_FORMAT) < 0) {
        Py_XDECREF(result);
        return NULL;
    }
    PyObject **items = view.buf;
    for (size_t i = 0; result && i < array->count; i++) {
        PyObject *none = items[i], *item = bytes_to_python(((const dr_bytes *)array->data)[i]);
        if (item) items[i] = item;
        Py_XDECREF(item ? none : result);
        if (!item) result = NULL;
    }
    PyBuffer_Release(&view);
    return result;
}

static PyObject *numbers_to_python(dr_element *element, const dr_array *array, PyObject *shape) {
    memory_object *memory = PyObject_New(memory_object, (PyTypeObject *)imports.memory_type);
    if (!memory) return NULL;
    memory->element = dr_element_retain(element);
    PyObject *result = PyObject_CallFunctionObjArgs(imports.ndarray, shape,
                                                    PyTuple_GetItem(imports.dtypes, array->dtype), memory, NULL);
    Py_DECREF(&memory->base);
    if (!result || array->rank > 0) return result;
    PyObject *scalar = PyObject_GetItem(result, shape);
    Py_DECREF(result);
    return scalar;
}

static PyObject *array_to_python(dr_element *element, const dr_array *array) {
    if (array->data && array->rank == 0 && array->dtype == DR_BYTES)
        return bytes_to_python(*(const dr_bytes *)array->data);
    PyObject *shape = shape_to_python(array->shape, array->rank);
    if (!shape) return NULL;
    PyObject *result = !array->data ? PyObject_CallFunction(imports.make_spec, "iO", (int)array->dtype, shape)
                       : array->dtype == DR_BYTES ? strings_to_python(array, shape)
                                                  : numbers_to_python(element, array, shape);
    Py_DECREF(shape);
    return result;
}

PyObject *to_python(dr_element *element) {
    const dr_array *array = dr_element_array(element);
    if (array) return array_to_python(element, array);
    dr_element_kind kind = dr_element_kind_of(element);
    size_t count = dr_element_part_count(element);
    PyObject *result = kind == DR_ELEMENT_DICT ? PyDict_New() : PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; result && i < count; i++) {
        PyObject *part = to_python(dr_element_part(element, i));
        int outcome = !part                     ? -1
                      : kind == DR_ELEMENT_DICT ? PyDict_SetItemString(result, dr_element_key(element, i), part)
                                                : PyTuple_SetItem(result, (Py_ssize_t)i, Py_NewRef(part));
        Py_XDECREF(part);
        if (outcome < 0) Py_CLEAR(result);
    }
    if (!result || kind != DR_ELEMENT_RAGGED) return result;
    PyObject *ragged = PyObject_CallObject(imports.make_ragged, result);
    Py_DECREF(result);
    return ragged;
}

PyObject *element_or_raise(dr_status status, dr_element *element, const dr_error *err) {
    if (status != DR_OK) return raise_error(status, err);
    PyObject *result = to_python(element);
    dr_element_free(element);
    return result;
}
