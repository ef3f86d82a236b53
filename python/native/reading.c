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
    if (!value) {
        reading_free(call); /* A later argument was bad. */
        return 0;
    }
    const char *split, *label_map;
    unsigned long long record_bytes, image_pixels;

    int ignore_exif;
    *call = (reading_call){0};
    if (!PyArg_ParseTuple(value, "O&yypKKO", strings_arg, &call->paths, &split, &label_map, &ignore_exif, &record_bytes,
                          &image_pixels, &call->progress))
        return 0;
    if (call->paths.count == 0) {
        reading_free(call);
        PyErr_SetString(PyExc_ValueError, "no path was given");
        return 0;
    }
    call->options = (dr_records_options){
        .struct_size = sizeof call->options,
        .max_record_bytes = record_bytes,
        .max_image_pixels = image_pixels,
        .label_map = label_map[0] ? label_map : NULL,
        .context = call,
        .on_progress = tell_progress,
        .should_cancel = has_raised,
        .split = split[0] ? split : NULL,
        .more_paths = call->paths.items + 1,
        .more_path_count = call->paths.count - 1,
        .ignore_exif = ignore_exif != 0,
    };
    return Py_CLEANUP_SUPPORTED;
}

void reading_free(reading_call *call) { free((void *)call->paths.items); }

PyObject *reading_result(reading_call *call, dr_status status) {
    reading_free(call);
    if (!raise_signal(&call->raised)) return text_or_raise(status, call->report, &call->err);
    dr_free(call->report);
    return NULL;
}
