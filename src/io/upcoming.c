/* A window of requests that slides along a list of files. */
#include "io/upcoming.h"

#include "io/remote/request.h"

enum { SMALL_BYTES = 4 << 20, MOST_BYTES = 32 << 20 };

static dr_request **slot_of(dr_upcoming *u, size_t number) { return &u->requests[number % DR_COUNT(u->requests)]; }

static void drop_before(dr_upcoming *u, size_t number) {
    for (; u->first < number; u->first++) {
        dr_request **slot = slot_of(u, u->first);
        if (*slot) u->bytes -= (*slot)->size;
        dr_request_release(slot);
    }
}

dr_pin dr_upcoming_pin(dr_upcoming *u, const dr_pin *files, size_t count, size_t number) {
    drop_before(u, number);
    for (u->end = DR_MAX(u->end, number); u->end < DR_MIN(count, number + DR_COUNT(u->requests)); u->end++) {
        const dr_pin *file = &files[u->end];
        uint64_t size = file->stamp.size;
        if (!file->remote.site || size == 0 || size > SMALL_BYTES || u->bytes + size > MOST_BYTES) break;
        /* A failure is met again by whoever opens the file. */
        if (dr_request_range(file, 0, size, slot_of(u, u->end), NULL) == DR_OK) u->bytes += size;
    }
    dr_pin pin = files[number];
    pin.start = *slot_of(u, number);
    return pin;
}

void dr_upcoming_free(dr_upcoming *upcoming) { drop_before(upcoming, upcoming->end); }
