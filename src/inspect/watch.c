/* Fills in the default options of a pass over records, reports its progress and polls for cancellation. */
#include "inspect/watch.h"

#include "base/limits.h"
#include "base/threads.h"
#include "record/reader.h"

dr_status dr_watch_start(dr_watch *watch, const dr_records_options *options, dr_error *err) {
    dr_records_options *own = &watch->options;
    DR_TRY(dr_copy_options(own, sizeof *own, options, err));
    if (!own->max_record_bytes) own->max_record_bytes = (uint64_t)DR_DEFAULT_LIMITS.record_bytes;
    if (!own->max_image_pixels) own->max_image_pixels = (uint64_t)DR_DEFAULT_LIMITS.image_pixels;
    own->max_image_pixels = DR_MIN(own->max_image_pixels, INT64_MAX);
    own->threads = own->threads ? DR_MIN(own->threads, DR_MAX_THREADS) : dr_default_threads();
    return DR_OK;
}

static uint64_t size_of(const dr_pin *files, size_t count) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += files[i].stamp.size;
    return total;
}

void dr_watch_plan(dr_watch *watch, const dr_pin *files, size_t count) { watch->planned += size_of(files, count); }

void dr_watch_expect(dr_watch *watch, const dr_pin *files, size_t count) {
    watch->behind += watch->total;
    watch->total = size_of(files, count);
    watch->done = 0;
}

static bool should_continue(void *context) {
    dr_watch *watch = context;
    const dr_records_options *options = &watch->options;
    uint64_t done = watch->done, all = DR_MAX(watch->planned, watch->behind + watch->total);
    if (options->on_progress) options->on_progress(options->context, watch->behind + DR_MIN(done, watch->total), all);
    return !options->should_cancel || !options->should_cancel(options->context);
}

dr_poll dr_watch_poll(dr_watch *watch) { return (dr_poll){.ask = should_continue, .context = watch}; }

dr_status dr_watch_advance(dr_watch *watch, uint64_t done, dr_error *err) {
    enum { STEP_BYTES = 64 << 10 };
    if (done && done < watch->total && done - watch->done < STEP_BYTES) return DR_OK;
    watch->done = done;
    return dr_poll_check(dr_watch_poll(watch), err);
}

dr_status dr_watch_open(const dr_watch *watch, const dr_pin *file, dr_reader **reader, dr_error *err) {
    dr_reader_free(*reader);
    dr_reader_options options = {.struct_size = sizeof options, .max_record_bytes = watch->options.max_record_bytes};
    return dr_reader_open_pinned(file, &options, reader, err);
}
