/* What this machine allows: the one thing that a job cannot do without, in a bare loop on every thread.
 *
 *     bench_limits WORK THREADS SECONDS [NUMBER...] FILE...
 *
 * It prints how many steps were done a second. The kinds of work are at the end. */
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/copy.h"
#include "base/random.h"
#include "base/threads.h"
#include "image/codec.h"
#include "image/inflate.h"
#include "image/resize.h"
#include "image/to_float.h"
#include "io/file.h"
#include "record/framing.h"
#include "tensor/pool.h"

/* The numbers of `load`. All records have one size, and the image lies at one place in each. */
enum { RECORD_BYTES, IMAGE_START, IMAGE_BYTES, ROWS_IN_TURN, PIECE_BYTES, PAST_CACHE, LOAD_NUMBERS };

typedef struct {
    int fd;
    uint64_t size;
    dr_buf contents;
    size_t inflated_size;
} input;

typedef struct {
    dr_decoder decoder;
    dr_buf buffer, scratch;
    dr_random random;
    pthread_t thread;
} worker;

typedef struct {
    const char *name;
    size_t number_count;
    void (*prepare)(input *file, const char *path);
    void (*step)(worker *self, const input *file, size_t index);
} work;

static const work *chosen;
static size_t numbers[LOAD_NUMBERS], file_count;
static input *files;
static uint8_t *rows;
static dr_to_float_fn to_float;
static dr_copy_fn copy;
static atomic_size_t steps;
static atomic_bool stopping;

static void expect(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "bench_limits: cannot %s\n", what);
    exit(1);
}

static void open_file(input *file, const char *path) {
    dr_file *opened;
    expect(dr_file_open(path, &opened, NULL) == DR_OK, "open a file");
    file->fd = dup(dr_file_descriptor(opened));
    file->size = dr_file_length(opened);
    dr_file_close(opened);
}

static void read_file(worker *self, const input *file, size_t index) {
    enum { PIECE = 128 << 10 };
    (void)index;
    void *buffer = dr_buf_reset(&self->buffer, PIECE);
    for (uint64_t at = 0; at < file->size; at += PIECE) expect(pread(file->fd, buffer, PIECE, (off_t)at) > 0, "read");
}

static size_t row_bytes(void) { return (numbers[RECORD_BYTES] + 3 * numbers[IMAGE_BYTES]) / 64 * 64 + 64; }

static void prepare_rows(input *file, const char *path) {
    open_file(file, path);
    expect(numbers[RECORD_BYTES] && file->size % numbers[RECORD_BYTES] == 0, "load records of differing sizes");
    if (!rows) rows = dr_pool_take(dr_pool_new(NULL), numbers[ROWS_IN_TURN] * row_bytes());
    expect(rows, "allocate");
    to_float = dr_to_float_select(dr_cpu_detect(), numbers[PAST_CACHE]);
    copy = numbers[PAST_CACHE] ? dr_copy_out_select(dr_cpu_detect()) : memcpy;
}

static void load_record(worker *self, const input *file, size_t index) {
    size_t size = numbers[RECORD_BYTES], end = size - DR_RECORD_FOOTER, piece = numbers[PIECE_BYTES];
    size_t image_start = numbers[IMAGE_START], image_end = image_start + numbers[IMAGE_BYTES];
    uint64_t offset = dr_random_below(&self->random, file->size / size) * size;
    uint8_t *buffer = dr_buf_reset(&self->buffer, piece), *image = rows + index % numbers[ROWS_IN_TURN] * row_bytes();
    uint8_t *others = image + numbers[IMAGE_BYTES] * sizeof(float);
    uint32_t crc = 0, stated = 0;
    dr_sample_scale scale = dr_plain_scale(true);
    for (size_t at = DR_RECORD_HEADER, count; at < end; at += count) {
        count = DR_MIN(piece, (at < image_start ? image_start : at < image_end ? image_end : end) - at);
        expect(pread(file->fd, buffer, count + DR_RECORD_FOOTER, (off_t)(offset + at)) > 0, "read");
        crc = dr_crc32c(crc, buffer, count), stated = dr_load_le32(buffer + count);
        if (at >= image_start && at < image_end)
            to_float(buffer, count, &scale, (float *)image + (at - image_start));
        else
            others = (uint8_t *)copy(others, buffer, count) + count;
    }
    expect(dr_crc_mask(crc) == stated, "confirm a checksum");
}

static void keep_contents(input *file, const char *path) {
    expect(dr_file_load(path, SIZE_MAX / 2, &file->contents, NULL) == DR_OK, "read an image");
}

