#include "native.h"

static const char CATALOG[] = "detrec.catalog";

static void free_catalog(PyObject *capsule) { dr_catalog_free(PyCapsule_GetPointer(capsule, CATALOG)); }

static int catalog_arg(PyObject *capsule, void *catalog) {
    return (*(dr_catalog **)catalog = PyCapsule_GetPointer(capsule, CATALOG)) != NULL;
}

static PyObject *open_catalog(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    unsigned long long limit;
    int check_crc;
    if (!PyArg_ParseTuple(args, "yKp", &path, &limit, &check_crc)) return NULL;
    dr_reader_options options = {
        .struct_size = sizeof options, .max_record_bytes = limit, .skip_payload_crc = !check_crc};
    signal_watch watch = {0};
    dr_catalog *catalog;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_catalog_open(path, &options, signal_arrived, &watch, &catalog, &err));
    if (st != DR_OK) return raise_signal(&watch) ? NULL : raise_error(st, &err);
    PyObject *capsule = PyCapsule_New(catalog, CATALOG, free_catalog);
    if (!capsule) dr_catalog_free(catalog);
    return capsule;
}

/* Takes over the item, which may be NULL after a failure. */
static void append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) < 0) Py_CLEAR(*list);
    Py_XDECREF(item);
}

/* The files, and the number of records that a sidecar promises. No record is read. */
static PyObject *list_store(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path)) return NULL;
    dr_store *store;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_store_open(path, &store, &err));
    if (st != DR_OK) return raise_error(st, &err);
    size_t count;
    const char *const *files = dr_store_files(store, &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) append(&list, PyBytes_FromString(files[i]));
    long long length = dr_store_length(store);
    dr_store_free(store);
    return Py_BuildValue("NL", list, length);
}

static PyObject *schema_to_python(const dr_field *fields, size_t count) {
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++)
        append(&list, Py_BuildValue("siN", fields[i].name, (int)fields[i].dtype,
                                    shape_to_python(fields[i].shape, fields[i].rank)));
    return list;
}

static PyObject *catalog_schema(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_catalog *catalog;
    size_t count;
    if (!catalog_arg(capsule, &catalog)) return NULL;
    const dr_field *fields = dr_catalog_schema(catalog, &count);
    return schema_to_python(fields, count);
}

static PyObject *catalog_classes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_catalog *catalog;
    size_t count;
    if (!catalog_arg(capsule, &catalog)) return NULL;
    const char *const *classes = dr_store_classes(dr_catalog_store(catalog), &count);
    PyObject *list = PyList_New(0);
    for (size_t i = 0; list && i < count; i++) append(&list, PyUnicode_FromString(classes[i]));
    return list;
}

static PyObject *catalog_get(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_catalog *catalog;
    unsigned long long index;
    dr_element *element;
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "O&K", catalog_arg, &catalog, &index)) return NULL;
    WITHOUT_GIL(st = dr_catalog_get(catalog, index, &element, &err));
    return element_or_raise(st, element, &err);
}

static PyObject *catalog_records(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_catalog *catalog;
    dr_dataset *out;
    dr_error err;
    return catalog_arg(capsule, &catalog) ? dataset_or_raise(dr_dataset_open(catalog, &out, &err), &out, &err) : NULL;
}

/* Opens `paths`, or shares the rows of the load `opened`. */
static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args, PyObject *named) {
    static char *names[] = {
        "paths",          "batch_size", "epochs",           "threads",          "seed",   "shuffle",
        "drop_remainder", "image",      "channels_first",   "skip_damaged",     "rank",   "world_size",
        "frames",         "split",      "max_record_bytes", "skip_payload_crc", "opened", "worker",
        "worker_count",   NULL};
    string_list paths = {0};
    dr_dataset *opened = NULL;
    long long batch_size, epochs, threads, rank, world_size, worker = 0, worker_count = 1;
    unsigned long long seed, max_record_bytes;
    int shuffle, drop_remainder, image, channels_first, skip_damaged, skip_payload_crc;
    const char *frames, *split;
    if (!PyArg_ParseTupleAndKeywords(args, named, "O&LLLKppippLLszKp|O&LL", names, strings_arg, &paths, &batch_size,
                                     &epochs, &threads, &seed, &shuffle, &drop_remainder, &image, &channels_first,
                                     &skip_damaged, &rank, &world_size, &frames, &split, &max_record_bytes,
                                     &skip_payload_crc, dataset_arg, &opened, &worker, &worker_count))
        return NULL;
    signal_watch watch = {0};
    dr_load_options options = {.struct_size = sizeof options,
                               .batch_size = batch_size,
                               .epochs = epochs,
                               .threads = threads,
                               .seed = seed,
                               .shuffle = shuffle,
                               .drop_remainder = drop_remainder,
                               .image = image,
                               .channels_first = channels_first,
                               .skip_damaged = skip_damaged,
                               .rank = rank,
                               .world_size = world_size,
                               .worker = worker,
                               .worker_count = worker_count,
                               .frames = frames,
                               .split = split,
                               .max_record_bytes = max_record_bytes,
                               .skip_payload_crc = skip_payload_crc,
                               .should_cancel = signal_arrived,
                               .context = &watch};
    dr_dataset *out;
    dr_error err;
    dr_status st;
    if (opened)
        st = dr_load_share(opened, &options, &out, &err);
    else
        WITHOUT_GIL(st = dr_load_open(paths.items, paths.count, &options, &out, &err));
    free((void *)paths.items);
    if (!raise_signal(&watch)) return dataset_or_raise(st, &out, &err);
    dr_dataset_free(out);
    return NULL;
}

