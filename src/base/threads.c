/* Starts threads with signals blocked. */
#include "base/threads.h"

#include <signal.h>
#include <time.h>

#include "base/poll.h"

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

bool dr_cond_wait_a_while(pthread_cond_t *condition, pthread_mutex_t *lock) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += DR_POLL_MILLISECONDS * 1000000L;
    until.tv_sec += until.tv_nsec / 1000000000;
    until.tv_nsec %= 1000000000;
    return pthread_cond_timedwait(condition, lock, &until) == 0;
}
