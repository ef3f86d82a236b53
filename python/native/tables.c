#include "native.h"

/* To a dr_csv_options, from (limit, na_value, fields, exclude, separator, quotes, header, compression), where `fields`
 * are the bytes of an int64 array. It borrows from the tuple. */
static int csv_options_arg(PyObject *tuple, void *options) {
    dr_csv_options *o = options;
    unsigned long long limit;
    const char *fields;
    Py_ssize_t field_bytes;
    int exclude, quotes, header, compression;
    *o = (dr_csv_options){sizeof *o};
    if (!PyArg_ParseTuple(tuple, "Kyy#pIppi", &limit, &o->na_value, &fields, &field_bytes, &exclude, &o->separator,
                          &quotes, &header, &compression))
        return 0;
    o->max_record_bytes = limit;
    o->fields = (const void *)fields;
    o->field_count = (size_t)field_bytes / sizeof *o->fields;
    o->exclude_fields = (uint32_t)exclude;
    o->no_quotes = !quotes;
    o->header = (uint32_t)header;
    o->compression = (uint64_t)compression;
    return 1;
}

/* To a dr_table_format, from (limit, encoding, first line, separator, header, quotes). It borrows from the tuple. */
static int format_arg(PyObject *tuple, void *format) {
    dr_table_format *f = format;
    unsigned long long limit, first_line;
    int quotes;
    *f = (dr_table_format){sizeof *f};
    if (!PyArg_ParseTuple(tuple, "KzKIIp", &limit, &f->encoding, &first_line, &f->separator, &f->header, &quotes))
        return 0;
    f->max_record_bytes = limit;
    f->first_line = first_line;
    f->no_quotes = !quotes;
    return 1;
}

static PyObject *csv(PyObject *Py_UNUSED(module), PyObject *args) {
    string_list paths;
    dr_element *defaults;
    dr_csv_options options;
    dr_dataset *out;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O&O&", strings_arg, &paths, element_arg, &defaults, csv_options_arg, &options))
        return NULL;
    dr_status st;
    WITHOUT_GIL(st = dr_dataset_csv(paths.items, paths.count, defaults, &options, &out, &err));
    free(paths.items);
    dr_element_free(defaults);
    return dataset_or_raise(st, &out, &err);
}

static PyObject *decode_csv(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_dataset *dataset;
    dr_element *defaults;
    dr_csv_options options;
    dr_error err;
    if (!PyArg_ParseTuple(args, "O&O&O&", dataset_arg, &dataset, element_arg, &defaults, csv_options_arg, &options))
        return NULL;
    dr_dataset_retain(dataset);
    dr_status st = dr_dataset_decode_csv(&dataset, defaults, &options, &err);
    dr_element_free(defaults);
    return dataset_or_raise(st, &dataset, &err);
}

/* Warns in the name of whoever called csv(). A filter may turn a warning into an exception. */
static void warn(void *has_raised, const char *text) {
    bool *raised = has_raised;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!*raised) *raised = PyErr_WarnFormat(PyExc_UserWarning, 3, "%s", text) < 0;
    PyGILState_Release(gil);
}

static PyObject *table(PyObject *Py_UNUSED(module), PyObject *args) {
    string_list paths, names, columns, missing;
    dr_table_format format;
    dr_element *dtypes;
    int has_missing;
    long long sample_rows, cycle_length;
    unsigned decimal, thousands;
    if (!PyArg_ParseTuple(args, "O&O&O&O&O&O&pLIIL", strings_arg, &paths, format_arg, &format, strings_arg, &names,
                          strings_arg, &columns, element_arg, &dtypes, strings_arg, &missing, &has_missing,
                          &sample_rows, &decimal, &thousands, &cycle_length))
        return NULL;
    bool has_raised = false;
    dr_table_options options = {.struct_size = sizeof options,
                                .format = &format,
                                .names = names.items,
                                .name_count = names.count,
                                .columns = columns.items,
                                .column_count = columns.count,
                                .dtypes = dtypes,
                                .na_values = has_missing ? missing.items : NULL,
                                .na_value_count = missing.count,
                                .sample_rows = sample_rows,
                                .decimal = decimal,
                                .thousands = thousands,
                                .cycle_length = (uint64_t)cycle_length,
                                .on_warning = warn,
                                .context = &has_raised};
    dr_dataset *out;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_dataset_table(paths.items, paths.count, &options, &out, &err));
    free(paths.items);
    free(names.items);
    free(columns.items);
    free(missing.items);
    dr_element_free(dtypes);
    if (!has_raised) return dataset_or_raise(st, &out, &err);
    if (st == DR_OK) dr_dataset_free(out);
    return NULL;
}

typedef struct {
    signal_watch watch;
    double last_asked;
} split_watch;

/* Taking the GIL can mean a wait of milliseconds, so it is done seldom. */
static bool should_cancel(void *context) {
    split_watch *w = context;
    return is_due(&w->last_asked) && signal_arrived(&w->watch);
}

/* `fractions` are the bytes of a float64 array, with one for each name. */
static PyObject *split(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *folder, *fractions, *group_by;
    int stratify, ignore_duplicates;
    Py_ssize_t fraction_bytes;
    dr_table_format format;
    string_list names;
    unsigned long long shards, seed;
    if (!PyArg_ParseTuple(args, "yyO&O&y#KKpzp", &path, &folder, format_arg, &format, strings_arg, &names, &fractions,
                          &fraction_bytes, &shards, &seed, &stratify, &group_by, &ignore_duplicates))
        return NULL;
    split_watch signals = {{0}};
    dr_split_options options = {
        sizeof options, &format, names.items,         (const void *)fractions,       names.count,
        shards,         seed,    .context = &signals, .should_cancel = should_cancel};
    options.stratify = (uint64_t)stratify;
    options.group_by = group_by;
    options.ignore_duplicates = (uint64_t)ignore_duplicates;
    char *report;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_split(path, folder, &options, DR_STYLE_JSON, &report, &err));
    free(names.items);
    PyObject *result = raise_signal(&signals.watch) ? NULL
                       : st == DR_OK                ? PyUnicode_FromString(report)
                                                    : raise_error(st, &err);
    dr_free(report);
    return result;
}

PyMethodDef table_functions[] = {
    {"csv", csv, METH_VARARGS},
    {"decode_csv", decode_csv, METH_VARARGS},
    {"table", table, METH_VARARGS},
    {"split", split, METH_VARARGS},
    {0},
};
