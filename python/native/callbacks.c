/* Python callables as the library's callbacks. They come in on any thread, without the GIL. */
#include "native.h"

#include <time.h>
#include <unistd.h>

bool is_due(double *last_time) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    double now = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
    if (now - *last_time < 0.05) return false;
    *last_time = now;
    return true;
}

static _Thread_local bool is_pipeline_thread;

bool on_pipeline_thread(void) { return is_pipeline_thread; }

static PyGILState_STATE enter_python(void) {
    if (!PyGILState_GetThisThreadState()) is_pipeline_thread = true;
    /* A thread that was left in a callback may come back while the interpreter shuts down. */
    while (is_pipeline_thread && !Py_IsInitialized()) pause();
    return PyGILState_Ensure();
}

/* Ends a callback, and with it the reference to `result`. */
static dr_status leave_python(PyGILState_STATE gil, PyObject *result, dr_status status, dr_error *err) {
    if (PyErr_Occurred()) status = failure_from_exception(err);
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return status;
}

static void release_object(void *object) {
    PyGILState_STATE gil = enter_python();
    Py_DECREF((PyObject *)object);
    PyGILState_Release(gil);
}

bool weak_closure(PyObject *function, dr_closure *out) {
    *out = (dr_closure){PyWeakref_NewRef(function, NULL), release_object};
    return out->data != NULL;
}

/* Calls the function with a tuple of arguments, which it takes over. */
static PyObject *call(void *weak_function, PyObject *arguments) {
    PyObject *function = arguments ? PyObject_CallNoArgs(weak_function) : NULL, *result = NULL;
    /* The function is gone only when the iterator is too, and is about to be closed. */
    if (function == Py_None)
        PyErr_SetNone(PyExc_GeneratorExit);
    else if (function)
        result = PyObject_CallObject(function, arguments);
    Py_XDECREF(function);
    Py_XDECREF(arguments);
    return result;
}

static PyObject *call_with(void *function, dr_element *element) {
    return call(function, Py_BuildValue("(N)", to_python(element)));
}

dr_status call_map(void *function, dr_element *element, dr_element **out, dr_error *err) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = call_with(function, element);
    *out = result ? from_python(result, SHARE_ARRAYS) : NULL;
    return leave_python(gil, result, DR_OK, err);
}

dr_status call_filter(void *function, dr_element *element, bool *keep, dr_error *err) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = call_with(function, element);
    *keep = result == Py_True;
    return leave_python(gil, result, DR_OK, err);
}

/* The function gives a Dataset, which must live as long as its handle is read, since it keeps its callables alive. */
dr_status call_expand(void *function, dr_element *element, dr_dataset **out, dr_error *err) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = call_with(function, element),
             *handle = result ? PyObject_GetAttrString(result, "_handle") : NULL;
    dr_status st = DR_OK;
    if (handle && dataset_arg(handle, out)) {
        dr_dataset_retain(*out);
        st = dr_dataset_hold(out, (dr_closure){Py_NewRef(result), release_object}, err);
    }
    Py_XDECREF(handle);
    return leave_python(gil, result, st, err);
}

static void call_and_forget(void *function, PyObject *arguments) {
    PyObject *result = call(function, arguments);
    if (!result && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    if (!result && PyErr_ExceptionMatches(PyExc_Exception)) PyErr_WriteUnraisable(NULL);
    PyErr_Clear();
    Py_XDECREF(result);
}

void call_notice(void *function, const dr_error *error) {
    PyGILState_STATE gil = enter_python();
    call_and_forget(function, Py_BuildValue("(iy)", (int)error->status, error->message));
    PyGILState_Release(gil);
}

/* The handle is the object that the function gave. */
static void *allocate_bytes(void *function, size_t bytes, void **handle) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = PyObject_CallFunction(function, "n", (Py_ssize_t)bytes);
    Py_buffer view = {0};
    void *memory = NULL;
    if (result && PyObject_GetBuffer(result, &view, PyBUF_WRITABLE) == 0) {
        if ((size_t)view.len >= bytes && (uintptr_t)view.buf % 16 == 0) memory = view.buf;
        PyBuffer_Release(&view);
        if (!memory) PyErr_Format(PyExc_ValueError, "expected %zu bytes on a boundary of 16", bytes);
    }
    if (!memory) {
        PyErr_WriteUnraisable(function);
        Py_CLEAR(result);
    }
    *handle = result;
    PyGILState_Release(gil);
    return memory;
}

static void release_bytes(void *Py_UNUSED(function), void *handle) { release_object(handle); }

dr_allocator python_allocator(PyObject *function) {
    return (dr_allocator){
        .allocate = allocate_bytes, .release = release_bytes, .closure = {Py_NewRef(function), release_object}};
}

/* A generator is one function of an action and a key for the pass. "next" gives (element,), or () at the end. */

static dr_status open_generator(void *function, void **pass, dr_error *err) {
    PyGILState_STATE gil = enter_python();
    *pass = call(function, Py_BuildValue("(sO)", "open", Py_None));
    return leave_python(gil, NULL, DR_OK, err);
}

static dr_status advance_generator(void *function, void *pass, dr_element **out, dr_error *err) {
    PyGILState_STATE gil = enter_python();
    PyObject *result = call(function, Py_BuildValue("(sO)", "next", pass));
    *out = result && PyTuple_Size(result) == 1 ? from_python(PyTuple_GetItem(result, 0), COPY_ARRAYS) : NULL;
    return leave_python(gil, result, *out ? DR_OK : DR_END, err);
}

static void close_generator(void *function, void *pass) {
    PyGILState_STATE gil = enter_python();
    call_and_forget(function, Py_BuildValue("(sN)", "close", pass));
    PyGILState_Release(gil);
}

const dr_generator python_generator = {open_generator, advance_generator, close_generator};
