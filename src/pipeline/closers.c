/* Starts a thread for each closing, and keeps a list of the late ones. */
#include "pipeline/closers.h"

enum { PATIENCE_MILLISECONDS = 500 };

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

static bool is_done_within(dr_closer *closer, int milliseconds) {
    pthread_mutex_lock(&closer->lock);
    for (int waited = 0; !closer->is_done && waited < milliseconds; waited += DR_POLL_MILLISECONDS)
        dr_cond_wait_a_while(&closer->done, &closer->lock);
    bool is_done = closer->is_done;
    pthread_mutex_unlock(&closer->lock);
    return is_done;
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
    is_done_within(closer, PATIENCE_MILLISECONDS);
    dr_closers_reap(pass, false);
}

bool dr_closers_reap(dr_pass *pass, bool waits) {
    for (dr_closer **link = &pass->closers; *link;) {
        dr_closer *closer = *link;
        if (!waits && !is_done_within(closer, 0)) {
            link = &closer->next;
            continue;
        }
        pthread_join(closer->thread, NULL);
        *link = closer->next;
        free(closer);
    }
    return pass->closers == NULL;
}
