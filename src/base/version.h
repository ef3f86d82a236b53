/* Identifies a build, so that a job is shared only between programs that write the same bytes. */
#pragma once

/* The version, the architecture, the layout of tasks and receipts, and the versions of the libraries that decide what
 * bytes are written. */
const char *dr_build_identity(void);
