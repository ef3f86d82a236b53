#include "native.h"

static const char ITERATOR[] = "detrec.iterator";

/* The GIL guards all of it. */
typedef struct {
    dr_iterator *iterator; /* NULL once it is closed. */
    signal_watch watch;
    bool busy;
    char *last_counts, *last_state; /* Once it is closed. */
} handle;

/* The garbage collector may end an iterator on one of that iterator's own threads, which cannot wait for itself. Such
 * iterators are cancelled, and wait here for the main thread. */
static struct orphan {
    dr_iterator *iterator;
    struct orphan *next;
} *orphans;

static void free_now(dr_iterator *iterator) {
    /* This may run while an exception is on its way, and callbacks must not find that. */
    signal_watch raised;
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
    WITHOUT_GIL(dr_iterator_free(iterator));
    raise_signal(&raised);
}

static int free_orphans(void *Py_UNUSED(unused)) {
    for (struct orphan *orphan; (orphan = orphans); free(orphan)) {
        orphans = orphan->next;
        free_now(orphan->iterator);
    }
    return 0;
}

static void close_handle(handle *h) {
    dr_iterator *iterator = h->iterator;
    if (!iterator) return;
    dr_iterator_cancel(iterator);
    if (h->busy) return;
    h->iterator = NULL;
    dr_free(h->last_counts);
    dr_free(h->last_state);
    dr_iterator_counts(iterator, &h->last_counts, NULL);
    dr_iterator_save(iterator, &h->last_state, NULL);
    if (!on_pipeline_thread()) {
        free_now(iterator);
        return;
    }
    struct orphan *orphan = malloc(sizeof *orphan);
    if (!orphan) return;
    *orphan = (struct orphan){iterator, orphans};
    orphans = orphan;
    Py_AddPendingCall(free_orphans, NULL);
}

static void free_handle(handle *h) {
    close_handle(h);
    dr_free(h->last_counts);
    dr_free(h->last_state);
    free(h);
}

static void free_capsule(PyObject *capsule) { free_handle(PyCapsule_GetPointer(capsule, ITERATOR)); }

static dr_status open_handle(handle *h, dr_dataset *dataset, dr_error *err) {
    dr_iterator_options options = {sizeof options, signal_arrived, &h->watch};
    return dr_iterator_open(dataset, &options, &h->iterator, err);
}

/* NULL with an exception while another thread reads. */
static handle *idle_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    if (!h || !h->busy) return h;
    raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the iterator is being read already"});
    return NULL;
}

static PyObject *open_iterator(PyObject *Py_UNUSED(module), PyObject *dataset_handle) {
    dr_dataset *dataset;
    if (!dataset_arg(dataset_handle, &dataset)) return NULL;
    handle *h = calloc(1, sizeof *h);
    if (!h) return PyErr_NoMemory();
    dr_error err;
    dr_status st = open_handle(h, dataset, &err);
    PyObject *capsule = st == DR_OK ? PyCapsule_New(h, ITERATOR, free_capsule) : raise_error(st, &err);
    if (!capsule) free_handle(h);
    return capsule;
}

/* False if a filter has made an exception of one. */
static bool issue_warnings(dr_iterator *iterator) {
    for (const char *text = dr_iterator_take_warning(iterator); text; text = dr_iterator_take_warning(iterator))
        if (PyErr_WarnEx(PyExc_UserWarning, text, 2) < 0) return false;
    return true;
}

static PyObject *next_element(PyObject *Py_UNUSED(module), PyObject *capsule) {
    handle *h = idle_handle(capsule);
    if (!h) return NULL;
    dr_element *element = NULL;
    dr_error err;
    dr_status st = DR_END;
    if (h->iterator) {
        h->busy = true;
        WITHOUT_GIL(st = dr_iterator_next(h->iterator, &element, &err));
        h->busy = false;
    }
    if (raise_signal(&h->watch) || (st == DR_OK && !issue_warnings(h->iterator))) {
        dr_element_free(element);
        return NULL;
    }
    if (st != DR_END) return element_or_raise(st, element, &err);
    close_handle(h);
    PyErr_SetNone(PyExc_StopIteration);
    return NULL;
}

static PyObject *kept_text(const char *text) { return text ? PyUnicode_FromString(text) : PyErr_NoMemory(); }

static PyObject *counts(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    char *json;
    dr_error err;
    if (!h || !h->iterator) return h ? kept_text(h->last_counts) : NULL;
    dr_status st = dr_iterator_counts(h->iterator, &json, &err);
    return text_or_raise(st, json, &err);
}

static PyObject *save_state(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const handle *h = idle_handle(capsule);
    char *state;
    dr_error err;
    if (!h || !h->iterator) return h ? kept_text(h->last_state) : NULL;
    dr_status st = dr_iterator_save(h->iterator, &state, &err);
    return text_or_raise(st, state, &err);
}

static PyObject *restore_state(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    dr_dataset *dataset;
    const char *state;
    dr_error err;
    if (!PyArg_ParseTuple(args, "OO&s", &capsule, dataset_arg, &dataset, &state)) return NULL;
    handle *h = idle_handle(capsule);
    if (!h) return NULL;
    dr_status st = h->iterator ? DR_OK : open_handle(h, dataset, &err);
    h->busy = true;
    if (st == DR_OK) WITHOUT_GIL(st = dr_iterator_restore(h->iterator, state, &err));
    h->busy = false;
    if (raise_signal(&h->watch) || (st == DR_OK && !issue_warnings(h->iterator))) return NULL;
    return none_or_raise(st, &err);
}

static PyObject *close_iterator(PyObject *Py_UNUSED(module), PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    if (!h) return NULL;
    close_handle(h);
    Py_RETURN_NONE;
}

static PyObject *close_orphans(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    free_orphans(NULL);
    Py_RETURN_NONE;
}

PyMethodDef iterator_functions[] = {
    {"open_iterator", open_iterator, METH_O},
    {"next_element", next_element, METH_O},
    {"counts", counts, METH_O},
    {"save_state", save_state, METH_O},
    {"restore_state", restore_state, METH_VARARGS},
    {"close_iterator", close_iterator, METH_O},
    {"close_orphans", close_orphans, METH_NOARGS},
    {0},
};
