/* What the files of the extension share. Each file ends in a table of functions, which module.c lists. Objects of the
 * library reach Python as capsules, and the classes around them are in ../detrec. */
#ifndef DETREC_NATIVE_H
#define DETREC_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <stdlib.h>
#include <string.h>

#include <detrec/detrec.h>

/* Python 3.12's headers make these return without a reference, even for the ABI of 3.11, where that is fatal. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED

extern PyMethodDef build_functions[], catalog_functions[], iterator_functions[], job_functions[], operation_functions[],
    source_functions[], writer_functions[];
extern PyMethodDef check_functions[], encoder_functions[], explore_functions[], remote_functions[], table_functions[];

/* What the extension uses of NumPy and of the package, found when it is imported. */
extern struct imports {
    PyObject *ndarray, *empty, *dtypes;
    PyObject *simplify, *make_spec, *make_ragged, *make_error, *remember;
    PyObject *memory_type;
} imports;

/* Runs a statement that may take long while other Python threads go on. A signal can cancel it. */
#define WITHOUT_GIL(statement)                                                                                         \
    do {                                                                                                               \
        dr_set_thread_cancel(thread_signal_arrived, NULL);                                                             \
        PyThreadState *saved_thread = PyEval_SaveThread();                                                             \
        statement;                                                                                                     \
        PyEval_RestoreThread(saved_thread);                                                                            \
    } while (0)

/* ---- errors.c */

/* Raises the failure as its Python exception, and gives NULL. */
PyObject *raise_error(dr_status status, const dr_error *err);
/* None, or that exception. */
PyObject *none_or_raise(dr_status status, const dr_error *err);
/* The text, which is freed, or that exception. */
PyObject *text_or_raise(dr_status status, char *text, const dr_error *err);
/* Turns the exception being raised into a failure, from which raise_error() gets it back on any thread. */
dr_status failure_from_exception(dr_error *err);

/* Lets signal handlers run during a call made without the GIL: pass signal_arrived and a zeroed watch as its
 * should_cancel. Afterwards, raise_signal() raises what a handler raised, and says whether one did. */
typedef struct signal_watch {
    PyObject *type, *value, *traceback;
} signal_watch;
bool signal_arrived(void *watch);
bool raise_signal(signal_watch *watch);
/* The same with a watch of the thread's own, which raise_error() looks at. */
bool thread_signal_arrived(void *unused);
bool raise_thread_signal(void);

/* ---- to_python.c */

/* Arrays share the element's memory, and keep it alive. */
PyObject *to_python(dr_element *element);
/* The same for the outcome of a call, which frees the element or raises the failure. */
PyObject *element_or_raise(dr_status status, dr_element *element, const dr_error *err);
PyObject *shape_to_python(const int64_t *shape, size_t rank);
PyObject *new_memory_type(void);
/* The element whose memory an array was made over, or NULL. */
dr_element *element_behind(PyObject *array);

/* ---- from_python.c. The *_arg functions are converters for "O&"; each cleans up if a later argument is bad. */

typedef enum conversion {
    COPY_ARRAYS,
    SHARE_ARRAYS, /* An array that came from to_python() goes back as it is. */
    ALLOW_SPECS,  /* Copies, and takes a TensorSpec in the place of an array. */
} conversion;
/* NULL with an exception. */
dr_element *from_python(PyObject *value, conversion how);
/* A value or a spec, to a dr_element * to free. None gives NULL. */
int element_arg(PyObject *value, void *element);
/* A tuple of integers to the rank and shape of a dr_array. */
int shape_arg(PyObject *value, void *array);
/* A tuple of bytes to a string_list, whose items are to be freed and whose strings are the tuple's. */
typedef struct string_list {
    const char **items;
    size_t count;
} string_list;
int strings_arg(PyObject *value, void *list);

/* ---- callbacks.c */

/* True every 50 ms. Taking the GIL for every record would stall the work behind any busy Python thread. */
bool is_due(double *last_time);

/* Holds the function weakly, so that the garbage collector still sees every cycle. Its Dataset keeps it alive. */
bool weak_closure(PyObject *function, dr_closure *out);
dr_status call_map(void *function, dr_element *element, dr_element **out, dr_error *err);
dr_status call_filter(void *function, dr_element *element, bool *keep, dr_error *err);
dr_status call_expand(void *function, dr_element *element, dr_dataset **out, dr_error *err);
void call_notice(void *function, const dr_error *error);
extern const dr_generator python_generator;
/* For a function that gives a writable buffer of so many bytes, which it holds strongly. */
dr_allocator python_allocator(PyObject *function);
/* Whether this thread is one that a pipeline started. */
bool on_pipeline_thread(void);

/* ---- iterator.c */

PyObject *new_iterator_type(void);

/* ---- reading.c */

typedef struct reading_call {
    dr_records_options options;
    string_list paths; /* At least one. */
    PyObject *progress;
    signal_watch raised; /* Whatever `progress` or a signal handler raised. */
    double last_told;
    uint64_t last_done;
    char *report;
    dr_error err;
} reading_call;
/* A detrec._reading.Reading to a reading_call, which borrows from it. reading_result() or reading_free() ends it. */
int reading_arg(PyObject *value, void *out);
/* The call's report, which is freed, or what stopped it. */
PyObject *reading_result(reading_call *call, dr_status status);
void reading_free(reading_call *call);

/* ---- operations.c */

/* To a borrowed dr_dataset *. */
int dataset_arg(PyObject *capsule, void *dataset);
/* A capsule that takes the dataset over; or, after a failure, frees it and raises. */
PyObject *dataset_or_raise(dr_status status, dr_dataset *const *dataset, const dr_error *err);

#endif
