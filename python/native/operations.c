/* Each function takes a dataset's handle, and gives that of the longer pipeline. */
#include "native.h"

static const char DATASET[] = "detrec.dataset";

static void free_dataset(PyObject *capsule) { dr_dataset_free(PyCapsule_GetPointer(capsule, DATASET)); }

int dataset_arg(PyObject *capsule, void *dataset) {
    return (*(dr_dataset **)dataset = PyCapsule_GetPointer(capsule, DATASET)) != NULL;
}

PyObject *dataset_or_raise(dr_status status, dr_dataset *const *dataset, const dr_error *err) {
    PyObject *capsule = status == DR_OK ? PyCapsule_New(*dataset, DATASET, free_dataset) : raise_error(status, err);
    if (!capsule) dr_dataset_free(*dataset);
    return capsule;
}

/* Applies an operation to a borrowed dataset, which so stays as it is. The arguments end in `&err`. */
#define EXTEND(operation, dataset, ...)                                                                                \
    (dr_dataset_retain(dataset), dataset_or_raise(operation(&(dataset), __VA_ARGS__), &(dataset), &err))

static PyObject *with_number(PyObject *args, dr_status (*operation)(dr_dataset **, int64_t, dr_error *)) {
    dr_dataset *dataset;
    long long number;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&L", dataset_arg, &dataset, &number)) return NULL;
    return EXTEND(operation, dataset, number, &err);
}

static PyObject *take(PyObject *Py_UNUSED(module), PyObject *args) { return with_number(args, dr_dataset_take); }
static PyObject *skip(PyObject *Py_UNUSED(module), PyObject *args) { return with_number(args, dr_dataset_skip); }
static PyObject *repeat(PyObject *Py_UNUSED(module), PyObject *args) { return with_number(args, dr_dataset_repeat); }
static PyObject *prefetch(PyObject *Py_UNUSED(module), PyObject *args) {
    return with_number(args, dr_dataset_prefetch);
}
static PyObject *enumerate(PyObject *Py_UNUSED(module), PyObject *args) {
    return with_number(args, dr_dataset_enumerate);
}

static PyObject *with_nothing(PyObject *handle, dr_status (*operation)(dr_dataset **, dr_error *)) {
    dr_dataset *dataset;
    dr_error err;
    return dataset_arg(handle, &dataset) ? EXTEND(operation, dataset, &err) : NULL;
}

static PyObject *cache(PyObject *Py_UNUSED(module), PyObject *handle) { return with_nothing(handle, dr_dataset_cache); }
static PyObject *unbatch(PyObject *Py_UNUSED(module), PyObject *handle) {
    return with_nothing(handle, dr_dataset_unbatch);
}

static PyObject *shard(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    long long count, index;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&LL", dataset_arg, &dataset, &count, &index)) return NULL;
    return EXTEND(dr_dataset_shard, dataset, count, index, &err);
}

static PyObject *concatenate(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset, *second;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O&", dataset_arg, &dataset, dataset_arg, &second)) return NULL;
    return EXTEND(dr_dataset_concatenate, dataset, second, &err);
}

static PyObject *batch(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    long long size;
    int drop_remainder;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&Lp", dataset_arg, &dataset, &size, &drop_remainder)) return NULL;
    return EXTEND(dr_dataset_batch, dataset, size, drop_remainder, &err);
}

static PyObject *padded_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    dr_element *shapes, *values;
    long long size;
    int drop_remainder;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&LO&O&p", dataset_arg, &dataset, &size, element_arg, &shapes, element_arg, &values,
                          &drop_remainder))
        return NULL;
    PyObject *result = EXTEND(dr_dataset_padded_batch, dataset, size, shapes, values, drop_remainder, &err);
    dr_element_free(shapes);
    dr_element_free(values);
    return result;
}

static PyObject *shuffle(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    long long size;
    PyObject *seed, *global_seed;
    int reshuffle;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&LOOp", dataset_arg, &dataset, &size, &seed, &global_seed, &reshuffle)) return NULL;
    dr_shuffle_options options = {sizeof options, .has_seed = seed != Py_None,
                                  .has_global_seed = global_seed != Py_None, .same_each_pass = !reshuffle};
    if (options.has_seed) options.seed = PyLong_AsLongLong(seed);
    if (options.has_global_seed && !PyErr_Occurred()) options.global_seed = PyLong_AsLongLong(global_seed);
    return PyErr_Occurred() ? NULL : EXTEND(dr_dataset_shuffle, dataset, size, &options, &err);
}

typedef struct {
    dr_dataset *dataset;
    dr_closure closure;
    long long numbers[3];
} callable_args;