static PyObject *load_schema(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    size_t count;
    if (!dataset_arg(handle, &dataset)) return NULL;
    const dr_field *fields = dr_load_schema(dataset, &count);
    return schema_to_python(fields, count);
}

static PyObject *take_load_warning(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    return dataset_arg(handle, &dataset) ? Py_BuildValue("z", dr_load_take_warning(dataset)) : NULL;
}

static PyObject *load_get(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    unsigned long long index;
    dr_element *element;
    dr_error err;
    dr_status st;
    if (!PyArg_ParseTuple(args, "O&K", dataset_arg, &dataset, &index)) return NULL;
    WITHOUT_GIL(st = dr_load_get(dataset, index, &element, &err));
    return element_or_raise(st, element, &err);
}

static PyObject *describe_load(PyObject *Py_UNUSED(module), PyObject *handle) {
    dr_dataset *dataset;
    char *json;
    dr_error err;
    if (!dataset_arg(handle, &dataset)) return NULL;
    dr_status st = dr_load_describe(dataset, &json, &err);
    return text_or_raise(st, json, &err);
}

static PyObject *set_epoch(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    unsigned long long epoch;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&K", dataset_arg, &dataset, &epoch)) return NULL;
    return none_or_raise(dr_dataset_set_epoch(dataset, epoch, &err), &err);
}

static PyObject *set_augment(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    const char *json;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&s", dataset_arg, &dataset, &json)) return NULL;
    return none_or_raise(dr_load_set_augment(dataset, json, &err), &err);
}

/* The boxes are float32, and are changed in place. */
static PyObject *boxes_to_source(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer boxes;
    const char *form;
    int32_t size[2], source[2];
    float t[9];
    dr_error err;
    if (!PyArg_ParseTuple(args, "w*s(ii)(fffffffff)(ii)", &boxes, &form, size, size + 1, t, t + 1, t + 2, t + 3, t + 4,
                          t + 5, t + 6, t + 7, t + 8, source, source + 1))
        return NULL;
    dr_status st =
        dr_boxes_to_source(boxes.buf, (size_t)boxes.len / (4 * sizeof(float)), form, size, t, source, boxes.buf, &err);
    PyBuffer_Release(&boxes);
    return none_or_raise(st, &err);
}

static PyObject *image_memory(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyLong_FromUnsignedLongLong(dr_image_memory());
}

static PyObject *memory_share(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyLong_FromUnsignedLongLong(dr_memory_share());
}

static PyObject *set_image_memory(PyObject *Py_UNUSED(module), PyObject *value) {
    unsigned long long bytes = PyLong_AsUnsignedLongLong(value);
    if (PyErr_Occurred()) return NULL;
    dr_set_image_memory(bytes);
    return Py_NewRef(Py_None);
}

PyMethodDef catalog_functions[] = {
    {"image_memory", image_memory, METH_NOARGS},
    {"memory_share", memory_share, METH_NOARGS},
    {"set_image_memory", set_image_memory, METH_O},
    {"list_store", list_store, METH_VARARGS},
    {"open_catalog", open_catalog, METH_VARARGS},
    {"catalog_schema", catalog_schema, METH_O},
    {"catalog_classes", catalog_classes, METH_O},
    {"catalog_get", catalog_get, METH_VARARGS},
    {"catalog_records", catalog_records, METH_O},
    {"load", (PyCFunction)(void (*)(void))load, METH_VARARGS | METH_KEYWORDS},
    {"load_schema", load_schema, METH_O},
    {"take_load_warning", take_load_warning, METH_O},
    {"load_get", load_get, METH_VARARGS},
    {"describe_load", describe_load, METH_O},
    {"set_epoch", set_epoch, METH_VARARGS},
    {"set_augment", set_augment, METH_VARARGS},
    {"boxes_to_source", boxes_to_source, METH_VARARGS},
    {0},
};
