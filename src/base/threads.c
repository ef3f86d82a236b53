/* Reads the affinity mask and the cgroup's quota, and starts threads with signals blocked. */
#include "base/threads.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

/* The cgroup's quota in whole cores, or 0 without one. */
static size_t quota_cores(void) {
    char line[64];
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    if (!file) return 0;
    bool has_line = fgets(line, sizeof line, file) != NULL;
    fclose(file);
    if (!has_line) return 0;
    char *rest;
    unsigned long long quota = strtoull(line, &rest, 10);
    unsigned long long period = strtoull(rest, NULL, 10);
    return period ? (quota + period - 1) / period : 0;
}

size_t dr_cpu_count(void) {
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    size_t cores = online > 0 ? (size_t)online : 1, quota = quota_cores();
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = (size_t)CPU_COUNT(&allowed);
#endif
    if (quota) cores = DR_MIN(cores, quota);
    return DR_MIN(cores, DR_MAX_THREADS);
}

dr_status dr_thread_start(pthread_t *thread, void *(*run)(void *), void *argument, dr_error *err) {
    sigset_t blocked, previous;
    sigfillset(&blocked);
    /* Faults stay deliverable, so that crash handlers still run. */
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int cause = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return cause ? dr_fail(err, DR_ERR_NOMEM, "cannot start a thread: %s", strerror(cause)) : DR_OK;
}
