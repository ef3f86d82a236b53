/* Configs, and dr_build(). */
#include "build.h"

static const char CONFIG[] = "detrec.config";

static bool leave_python(build_call *call, PyGILState_STATE gil) {
    if (PyErr_Occurred()) PyErr_Fetch(&call->raised.type, &call->raised.value, &call->raised.traceback);
    PyGILState_Release(gil);
    return !call->raised.type;
}

static void tell_event(void *context, const dr_build_event *event) {
    build_call *call = context;
    bool can_wait =
        event->kind == DR_BUILD_PLANNING || (event->kind == DR_BUILD_PROGRESS && event->done < event->total);
    if (!is_due(&call->last_told) && can_wait) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (PyErr_CheckSignals() == 0)
        Py_XDECREF(PyObject_CallFunction(call->on_event, "iyKK", (int)event->kind, event->text,
                                         (unsigned long long)event->done, (unsigned long long)event->total));
    leave_python(call, gil);
}

static bool has_raised(void *call) { return ((build_call *)call)->raised.type != NULL; }

static void read_boxes(build_call *call, PyObject *rows, dr_input_frame *frame) {
    free(call->boxes);
    frame->box_count = (size_t)PyTuple_Size(rows);
    frame->boxes = call->boxes = calloc(frame->box_count + 1, sizeof *call->boxes);
    if (!call->boxes) PyErr_NoMemory();
    for (size_t i = 0; call->boxes && i < frame->box_count; i++) {
        dr_input_box *box = &call->boxes[i];
        int crowd, difficult;
        if (!PyArg_ParseTuple(PyTuple_GetItem(rows, (Py_ssize_t)i), "ddddspp", &box->top, &box->left, &box->bottom,
                              &box->right, &box->class_name, &crowd, &difficult))
            return;
        box->crowd = crowd, box->difficult = difficult;
    }
}

/* A shape is (kind, box, name, its doubles or its mask as bytes, height, width). */
static void read_shapes(build_call *call, PyObject *rows) {
    free(call->shapes);
    call->shape_count = (size_t)PyTuple_Size(rows);
    call->shapes = calloc(call->shape_count + 1, sizeof *call->shapes);
    if (!call->shapes) PyErr_NoMemory();
    for (size_t i = 0; call->shapes && i < call->shape_count; i++) {
        int kind;
        const char *name, *data;
        Py_ssize_t box, size, height, width;
        if (!PyArg_ParseTuple(PyTuple_GetItem(rows, (Py_ssize_t)i), "inzy#nn", &kind, &box, &name, &data, &size,
                              &height, &width))
            return;
        call->shapes[i] = (dr_input_shape){.kind = (dr_input_shape_kind)kind,
                                           .box = (size_t)box,
                                           .numbers = (const void *)data,
                                           .count = (size_t)size / sizeof(double),
                                           .name = name,
                                           .mask = (const uint8_t *)data,
                                           .height = (size_t)height,
                                           .width = (size_t)width};
    }
}

/* A frame is (id, split, kind of image, its bytes, height, width, boxes, shapes, names of key points). */
static void read_frame(build_call *call, dr_input_frame *frame) {
    enum { PATH, FILE_BYTES, PIXELS };
    int kind;
    const char *image;
    Py_ssize_t size, height, width;
    PyObject *rows, *shapes;
    free((void *)call->keypoint_names.items);
    call->keypoint_names = (string_list){0};
    if (!PyArg_ParseTuple(call->frame, "zziy#nnO!O!O&", &frame->id, &frame->split, &kind, &image, &size, &height,
                          &width, &PyTuple_Type, &rows, &PyTuple_Type, &shapes, strings_arg, &call->keypoint_names))
        return;
    if (kind == PATH) frame->image_path = image;
    if (kind == FILE_BYTES) frame->image_file = (dr_bytes){(const uint8_t *)image, (size_t)size};
    if (kind == PIXELS)
        frame->pixels = (const uint8_t *)image, frame->height = (size_t)height, frame->width = (size_t)width;
    read_boxes(call, rows, frame);
    if (!PyErr_Occurred()) read_shapes(call, shapes);
}

static dr_status supply_frame(void *context, dr_input_frame *frame, dr_error *Py_UNUSED(err)) {
    build_call *call = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_XDECREF(call->frame);
    call->frame = PyObject_CallNoArgs(call->next_frame);
    if (call->frame && call->frame != Py_None) read_frame(call, frame);
    return !leave_python(call, gil) ? DR_ERR_CANCELLED : call->frame == Py_None ? DR_END : DR_OK;
}

