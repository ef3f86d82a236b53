/* A stage's threads may be inside a callback that never returns, such as a generator that waits on a queue. So that the
 * reader is not held up by it, such a stage is closed on a thread of its own, which the pass keeps if it is late. */
#pragma once

#include "pipeline/operation.h"

/* Calls `close` with the stage, and returns when that is done. It gives up after two seconds, or soon after an
 * interruption. For the reader's thread. */
void dr_close_patiently(dr_stage *stage, void (*close)(dr_stage *stage));
/* Forgets the closers that are done, after waiting for all if it `waits`. True if none is left. */
bool dr_closers_reap(dr_pass *pass, bool waits);
