/* How many threads to use, and how to start one. */
#pragma once

#include <pthread.h>

#include "base/error.h"
#include "base/machine.h"

/* Starts a thread that leaves the process's signals to the caller's own threads. */
dr_status dr_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, dr_error *err);
/* Waits for a signal, but no longer than a poll may be put off. False if none came. */
bool dr_cond_wait_a_while(pthread_cond_t *condition, pthread_mutex_t *lock);
