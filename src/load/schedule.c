/* Steps a cursor through the epochs of a load, or puts it straight at a given step. */
#include "load/schedule.h"

static uint64_t step_size(const dr_schedule *s) { return s->batch_size * s->world_size; }

bool dr_schedule_next(const dr_schedule *schedule, dr_cursor *cursor, dr_span *out) {
    uint64_t size = step_size(schedule);
    for (;;) {
        uint64_t start = DR_MIN(cursor->position + schedule->worker * size, schedule->length);
        uint64_t taken = DR_MIN(schedule->length - start, size);
        if (taken >= (schedule->drop_remainder ? size : 1)) {
            *out = (dr_span){.epoch = cursor->epoch,
                             .start = start,
                             .end = start + taken,
                             .rows = (taken - 1) / schedule->world_size + 1};
            cursor->position = DR_MIN(cursor->position + schedule->worker_count * size, schedule->length);
            return true;
        }
        bool is_last = schedule->epochs > 0 && cursor->epoch - cursor->first_epoch + 1 >= (uint64_t)schedule->epochs;
        if (is_last || cursor->position == 0) return false;
        cursor->epoch++;
        cursor->position = 0;
    }
}

uint64_t dr_schedule_steps_per_epoch(const dr_schedule *schedule) {
    uint64_t size = step_size(schedule);
    uint64_t steps = schedule->length / size + (!schedule->drop_remainder && schedule->length % size);
    return (steps + schedule->worker_count - 1 - schedule->worker) / schedule->worker_count;
}

dr_cursor dr_schedule_seek(const dr_schedule *schedule, uint64_t first_epoch, uint64_t index) {
    uint64_t each = DR_MAX(dr_schedule_steps_per_epoch(schedule), 1);
    return (dr_cursor){.first_epoch = first_epoch,
                       .epoch = first_epoch + index / each,
                       .position = index % each * schedule->worker_count * step_size(schedule)};
}
