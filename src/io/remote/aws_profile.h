/* One profile of AWS's credentials and config files. */
#pragma once

#include "base/arena.h"

/* Each text is "" where there is none. */
typedef struct dr_aws_keys {
    const char *access_key, *secret_key, *token;
} dr_aws_keys;

typedef struct dr_aws_files {
    const char *credentials, *config;
    const char *profile; /* "" for the default one, which need not exist. */
} dr_aws_files;

typedef struct dr_aws_profile {
    const char *region, *endpoint;
    const char *process; /* A command that prints the keys. */
    dr_aws_keys keys;    /* Unless there is such a command. */
} dr_aws_profile;

/* The texts lie in `arena`. What is missing, out of reach or no regular file counts as empty. */
dr_status dr_aws_profile_read(dr_aws_files files, dr_arena *arena, dr_aws_profile *out, dr_error *err);
