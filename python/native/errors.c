#include "native.h"

static _Thread_local signal_watch thread_watch;

bool raise_thread_signal(void) { return raise_signal(&thread_watch); }

PyObject *raise_error(dr_status status, const dr_error *err) {
    if (raise_thread_signal()) return NULL;
    PyObject *exception = PyObject_CallFunction(imports.make_error, "iy", (int)status, err->message);
    if (!exception) return NULL;
    /* Restored rather than set, so that an exception from a callable keeps its own context and traceback. */
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(exception)), exception, PyException_GetTraceback(exception));
    return NULL;
}

PyObject *none_or_raise(dr_status status, const dr_error *err) {
    return status == DR_OK ? Py_NewRef(Py_None) : raise_error(status, err);
}

PyObject *text_or_raise(dr_status status, char *text, const dr_error *err) {
    PyObject *result = status == DR_OK ? PyUnicode_FromString(text) : raise_error(status, err);
    dr_free(text);
    return result;
}

dr_status failure_from_exception(dr_error *err) {
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
    if (traceback) PyException_SetTraceback(value, traceback);
    PyObject *failure = PyObject_CallFunctionObjArgs(imports.remember, value, NULL);
    int status = DR_ERR_CANCELLED;
    const char *message = "interrupted while handling an exception";
    if (!failure || !PyArg_ParseTuple(failure, "iy", &status, &message)) PyErr_Clear();
    dr_printable(message, err->message, sizeof err->message);
    Py_XDECREF(failure);
    Py_XDECREF(type);
    Py_XDECREF(value);
    Py_XDECREF(traceback);
    return err->status = (dr_status)status;
}

bool signal_arrived(void *watch) {
    signal_watch *w = watch;
    if (w->type) return true;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0) PyErr_Fetch(&w->type, &w->value, &w->traceback);
    PyGILState_Release(gil);
    return w->type != NULL;
}

bool thread_signal_arrived(void *Py_UNUSED(unused)) {
    static _Thread_local double last_time;
    return thread_watch.type || (is_due(&last_time) && signal_arrived(&thread_watch));
}

bool raise_signal(signal_watch *watch) {
    if (!watch->type) return false;
    PyErr_Restore(watch->type, watch->value, watch->traceback);
    *watch = (signal_watch){0};
    return true;
}
