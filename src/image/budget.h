/* One budget for the decoded pictures of all threads of the process. A thread borrows the memory for a picture, and
 * waits while others hold too much. One picture is always admitted, however large it is. */
#pragma once

#include "base/buffer.h"

typedef struct dr_loan {
    dr_buf pixels, scratch;
    /* The budget's own. */
    uint64_t bytes;
    const void *borrower;
    struct dr_loan *next;
} dr_loan;

/* Fails if the environment sets a budget that is no number, as every loan then would. */
dr_status dr_budget_check(dr_error *err);
/* Lends buffers, which may have room left from an earlier picture, for work that takes up to `bytes`. The borrower must
 * hold no other loan. The thread's poll ends the wait. */
dr_status dr_loan_take(const void *borrower, uint64_t bytes, dr_loan **out, dr_error *err);
/* Accepts NULL. */
void dr_loan_return(dr_loan *loan);
/* Frees the idle buffers that this borrower was the last to use. */
void dr_loans_forget(const void *borrower);

/* Image files and records are not borrowed, so their size limits the threads instead: at most `threads`, and at least 1
 * unless that is 0, where each holds about `bytes`. */
size_t dr_threads_within_budget(size_t threads, uint64_t bytes);
