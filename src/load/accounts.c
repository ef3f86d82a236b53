/* Keeps a load's counts in the pass, which knows nothing of frames. */
#include "load/accounts.h"

typedef struct {
    dr_accounts base;
    dr_counts counts;
} frame_accounts;

static void write_accounts(const dr_accounts *accounts, dr_json *json) {
    dr_counts_write(&((const frame_accounts *)accounts)->counts, json);
}

static void destroy_accounts(dr_accounts *accounts) {
    dr_counts_free(&((frame_accounts *)accounts)->counts);
    free(accounts);
}

static dr_status add_locked(dr_pass *pass, const dr_counts *counts, dr_error *err) {
    frame_accounts *accounts = (frame_accounts *)pass->accounts;
    if (!accounts) accounts = calloc(1, sizeof *accounts);
    if (!accounts) return dr_fail_nomem(err);
    pass->accounts = &accounts->base;
    accounts->base = (dr_accounts){.write = write_accounts, .destroy = destroy_accounts};
    dr_counts_merge(&accounts->counts, counts);
    return dr_counts_status(&accounts->counts, err);
}

dr_status dr_accounts_add(dr_pass *pass, const dr_counts *counts, dr_error *err) {
    if (counts->totals[DR_FRAMES_READ] == 0) return DR_OK;
    pthread_mutex_lock(&pass->lock);
    dr_status st = add_locked(pass, counts, err);
    pthread_mutex_unlock(&pass->lock);
    return st;
}
