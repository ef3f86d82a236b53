/* The base class of detrec.Iterator. `next` runs no Python code after it has counted an element, so that no signal
 * handler can come between that and the caller's getting it. */
#include "native.h"

/* The GIL guards all of it. */
typedef struct {
    PyObject base;
    dr_iterator *iterator; /* NULL once it is closed. */
    PyObject *convert;     /* NULL, or what each element goes through. */
    signal_watch watch;
    bool busy;
    char *last_counts, *last_state; /* Once it is closed. */
} handle;

/* Iterators that are cancelled and cannot be freed yet. The garbage collector may end one on its own thread, which
 * cannot wait for itself, and a thread may be in a generator that waits for ever. */
static struct orphan {
    dr_iterator *iterator;
    struct orphan *next;
} *orphans;

static bool adopt(dr_iterator *iterator) {
    struct orphan *orphan = malloc(sizeof *orphan);
    if (!orphan) return false;
    *orphan = (struct orphan){.iterator = iterator, .next = orphans};
    orphans = orphan;
    return true;
}

static bool stop_and_free(dr_iterator *iterator) {
    bool has_ended = dr_iterator_stop(iterator);
    if (has_ended) dr_iterator_free(iterator);
    return has_ended;
}

/* Leaves an exception if a signal ended the wait. */
static void free_or_adopt(dr_iterator *iterator) {
    /* This may run while an exception is on its way, and callbacks must not find that. */
    signal_watch raised;
    bool is_freed;
    PyErr_Fetch(&raised.type, &raised.value, &raised.traceback);
    WITHOUT_GIL(is_freed = stop_and_free(iterator));
    raise_thread_signal();
    raise_signal(&raised);
    if (!is_freed) adopt(iterator);
}

static int free_orphans(void *Py_UNUSED(unused)) {
    struct orphan *next = orphans;
    orphans = NULL;
    for (struct orphan *orphan; (orphan = next); free(orphan)) {
        next = orphan->next;
        free_or_adopt(orphan->iterator);
    }
    return PyErr_Occurred() ? -1 : 0;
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
        free_orphans(NULL);
        free_or_adopt(iterator);
    } else if (adopt(iterator)) {
        Py_AddPendingCall(free_orphans, NULL);
    }
}

static void destroy(PyObject *self) {
    handle *h = (handle *)self;
    PyTypeObject *type = Py_TYPE(self);
    bool was_raising = PyErr_Occurred();
    close_handle(h);
    if (!was_raising && PyErr_Occurred()) PyErr_WriteUnraisable(NULL);
    dr_free(h->last_counts);
    dr_free(h->last_state);
    Py_XDECREF(h->convert);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF(type);
}

/* False with an exception while another thread reads. */
static bool is_idle(const handle *h) {
    if (h->busy) raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the iterator is being read already"});
    return !h->busy;
}

/* Starts a pass, unless one is open. */
static PyObject *open_pass(PyObject *self, PyObject *args) {
    handle *h = (handle *)self;
    dr_dataset *dataset;
    PyObject *allocate;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O", dataset_arg, &dataset, &allocate)) return NULL;
    if (h->iterator) return Py_NewRef(Py_None);
    dr_allocator allocator = allocate == Py_None ? (dr_allocator){0} : python_allocator(allocate);
    dr_iterator_options options = {
        .struct_size = sizeof options, .should_cancel = signal_arrived, .data = &h->watch, .allocator = &allocator};
    return none_or_raise(dr_iterator_open(dataset, &options, &h->iterator, &err), &err);
}

static PyObject *convert_with(PyObject *self, PyObject *function) {
    handle *h = (handle *)self;
    PyObject *earlier = h->convert;
    h->convert = Py_NewRef(function);
    Py_XDECREF(earlier);
    return Py_NewRef(self);
}

/* False if a filter has made an exception of one. */
static bool issue_warnings(dr_iterator *iterator) {
    for (const char *text = dr_iterator_take_warning(iterator); text; text = dr_iterator_take_warning(iterator))
        if (PyErr_WarnEx(PyExc_UserWarning, text, 1) < 0) return false;
    return true;
}

