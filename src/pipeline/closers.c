/* Starts a thread for each closing, and keeps a list of the late ones. */
#include "pipeline/closers.h"

/* For all the closings of one call together. */
enum { PATIENCE_MILLISECONDS = 2000, INTERRUPTED_PATIENCE_MILLISECONDS = 300 };

typedef struct dr_closer {
    dr_stage *stage;
    void (*close)(dr_stage *stage);
    pthread_t thread;
    pthread_mutex_t lock; /* Guards `is_done`. */
    pthread_cond_t done;
    bool is_done;
    struct dr_closer *next;
} dr_closer;

static void *run_closer(void *argument) {
    dr_closer *closer = argument;
    closer->close(closer->stage);
    pthread_mutex_lock(&closer->lock);
    closer->is_done = true;
    pthread_cond_signal(&closer->done);
    pthread_mutex_unlock(&closer->lock);
    return NULL;
}

static bool has_ended(dr_closer *closer, bool waits_a_while) {
    pthread_mutex_lock(&closer->lock);
    if (waits_a_while && !closer->is_done) dr_cond_wait_a_while(&closer->done, &closer->lock);
    bool done = closer->is_done;
    pthread_mutex_unlock(&closer->lock);
    return done;
}

static bool has_patience(dr_pass *pass) {
    if (!pass->is_interrupted && dr_thread_poll_check(NULL) != DR_OK) pass->is_interrupted = true;
    return pass->closing_milliseconds <
           (pass->is_interrupted ? INTERRUPTED_PATIENCE_MILLISECONDS : PATIENCE_MILLISECONDS);
}

void dr_close_patiently(dr_stage *stage, void (*close)(dr_stage *stage)) {
    dr_pass *pass = stage->scope->pass;
    dr_closer *closer = malloc(sizeof *closer);
    if (closer)
        *closer = (dr_closer){.stage = stage,
                              .close = close,
                              .lock = PTHREAD_MUTEX_INITIALIZER,
                              .done = PTHREAD_COND_INITIALIZER,
                              .next = pass->closers};
    if (!closer || dr_thread_start(&closer->thread, run_closer, closer, NULL) != DR_OK) {
        free(closer);
        close(stage);
        return;
    }
    pass->closers = closer;
    while (!has_ended(closer, true) && has_patience(pass)) pass->closing_milliseconds += DR_POLL_MILLISECONDS;
    dr_closers_reap(pass, false);
}

bool dr_closers_reap(dr_pass *pass, bool waits) {
    for (dr_closer **link = &pass->closers; *link;) {
        dr_closer *closer = *link;
        if (!waits && !has_ended(closer, false)) {
            link = &closer->next;
            continue;
        }
        pthread_join(closer->thread, NULL);
        *link = closer->next;
        free(closer);
    }
    return pass->closers == NULL;
}
