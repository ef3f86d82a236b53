#include "inspect/watch.h"

#include "base/limits.h"
#include "base/threads.h"
#include "record/stream.h"

dr_status dr_watch_start(dr_watch *watch, const dr_check_options *options, dr_error *err) {
    dr_check_options *own = &watch->options;
    DR_TRY(dr_copy_options(own, sizeof *own, options, err));
    if (!own->max_record_bytes) own->max_record_bytes = (uint64_t)DR_DEFAULT_LIMITS.record_bytes;
    if (!own->max_image_pixels) own->max_image_pixels = (uint64_t)DR_DEFAULT_LIMITS.image_pixels;
    own->max_image_pixels = DR_MIN(own->max_image_pixels, INT64_MAX);
    own->threads = own->threads ? DR_MIN(own->threads, DR_MAX_THREADS) : dr_cpu_count();
    return DR_OK;
}

void dr_watch_expect(dr_watch *watch, dr_listing files) {
    watch->total = 0;
    for (size_t i = 0; i < files.count; i++) {
        uint64_t size;
        if (dr_file_size(files.names[i], &size, NULL) == DR_OK) watch->total += size;
    }
}

static bool goes_on(void *context) {
    dr_watch *watch = context;
    const dr_check_options *options = &watch->options;
    uint64_t done = watch->done;
    if (options->on_progress) options->on_progress(options->context, DR_MIN(done, watch->total), watch->total);
    return !options->should_cancel || !options->should_cancel(options->context);
}

dr_poll dr_watch_poll(dr_watch *watch) { return (dr_poll){goes_on, watch}; }

dr_status dr_watch_advance(dr_watch *watch, uint64_t done, dr_error *err) {
    enum { STEP_BYTES = 64 << 10 };
    if (done && done < watch->total && done - watch->done < STEP_BYTES) return DR_OK;
    watch->done = done;
    return dr_poll_check(dr_watch_poll(watch), err);
}

dr_status dr_watch_finish(dr_watch *watch, const char *path, uint64_t done, dr_error *err) {
    if (done < watch->total) return dr_fail(err, DR_ERR_CORRUPT, "%s: " DR_SHRANK, path, watch->total);
    return dr_watch_advance(watch, done, err);
}

dr_status dr_report_give(dr_buf *text, char **report, dr_error *err) {
    dr_status st = report ? dr_buf_take_text(text, report, err) : DR_OK;
    dr_buf_free(text);
    return st;
}

void dr_buf_counted(dr_buf *out, uint64_t count, const char *noun) {
    const char *ending = count == 1 ? "" : noun[strlen(noun) - 1] == 'x' ? "es" : "s";
    dr_buf_printf(out, "%" PRIu64 " %s%s", count, noun, ending);
}
