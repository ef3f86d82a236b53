/* The requests that are in flight, on one libcurl handle. Only the background thread uses it. */
#pragma once

#include "io/remote/request.h"

typedef struct dr_transfers dr_transfers;

/* Any thread may make it, for the background thread to take over. */
dr_status dr_transfers_new(dr_transfers **out, dr_error *err);
void dr_transfers_free(dr_transfers *transfers); /* It must be idle. */
bool dr_transfers_have_room(const dr_transfers *transfers, const dr_request *request);
bool dr_transfers_are_idle(const dr_transfers *transfers);
/* It starts with the next dr_transfers_work(). */
void dr_transfers_add(dr_transfers *transfers, dr_request *request);
/* Sleeps until there may be work. It touches nothing of libcurl's, so a fork can come now. */
void dr_transfers_sleep(dr_transfers *transfers);
/* Ends that sleep, from any thread. */
void dr_transfers_wake(const dr_transfers *transfers);
void dr_transfers_work(dr_transfers *transfers);

/* ---- request.c, for the above */

/* Hands it back. */
void dr_request_finish(dr_request *request, const dr_error *outcome);
