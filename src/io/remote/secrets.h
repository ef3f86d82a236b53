/* The passwords and queries that dr_hide_secrets() took out of URLs. */
#pragma once

#include "base/common.h"

typedef struct dr_url_secret {
    const char *user;  /* With its password and the @, or "". */
    const char *query; /* Without the ?, or "". */
    const char *path;  /* What the query was given for. It also serves what lies below that. */
} dr_url_secret;

/* By the tag in a URL. NULL if this process does not know that. */
const dr_url_secret *dr_secret_of(dr_bytes tag);

/* For qsort(): bytewise, but not by the tags, which differ from process to process. */
int dr_compare_paths(const void *first, const void *second);

/* One lock guards the secrets and the sites. It is never held for long, and it survives a fork. */
void dr_sites_lock(void);
void dr_sites_unlock(void);
