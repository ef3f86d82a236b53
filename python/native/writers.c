/* The Python class lets one thread in at a time. Dropping a handle discards what was not committed. */
#include "native.h"

static const char WRITER[] = "detrec.writer";

typedef struct {
    dr_writer *file; /* One of the two is NULL. */
    dr_store_writer *folder;
} handle;

static void free_writers(handle *h) {
    dr_writer_free(h->file);
    dr_store_writer_free(h->folder);
    *h = (handle){0};
}

static void free_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, WRITER);
    free_writers(h);
    free(h);
}

static handle *open_handle(PyObject *capsule) {
    handle *h = PyCapsule_GetPointer(capsule, WRITER);
    if (!h || h->file || h->folder) return h;
    return (handle *)raise_error(DR_ERR_ARGUMENT, &(dr_error){.message = "the writer is closed"});
}

static PyObject *open_writer(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    unsigned compression;
    int is_folder;
    unsigned long long shard_records;
    if (!PyArg_ParseTuple(args, "yIpK", &path, &compression, &is_folder, &shard_records)) return NULL;
    handle *h = calloc(1, sizeof *h);
    if (!h) return PyErr_NoMemory();
    dr_store_writer_options options = {sizeof options, shard_records, compression};
    dr_error err;
    dr_status st = is_folder ? dr_store_writer_open(path, &options, &h->folder, &err)
                             : dr_writer_open(path, (dr_compression)compression, &h->file, &err);
    PyObject *capsule = st == DR_OK ? PyCapsule_New(h, WRITER, free_handle) : raise_error(st, &err);
    if (!capsule) {
        free_writers(h);
        free(h);
    }
    return capsule;
}

static PyObject *write_record(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *record;
    const handle *h = PyArg_ParseTuple(args, "OO", &capsule, &record) ? open_handle(capsule) : NULL;
    if (!h) return NULL;
    dr_error err;
    dr_status st;
    if (h->file && PyBytes_Check(record)) {
        const char *payload = PyBytes_AsString(record);
        size_t size = (size_t)PyBytes_Size(record);
        WITHOUT_GIL(st = dr_writer_write(h->file, payload, size, &err));
        return none_or_raise(st, &err);
    }
    dr_element *dict = from_python(record, SHARE_ARRAYS);
    if (!dict) return NULL;
    WITHOUT_GIL(st =
                    h->file ? dr_writer_write_dict(h->file, dict, &err) : dr_store_writer_write(h->folder, dict, &err));
    dr_element_free(dict);
    return none_or_raise(st, &err);
}

static PyObject *close_writer(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    int commit;
    handle *h = PyArg_ParseTuple(args, "Op", &capsule, &commit) ? PyCapsule_GetPointer(capsule, WRITER) : NULL;
    if (!h) return NULL;
    dr_error err;
    dr_status st = DR_OK;
    if (commit && h->file) WITHOUT_GIL(st = dr_writer_commit(h->file, &err));
    if (commit && h->folder) WITHOUT_GIL(st = dr_store_writer_commit(h->folder, &err));
    free_writers(h);
    return none_or_raise(st, &err);
}

PyMethodDef writer_functions[] = {
    {"open_writer", open_writer, METH_VARARGS},
    {"write_record", write_record, METH_VARARGS},
    {"close_writer", close_writer, METH_VARARGS},
    {0},
};
