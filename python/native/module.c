#include "native.h"

struct imports imports;

static PyMethodDef *const function_tables[] = {
    build_functions,  catalog_functions, iterator_functions, job_functions,     operation_functions, source_functions,
    writer_functions, encoder_functions, table_functions,    explore_functions, check_functions,     remote_functions};

static bool import_all(void) {
    const struct {
        const char *module, *name;
        PyObject **slot;
    } wanted[] = {
        {"numpy", "ndarray", &imports.ndarray},
        {"numpy", "empty", &imports.empty},
        {"detrec._values", "DTYPES", &imports.dtypes},
        {"detrec._values", "simplify", &imports.simplify},
        {"detrec._values", "make_spec", &imports.make_spec},
        {"detrec._values", "make_ragged", &imports.make_ragged},
        {"detrec._errors", "make_error", &imports.make_error},
        {"detrec._errors", "remember", &imports.remember},
    };
    for (size_t i = 0; i < sizeof wanted / sizeof *wanted; i++) {
        PyObject *module = PyImport_ImportModule(wanted[i].module);
        *wanted[i].slot = module ? PyObject_GetAttrString(module, wanted[i].name) : NULL;
        Py_XDECREF(module);
        if (!*wanted[i].slot) return false;
    }
    imports.memory_type = new_memory_type();
    return imports.memory_type != NULL;
}

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "detrec._native", "The detrec library.", -1};
    PyObject *module = import_all() ? PyModule_Create(&definition) : NULL;
    for (size_t i = 0; module && i < sizeof function_tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, function_tables[i]) < 0) Py_CLEAR(module);
    PyObject *iterator_type = module ? new_iterator_type() : NULL;
    if (module && PyModule_AddObjectRef(module, "Iterator", iterator_type) < 0) Py_CLEAR(module);
    Py_XDECREF(iterator_type);
    if (module && PyModule_AddStringConstant(module, "version", dr_version()) < 0) Py_CLEAR(module);
    return module;
}
