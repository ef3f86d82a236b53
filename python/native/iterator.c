#include "native.h"

static const char ITERATOR[] = "detrec.iterator";

/* The GIL guards all of it. */
typedef struct {
    dr_iterator *iterator; /* NULL once it is closed. */
    signal_watch watch;
    bool busy;
    uint64_t skipped;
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

static void free_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    close_handle(h);
    free(h);
}

static PyObject *open_iterator(PyObject *Py_UNUSED(module), PyObject *dataset_handle) {
    dr_dataset *dataset;
    if (!dataset_arg(dataset_handle, &dataset)) return NULL;
    handle *h = calloc(1, sizeof *h);
    if (!h) return PyErr_NoMemory();
    dr_iterator_options options = {sizeof options, signal_arrived, &h->watch};
    dr_error err;
    dr_status st = dr_iterator_open(dataset, &options, &h->iterator, &err);
    PyObject *capsule = st == DR_OK ? PyCapsule_New(h, ITERATOR, free_handle) : raise_error(st, &err);
    if (!capsule) close_handle(h), free(h);
    return capsule;
}

static PyObject *next_element(PyObject *Py_UNUSED(module), PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    if (!h) return NULL;
    if (h->busy) return raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the iterator is being read already"});
    dr_element *element = NULL;
    dr_error err;
    dr_status st = DR_END;
    if (h->iterator) {
        h->busy = true;
        WITHOUT_GIL(st = dr_iterator_next(h->iterator, &element, &err));
        h->busy = false;
        h->skipped = dr_iterator_skipped(h->iterator);
    }
    if (raise_signal(&h->watch)) {
        dr_element_free(element);
        return NULL;
    }
    if (st != DR_END) return element_or_raise(st, element, &err);
    close_handle(h);
    PyErr_SetNone(PyExc_StopIteration);
    return NULL;
}

static PyObject *skipped(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const handle *h = PyCapsule_GetPointer(capsule, ITERATOR);
    return h ? PyLong_FromUnsignedLongLong(h->skipped) : NULL;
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
    {"skipped", skipped, METH_O},
    {"close_iterator", close_iterator, METH_O},
    {"close_orphans", close_orphans, METH_NOARGS},
    {0},
};
