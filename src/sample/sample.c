/* Writes a small data set of generated scenes in KITTI's layout. */
#include <detrec/build.h>

#include "base/ordered.h"
#include "base/threads.h"
#include "image/codec.h"
#include "io/file.h"
#include "io/output.h"
#include "sample/scene.h"

typedef struct {
    dr_buf pixels, file;
} worker_state;

typedef struct {
    dr_path images, labels;
    uint64_t seed;
    worker_state *workers;
} sample_job;

static dr_status write_frame(void *context, size_t index, size_t worker, size_t slot, dr_error *err) {
    (void)slot;
    const sample_job *job = context;
    worker_state *state = &job->workers[worker];
    dr_image image;
    dr_scene_object objects[DR_SCENE_MAX_OBJECTS];
    dr_random random = dr_random_make(job->seed, index);
    DR_TRY(dr_image_make(&state->pixels, DR_SCENE_HEIGHT, DR_SCENE_WIDTH, &image, err));
    dr_scene_paint_street(image, &random);
    size_t count = dr_scene_paint_objects(image, &random, objects);

    /* The label goes first, so that an interrupted set has no image without one. KITTI's fillers stand in for 3D. */
    dr_buf_clear(&state->file);
    for (size_t i = 0; i < count; i++) {
        dr_rect box = objects[i].box;
        dr_buf_printf(&state->file, "%s 0.00 0 -10 %zu.00 %zu.00 %zu.00 %zu.00 -1 -1 -1 -1000 -1000 -1000 -10\n",
                      objects[i].class_name, box.left, box.top, box.left + box.width, box.top + box.height);
    }
    DR_TRY(dr_file_save(dr_path_format("%s/%06zu.txt", job->labels.text, index).text, &state->file, err));
    DR_TRY(dr_png_codec.encode(image, 0, &state->file, err));
    return dr_file_save(dr_path_format("%s/%06zu.png", job->images.text, index).text, &state->file, err);
}

dr_status dr_sample_write(const char *folder, uint64_t frames, uint64_t seed, dr_error *err) {
    enum { MOST_FRAMES = 1000000 }; /* Six digits keep the names in order. */
    if (frames < 1 || frames > MOST_FRAMES)
        return dr_fail(err, DR_ERR_ARGUMENT, "the number of frames must be from 1 to %d", MOST_FRAMES);
    bool empty;
    DR_TRY(dr_folder_make(folder, err));
    DR_TRY(dr_folder_is_empty(folder, &empty, err));
    if (!empty)
        return dr_fail(err, DR_ERR_CONFLICT, "%s is not empty; a sample is never mixed into other files", folder);
    sample_job job = {.images = dr_path_join(folder, "training/image_2"),
                      .labels = dr_path_join(folder, "training/label_2"),
                      .seed = seed};
    DR_TRY(dr_folder_make(job.images.text, err));
    DR_TRY(dr_folder_make(job.labels.text, err));
    size_t threads = dr_default_threads();
    job.workers = calloc(threads, sizeof *job.workers);
    if (!job.workers) return dr_fail_nomem(err);
    dr_ordered_job work = {.count = frames, .threads = threads, .make = write_frame, .context = &job};
    dr_status st = dr_ordered_run(&work, err);
    for (size_t i = 0; i < threads; i++) {
        dr_buf_free(&job.workers[i].pixels);
        dr_buf_free(&job.workers[i].file);
    }
    free(job.workers);
    return st;
}