/* A handle, a function, and up to three numbers. */
static bool parse_callable_args(PyObject *args, callable_args *out) {
    PyObject *function;
    *out = (callable_args){0};
    return PyArg_ParseTuple(args, "O&O|LLL", dataset_arg, &out->dataset, &function, &out->numbers[0], &out->numbers[1],
                            &out->numbers[2]) &&
           weak_closure(function, &out->closure);
}

static PyObject *map(PyObject *Py_UNUSED(module), PyObject *args) {
    callable_args a;
    dr_error err;
    return parse_callable_args(args, &a) ? EXTEND(dr_dataset_map, a.dataset, call_map, a.closure, a.numbers[0], &err)
                                         : NULL;
}

static PyObject *filter(PyObject *Py_UNUSED(module), PyObject *args) {
    callable_args a;
    dr_error err;
    return parse_callable_args(args, &a) ? EXTEND(dr_dataset_filter, a.dataset, call_filter, a.closure, &err) : NULL;
}

static PyObject *interleave(PyObject *Py_UNUSED(module), PyObject *args) {
    callable_args a;
    dr_error err;
    if (!parse_callable_args(args, &a)) return NULL;
    return EXTEND(dr_dataset_interleave, a.dataset, call_expand, a.closure, a.numbers[0], a.numbers[1], a.numbers[2],
                  &err);
}

static PyObject *ignore_errors(PyObject *Py_UNUSED(module), PyObject *args) {
    callable_args a;
    dr_error err;
    return parse_callable_args(args, &a) ? EXTEND(dr_dataset_ignore_errors, a.dataset, call_notice, a.closure, &err)
                                         : NULL;
}

static bool read_request(PyObject *item, dr_feature_request *out) {
    int stored, dtype, flags;
    dr_array shape;
    if (!PyArg_ParseTuple(item, "siiO&iO&", &out->field.name, &stored, &dtype, shape_arg, &shape, &flags, element_arg,
                          &out->default_value))
        return false;
    out->field = (dr_field){out->field.name, (dr_feature_kind)stored, (dr_dtype)dtype, shape.rank};
    memcpy(out->field.shape, shape.shape, shape.rank * sizeof *shape.shape);
    out->flags = (uint64_t)flags;
    return true;
}

static PyObject *parse(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    PyObject *items;
    long long threads;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O!L", dataset_arg, &dataset, &PyTuple_Type, &items, &threads)) return NULL;
    size_t count = (size_t)PyTuple_Size(items), done = 0;
    dr_feature_request *requests = calloc(count + 1, sizeof *requests);
    if (!requests) return PyErr_NoMemory();
    while (done < count && read_request(PyTuple_GetItem(items, (Py_ssize_t)done), &requests[done])) done++;
    PyObject *result = done == count ? EXTEND(dr_dataset_parse, dataset, requests, count, threads, &err) : NULL;
    while (done > 0) dr_element_free(requests[--done].default_value);
    free(requests);
    return result;
}

static PyObject *cardinality(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    return dataset_arg(handle, &dataset) ? PyLong_FromLongLong(dr_dataset_cardinality(dataset)) : NULL;
}

static PyObject *spec(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    dr_element *element;
    dr_error err;
    dr_status st;
    if (!dataset_arg(handle, &dataset)) return NULL;
    WITHOUT_GIL(st = dr_dataset_spec(dataset, &element, &err));
    return element_or_raise(st, element, &err);
}

static PyObject *known_spec(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    if (!dataset_arg(handle, &dataset)) return NULL;
    return dr_dataset_known_spec(dataset) ? to_python(dr_dataset_known_spec(dataset)) : Py_NewRef(Py_None);
}

PyMethodDef operation_functions[] = {
    {"take", take, METH_VARARGS},
    {"skip", skip, METH_VARARGS},
    {"repeat", repeat, METH_VARARGS},
    {"prefetch", prefetch, METH_VARARGS},
    {"enumerate", enumerate, METH_VARARGS},
    {"cache", cache, METH_O},
    {"unbatch", unbatch, METH_O},
    {"shard", shard, METH_VARARGS},
    {"concatenate", concatenate, METH_VARARGS},
    {"batch", batch, METH_VARARGS},
    {"padded_batch", padded_batch, METH_VARARGS},
    {"shuffle", shuffle, METH_VARARGS},
    {"map", map, METH_VARARGS},
    {"filter", filter, METH_VARARGS},
    {"interleave", interleave, METH_VARARGS},
    {"ignore_errors", ignore_errors, METH_VARARGS},
    {"parse", parse, METH_VARARGS},
    {"cardinality", cardinality, METH_O},
    {"spec", spec, METH_O},
    {"known_spec", known_spec, METH_O},
    {0},
};