static dr_image decode_with(dr_decoder *decoder, const input *file) {
    dr_image_header header;
    dr_image image = {0};
    dr_bytes bytes = dr_buf_bytes(&file->contents);
    expect(dr_image_read_header(bytes, INT64_MAX, &header, NULL) == DR_OK &&
               dr_image_decode(decoder, bytes, &header, &image, NULL) == DR_OK,
           "decode");
    return image;
}

static void decode(worker *self, const input *file, size_t index) {
    (void)index;
    decode_with(&self->decoder, file);
}

static void decode_and_resize(worker *self, const input *file, size_t index) {
    (void)index;
    dr_image to;
    expect(dr_image_make(&self->buffer, numbers[0], numbers[0], &to, NULL) == DR_OK &&
               dr_resize_linear(decode_with(&self->decoder, file), to, self->decoder.cpu, &self->scratch, NULL) ==
                   DR_OK,
           "resize");
}

/* The PNG fast path leaves the file's zlib stream in its scratch memory. */
static void keep_stream(input *file, const char *path) {
    dr_decoder decoder = dr_decoder_make();
    keep_contents(file, path);
    dr_image image = decode_with(&decoder, file);
    file->inflated_size = image.height * image.stride;
    dr_buf_clear(&file->contents);
    dr_buf_append(&file->contents, decoder.memory->scratch.data, decoder.memory->scratch.size);
    dr_decoder_free(&decoder);
}

static void inflate_literals(worker *self, const input *file, size_t index) {
    (void)index;
    uint8_t *out = dr_buf_reset(&self->buffer, file->inflated_size);
    expect(dr_inflate_literals(self->decoder.cpu, dr_buf_bytes(&file->contents), out, file->inflated_size), "inflate");
}

static void inflate_by_isal(worker *self, const input *file, size_t index) {
    (void)index;
    uint8_t *out = dr_buf_reset(&self->buffer, file->inflated_size);
    expect(dr_inflate_any(dr_buf_bytes(&file->contents), out, file->inflated_size), "inflate");
}

static void *run(void *self) {
    while (!stopping) {
        size_t index = steps++;
        chosen->step(self, &files[index % file_count], index);
    }
    return NULL;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double steps_a_second(size_t threads, double seconds) {
    static worker workers[DR_MAX_THREADS];
    for (size_t i = 0; i < threads; i++) {
        workers[i] = (worker){dr_decoder_make(), .random = dr_random_make(0, i)};
        expect(dr_thread_start(&workers[i].thread, run, &workers[i], NULL) == DR_OK, "start a thread");
    }
    usleep((useconds_t)(seconds * 0.25e6)); /* Fresh pages are touched meanwhile. */
    double start = now();
    size_t before = steps;
    usleep((useconds_t)(seconds * 1e6));
    double rate = (double)(steps - before) / (now() - start);
    stopping = true;
    for (size_t i = 0; i < threads; i++) pthread_join(workers[i].thread, NULL);
    return rate;
}

int main(int count, char **arguments) {
    static const work kinds[] = {
        {"read", 0, open_file, read_file},                 /* A step reads a whole file. */
        {"load", LOAD_NUMBERS, prepare_rows, load_record}, /* It reads, checks and converts a record. */
        {"decode", 0, keep_contents, decode},              /* It decodes an image that is in memory. */
        {"resize", 1, keep_contents, decode_and_resize},   /* It also resizes that to a square of that side. */
        {"inflate", 0, keep_stream, inflate_literals},     /* It inflates a PNG's stream. */
        {"isal", 0, keep_stream, inflate_by_isal},
    };
    for (size_t i = 0; count > 1 && i < DR_COUNT(kinds); i++)
        if (dr_streq(arguments[1], kinds[i].name)) chosen = &kinds[i];
    expect(chosen && (size_t)count > 4 + chosen->number_count, "make sense of the arguments");
    char **rest = arguments + 4;
    for (size_t i = 0; i < chosen->number_count; i++) numbers[i] = strtoul(*rest++, NULL, 10);
    file_count = (size_t)(arguments + count - rest);
    files = calloc(file_count, sizeof *files);
    expect(files, "allocate");
    for (size_t i = 0; i < file_count; i++) chosen->prepare(&files[i], rest[i]);
    size_t threads = strtoul(arguments[2], NULL, 10);
    printf("%f\n", steps_a_second(DR_MIN(threads, DR_MAX_THREADS), strtod(arguments[3], NULL)));
    return 0;
}
