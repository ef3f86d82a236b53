/* How many threads to use, and how to start one. */
#pragma once

#include <pthread.h>

#include "base/error.h"

#define DR_MAX_THREADS 1024

/* The cores that this process may use, counting its affinity and a container's CPU quota. */
size_t dr_cpu_count(void);

/* Starts a thread that leaves the process's signals to the caller's own threads. */
dr_status dr_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, dr_error *err);
