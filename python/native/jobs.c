/* detrec/job.h, for detrec.ray. */
#include "build.h"

static const char JOB[] = "detrec.job";

static void free_job(PyObject *capsule) { dr_job_free(PyCapsule_GetPointer(capsule, JOB)); }

static int job_arg(PyObject *capsule, void *job) {
    return (*(dr_job **)job = PyCapsule_GetPointer(capsule, JOB)) != NULL;
}

static PyObject *plan_job(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_config *config;
    string_list splits;
    int force;
    build_call call = {0};
    if (!PyArg_ParseTuple(args, "O&O&pO", config_arg, &config, strings_arg, &splits, &force, &call.on_event))
        return NULL;
    dr_build_options options = options_for(&call);
    options.splits = splits.items, options.split_count = splits.count, options.force = (uint32_t)force;
    dr_job *job;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_job_plan(config, &options, &job, &err));
    free((void *)splits.items);
    PyObject *capsule = raise_signal(&call.raised) ? NULL
                        : st == DR_OK              ? PyCapsule_New(job, JOB, free_job)
                                                   : raise_error(st, &err);
    if (!capsule) dr_job_free(job);
    return capsule;
}

/* A list of (folder, frames). */
static PyObject *job_tasks(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_job *job;
    PyObject *tasks = job_arg(capsule, &job) ? PyList_New((Py_ssize_t)dr_job_task_count(job)) : NULL;
    for (Py_ssize_t i = 0; tasks && i < PyList_Size(tasks); i++) {
        const char *folder;
        unsigned long long frames = dr_job_task_frames(job, (uint64_t)i, &folder);
        PyObject *task = Py_BuildValue("yK", folder, frames);
        if (!task || PyList_SetItem(tasks, i, task) < 0) Py_CLEAR(tasks);
    }
    return tasks;
}

static PyObject *job_task(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_job *job;
    unsigned long long index;
    if (!PyArg_ParseTuple(args, "O&K", job_arg, &job, &index)) return NULL;
    dr_bytes task;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_job_task(job, index, &task, &err));
    return st == DR_OK ? PyBytes_FromStringAndSize((const char *)task.data, (Py_ssize_t)task.size)
                       : raise_error(st, &err);
}

static PyObject *commit_job(PyObject *Py_UNUSED(module), PyObject *args) {
    dr_job *job;
    build_call call = {0};
    if (!PyArg_ParseTuple(args, "O&O", job_arg, &job, &call.on_event)) return NULL;
    dr_build_options options = options_for(&call);
    dr_error err;
    dr_status st;
    char *report;
    WITHOUT_GIL(st = dr_job_commit(job, &options, DR_STYLE_JSON, &report, &err));
    return report_or_raise(&call, st, report, &err);
}

/* A job holds locks, which must not last for as long as a traceback does. */
static PyObject *close_job(PyObject *Py_UNUSED(module), PyObject *capsule) {
    dr_job *job;
    if (!job_arg(capsule, &job)) return NULL;
    PyCapsule_SetDestructor(capsule, NULL);
    PyCapsule_SetName(capsule, "detrec.closed_job");
    dr_job_free(job);
    return Py_NewRef(Py_None);
}

static PyObject *run_task(PyObject *Py_UNUSED(module), PyObject *args) {
    const uint8_t *task;
    Py_ssize_t size;
    unsigned long long threads;
    build_call call = {0};
    if (!PyArg_ParseTuple(args, "y#KO", &task, &size, &threads, &call.on_event)) return NULL;
    dr_build_options options = options_for(&call);
    options.threads = threads;
    dr_error err;
    dr_status st;
    WITHOUT_GIL(st = dr_task_run((dr_bytes){task, (size_t)size}, &options, &err));
    return raise_signal(&call.raised) ? NULL : none_or_raise(st, &err);
}

PyMethodDef job_functions[] = {
    {"plan_job", plan_job, METH_VARARGS},
    {"job_tasks", job_tasks, METH_O},
    {"job_task", job_task, METH_VARARGS},
    {"commit_job", commit_job, METH_VARARGS},
    {"close_job", close_job, METH_O},
    {"run_task", run_task, METH_VARARGS},
    {0},
};