static dr_status supply_shapes(void *context, dr_input_shapes *shapes, dr_error *Py_UNUSED(err)) {
    const build_call *call = context;
    *shapes = (dr_input_shapes){.shapes = call->shapes,
                                .shape_count = call->shape_count,
                                .keypoint_names = call->keypoint_names.items,
                                .keypoint_name_count = call->keypoint_names.count};
    return DR_OK;
}

dr_build_options options_for(build_call *call) {
    return (dr_build_options){sizeof(dr_build_options), .context = call, .on_event = tell_event,
                              .should_cancel = has_raised};
}

/* Each argument but `settings` is "" when it was not given. */
static dr_status configure(dr_config *config, const char *path, const char *text, const char *preset,
                           const char *output, string_list settings, dr_error *err) {
    dr_status st = path[0] ? dr_config_open(config, path, err) : dr_config_parse(config, text, err);
    if (st == DR_OK && preset[0]) st = dr_config_use_preset(config, preset, err);
    if (st == DR_OK && output[0]) st = dr_config_set_output(config, output, err);
    for (size_t i = 0; st == DR_OK && i < settings.count; i++) st = dr_config_set(config, settings.items[i], err);
    return st;
}

static void free_config(PyObject *capsule) { dr_config_free(PyCapsule_GetPointer(capsule, CONFIG)); }

int config_arg(PyObject *capsule, void *config) {
    return (*(dr_config **)config = PyCapsule_GetPointer(capsule, CONFIG)) != NULL;
}

static PyObject *new_config(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *text, *preset, *output;
    string_list settings;
    if (!PyArg_ParseTuple(args, "yssyO&", &path, &text, &preset, &output, strings_arg, &settings)) return NULL;
    dr_config *config;
    dr_error err;
    dr_status st = dr_config_new(&config, &err);
    if (st == DR_OK) WITHOUT_GIL(st = configure(config, path, text, preset, output, settings, &err));
    PyObject *capsule = st == DR_OK ? PyCapsule_New(config, CONFIG, free_config) : raise_error(st, &err);
    if (!capsule) dr_config_free(config);
    free((void *)settings.items);
    return capsule;
}

PyObject *report_or_raise(build_call *call, dr_status st, char *report, const dr_error *err) {
    PyObject *result = raise_signal(&call->raised) ? NULL
                       : st == DR_OK               ? PyUnicode_FromString(report)
                                                   : raise_error(st, err);
    dr_free(report);
    return result;
}

static PyObject *build(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_config *config;
    string_list splits;
    unsigned long long threads, part, part_count;
    int force, update, dry_run, commit;
    build_call call = {0};
    if (!PyArg_ParseTuple(args, "O&O&Kppp(KK)pOO", config_arg, &config, strings_arg, &splits, &threads, &force, &update,
                          &dry_run, &part, &part_count, &commit, &call.on_event, &call.next_frame))
        return NULL;
    dr_build_options options = options_for(&call);
    options.splits = splits.items, options.split_count = splits.count;
    options.threads = threads, options.force = (uint32_t)force, options.dry_run = (uint32_t)dry_run;
    options.part = part, options.part_count = part_count, options.commit = (uint64_t)commit;
    if (call.next_frame != Py_None) options.next_frame = supply_frame;
    options.update = (uint64_t)update;
    options.frame_shapes = supply_shapes;
    dr_error err;
    dr_status st;
    char *report;
    WITHOUT_GIL(st = dr_build(config, &options, DR_STYLE_JSON, &report, &err));
    Py_XDECREF(call.frame);
    free(call.boxes);
    free(call.shapes);
    free((void *)call.keypoint_names.items);
    free((void *)splits.items);
    return report_or_raise(&call, st, report, &err);
}

static PyObject *export(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_config *config;
    string_list splits;
    unsigned long long threads;
    int force, link;
    build_call call = {0};
    dr_export_options options = {.struct_size = sizeof options};
    if (!PyArg_ParseTuple(args, "O&szpO&KpO", config_arg, &config, &options.to, &options.task, &link, strings_arg,
                          &splits, &threads, &force, &call.on_event))
        return NULL;
    dr_build_options means = options_for(&call);
    means.splits = splits.items;
    means.split_count = splits.count;
    means.threads = threads;
    means.force = (uint32_t)force;
    options.link = (uint64_t)link;
    options.build = &means;
    dr_error err;
    dr_status st;
    char *report;
    WITHOUT_GIL(st = dr_export(config, &options, DR_STYLE_JSON, &report, &err));
    free((void *)splits.items);
    return report_or_raise(&call, st, report, &err);
}

PyMethodDef build_functions[] = {
    {"export", export, METH_VARARGS}, {"config", new_config, METH_VARARGS}, {"build", build, METH_VARARGS}, {0}};
