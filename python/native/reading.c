/* What the calls of verify.h and explore.h share. They run without the GIL, and their callbacks come in on the calling
 * thread. */
#include "native.h"

static void tell_progress(void *context, uint64_t done, uint64_t total) {
    reading_call *call = context;
    if (!is_due(&call->last_told) && (done < total || done == call->last_done)) return;
    call->last_done = done;
    if (signal_arrived(&call->raised) || call->progress == Py_None) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_XDECREF(PyObject_CallFunction(call->progress, "KK", (unsigned long long)done, (unsigned long long)total));
    if (PyErr_Occurred()) PyErr_Fetch(&call->raised.type, &call->raised.value, &call->raised.traceback);
    PyGILState_Release(gil);
}

static bool has_raised(void *call) { return ((reading_call *)call)->raised.type != NULL; }

int reading_arg(PyObject *value, void *out) {
    reading_call *call = out;
    const char *label_map;
    unsigned long long record_bytes, image_pixels;
    PyObject *progress;
    if (!PyArg_ParseTuple(value, "yKKO", &label_map, &record_bytes, &image_pixels, &progress)) return 0;
    *call =
        (reading_call){{sizeof call->options, record_bytes, image_pixels, .label_map = label_map[0] ? label_map : NULL,
                        .context = call, .on_progress = tell_progress, .should_cancel = has_raised},
                       progress};
    return 1;
}

PyObject *reading_result(reading_call *call, dr_status status) {
    if (!raise_signal(&call->raised)) return text_or_raise(status, call->report, &call->err);
    dr_free(call->report);
    return NULL;
}
