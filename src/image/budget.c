/* Returned buffers are kept for the next picture, since fresh pages cost a tenth of the decoding, and count while idle.
 */
#include "image/budget.h"

#include <stdatomic.h>

#include "base/poll.h"
#include "base/threads.h"
#include "text/number.h"

#define VARIABLE "DETREC_IMAGE_MEMORY"

enum { SHARE_OF_MEMORY = 40 };

typedef struct waiter {
    struct waiter *next;
} waiter;

static atomic_uint_fast64_t chosen_bytes;

static struct {
    pthread_mutex_t lock; /* Guards all below. */
    pthread_cond_t changed;
    uint64_t lent, idle; /* Bytes. */
    dr_loan *idle_loans;
    waiter *waiters; /* In order of arrival, so that small pictures cannot starve a large one. */
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static uint64_t default_bytes;
static bool is_variable_bad;

static void lock_pool(void) { pthread_mutex_lock(&pool.lock); }
static void unlock_pool(void) { pthread_mutex_unlock(&pool.lock); }

/* The child has none of the threads that hold or await loans. */
static void restart_in_child(void) {
    pool.lent = 0;
    pool.waiters = NULL;
    pool.changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    unlock_pool();
}

static void start_pool(void) {
    const char *text = getenv(VARIABLE);
    int64_t bytes = 0;
    is_variable_bad = text && text[0] && (!dr_parse_whole(text, &bytes) || bytes < 1);
    default_bytes = bytes > 0 ? (uint64_t)bytes : dr_memory_share() / SHARE_OF_MEMORY;
    pthread_atfork(lock_pool, unlock_pool, restart_in_child);
}

uint64_t dr_image_memory(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_pool);
    uint64_t chosen = chosen_bytes;
    return chosen ? chosen : default_bytes;
}

void dr_set_image_memory(uint64_t bytes) { chosen_bytes = bytes; }

dr_status dr_budget_check(dr_error *err) {
    dr_image_memory(); /* Starts the pool. */
    if (!is_variable_bad || chosen_bytes) return DR_OK;
    return dr_fail(err, DR_ERR_ARGUMENT, VARIABLE " must be a number of bytes, such as 2000000000");
}

size_t dr_threads_within_budget(size_t threads, uint64_t bytes) {
    uint64_t fitting = dr_image_memory() / 2 / DR_MAX(bytes, 1);
    return DR_MIN(threads, DR_MAX(fitting, 1));
}

static dr_status wait_for_room_locked(uint64_t bytes, dr_error *err) {
    waiter self = {0}, **link = &pool.waiters;
    while (*link) link = &(*link)->next;
    *link = &self;
    dr_status st = DR_OK;
    while (st == DR_OK && (pool.waiters != &self || (pool.lent > 0 && pool.lent + bytes > dr_image_memory()))) {
        dr_cond_wait_a_while(&pool.changed, &pool.lock);
        unlock_pool();
        st = dr_thread_poll_check(err);
        lock_pool();
    }
    for (link = &pool.waiters; *link != &self;) link = &(*link)->next;
    *link = self.next;
    if (pool.waiters) pthread_cond_broadcast(&pool.changed);
    return st;
}

static dr_loan *take_idle_locked(dr_loan **link) {
    dr_loan *loan = *link;
    *link = loan->next;
    pool.idle -= loan->bytes;
    return loan;
}

/* The borrower's own are likeliest to be in its core's cache. */
static dr_loan **find_idle_locked(const void *borrower) {
    dr_loan **link = &pool.idle_loans;
    while (*link && (*link)->borrower != borrower) link = &(*link)->next;
    return link;
}

static void free_loan(dr_loan *loan) {
    dr_buf_free(&loan->pixels);
    dr_buf_free(&loan->scratch);
    free(loan);
}

static dr_loan *lend_locked(const void *borrower, uint64_t bytes) {
    uint64_t budget = dr_image_memory();
    dr_loan **link = find_idle_locked(borrower);
    if (!*link && pool.lent + pool.idle + bytes > budget) link = &pool.idle_loans;
    dr_loan *loan = *link ? take_idle_locked(link) : NULL;
    if (loan && loan->bytes > bytes && pool.lent + loan->bytes > budget) {
        free_loan(loan);
        loan = NULL;
    }
    if (!loan) loan = calloc(1, sizeof *loan);
    if (!loan) return NULL;
    loan->borrower = borrower;
    loan->bytes = DR_MAX(loan->bytes, bytes);
    pool.lent += loan->bytes;
    while (pool.idle_loans && pool.lent + pool.idle > budget) free_loan(take_idle_locked(&pool.idle_loans));
    return loan;
}

dr_status dr_loan_take(const void *borrower, uint64_t bytes, dr_loan **out, dr_error *err) {
    *out = NULL;
    DR_TRY(dr_budget_check(err));
    lock_pool();
    dr_status st = wait_for_room_locked(bytes, err);
    if (st == DR_OK) *out = lend_locked(borrower, bytes);
    unlock_pool();
    return st == DR_OK && !*out ? dr_fail_nomem(err) : st;
}

void dr_loan_return(dr_loan *loan) {
    if (!loan) return;
    lock_pool();
    pool.lent -= DR_MIN(pool.lent, loan->bytes); /* After a fork it may not have been counted. */
    pool.idle += loan->bytes;
    loan->next = pool.idle_loans;
    pool.idle_loans = loan;
    if (pool.waiters) pthread_cond_broadcast(&pool.changed);
    unlock_pool();
}

void dr_loans_forget(const void *borrower) {
    lock_pool();
    for (dr_loan **link; *(link = find_idle_locked(borrower));) free_loan(take_idle_locked(link));
    unlock_pool();
}
