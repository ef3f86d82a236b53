#ifndef DR_BASE_THREADS_H
#define DR_BASE_THREADS_H

#include <pthread.h>

#include "base/error.h"

#define DR_MAX_THREADS 1024

/* The cores that this process may use, counting its affinity and a container's CPU quota. */
size_t dr_cpu_count(void);

/* Starts a thread that leaves the process's signals to the caller's own threads. */
dr_status dr_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, dr_error *err);

/* Calls `task` for each index below `count`, on up to `threads` threads, the caller's among them. `worker` is below
 * `threads`, and no two calls at one time share it. The failure with the lowest index is the one reported. */
typedef dr_status (*dr_task_fn)(void *context, size_t index, size_t worker, dr_error *err);
dr_status dr_parallel_for(size_t count, size_t threads, dr_task_fn task, void *context, dr_error *err);

#endif