/* After an exception, the iterator still holds the element for the next call. */
static PyObject *deliver(handle *h, dr_element *element) {
    PyObject *result = issue_warnings(h->iterator) ? to_python(element) : NULL;
    if (result && h->convert) {
        PyObject *plain = result;
        result = PyObject_CallFunctionObjArgs(h->convert, plain, NULL);
        Py_DECREF(plain);
    }
    /* A signal that came during the read would otherwise be raised before the caller has stored the element. */
    if (result && PyErr_CheckSignals() < 0) Py_CLEAR(result);
    if (result) dr_iterator_advance(h->iterator);
    return result;
}

static PyObject *next_element(PyObject *self) {
    handle *h = (handle *)self;
    if (!h->iterator || !is_idle(h)) return NULL;
    dr_element *element;
    dr_error err;
    dr_status st;
    h->busy = true;
    WITHOUT_GIL(st = dr_iterator_peek(h->iterator, &element, &err));
    bool is_interrupted = raise_signal(&h->watch);
    PyObject *result = st == DR_OK && !is_interrupted ? deliver(h, element) : NULL;
    h->busy = false;
    if (st == DR_OK || is_interrupted) return result;
    dr_iterator_advance(h->iterator);
    if (st != DR_END) return raise_error(st, &err);
    close_handle(h);
    return NULL;
}

static PyObject *kept_text(const char *text) { return text ? PyUnicode_FromString(text) : PyErr_NoMemory(); }

static PyObject *counts(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const handle *h = (const handle *)self;
    char *json;
    dr_error err;
    if (!h->iterator) return kept_text(h->last_counts);
    dr_status st = dr_iterator_counts(h->iterator, &json, &err);
    return text_or_raise(st, json, &err);
}

static PyObject *save_state(PyObject *self, PyObject *Py_UNUSED(unused)) {
    const handle *h = (const handle *)self;
    char *state;
    dr_error err;
    if (!h->iterator) return kept_text(h->last_state);
    dr_status st = dr_iterator_save(h->iterator, &state, &err);
    return text_or_raise(st, state, &err);
}

static PyObject *restore_state(PyObject *self, PyObject *args) {
    handle *h = (handle *)self;
    const char *state;
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "s", &state) || !is_idle(h)) return NULL;
    if (!h->iterator) return raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the iterator has been closed"});
    h->busy = true;
    WITHOUT_GIL(st = dr_iterator_restore(h->iterator, state, &err));
    bool has_raised = raise_signal(&h->watch) || (st == DR_OK && !issue_warnings(h->iterator));
    h->busy = false;
    return has_raised ? NULL : none_or_raise(st, &err);
}

static PyObject *close_pass(PyObject *self, PyObject *Py_UNUSED(unused)) {
    close_handle((handle *)self);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

static PyObject *close_orphans(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return free_orphans(NULL) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *allocation_of(PyObject *Py_UNUSED(module), PyObject *array) {
    const dr_element *element = element_behind(array);
    PyObject *memory = element ? dr_element_allocation(element) : NULL;
    return Py_NewRef(memory ? memory : Py_None);
}

PyObject *new_iterator_type(void) {
    static PyMethodDef methods[] = {
        {"_open", open_pass, METH_VARARGS},
        {"_convert_with", convert_with, METH_O},
        {"_counts", counts, METH_NOARGS},
        {"_save", save_state, METH_NOARGS},
        {"_restore", restore_state, METH_VARARGS},
        {"_close", close_pass, METH_NOARGS},
        {0},
    };
    static PyType_Slot slots[] = {{Py_tp_dealloc, destroy},
                                  {Py_tp_iter, PyObject_SelfIter},
                                  {Py_tp_iternext, next_element},
                                  {Py_tp_methods, methods},
                                  {0}};
    static PyType_Spec spec = {.name = "detrec._native.Iterator",
                               .basicsize = sizeof(handle),
                               .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
                               .slots = slots};
    return PyType_FromSpec(&spec);
}

PyMethodDef iterator_functions[] = {
    {"close_orphans", close_orphans, METH_NOARGS},
    {"allocation_of", allocation_of, METH_O},
    {0},
};
