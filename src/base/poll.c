/* Each thread's poll. */
#include "base/poll.h"

static _Thread_local dr_canceller callers;
static _Thread_local dr_poll own_poll;

void dr_set_thread_cancel(bool (*should_cancel)(void *data), void *data) {
    callers = (dr_canceller){.should_cancel = should_cancel, .data = data};
}

dr_poll dr_thread_poll(void) { return own_poll.ask ? own_poll : dr_poll_of(&callers); }

dr_poll dr_thread_poll_set(dr_poll poll) {
    dr_poll earlier = own_poll;
    own_poll = poll;
    return earlier;
}
