/* An external shuffle: writes rows to bucket files by random key, and sorts one bucket at a time. */
#include "table/shuffler.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "io/file.h"
#include "io/output.h"

enum { PENDING_BYTES = 64 << 10 };

/* Stands before each row in a bucket. */
typedef struct {
    uint64_t key, size;
} row_header;

typedef struct {
    uint64_t key, offset;
} sort_entry;

static dr_path bucket_path(const dr_shuffler *shuffler, const dr_buckets *buckets, size_t index) {
    return dr_path_format("%s/.pile-%u-%zu", shuffler->folder, buckets->level, index);
}

/* The file is opened each time, since a process may not be allowed to hold all buckets open. */
static dr_status flush(const dr_shuffler *shuffler, dr_buckets *buckets, size_t index, dr_bytes tail, dr_error *err) {
    dr_buf *pending = &buckets->buckets[index].pending;
    dr_path path = bucket_path(shuffler, buckets, index);
    DR_TRY(dr_buf_status(pending, err));
    int fd = open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (fd < 0) return dr_fail_errno(err, path.text, "create");
    dr_status st = dr_file_write(fd, path.text, pending->data, pending->size, err);
    if (st == DR_OK) st = dr_file_write(fd, path.text, tail.data, tail.size, err);
    if (close(fd) != 0 && st == DR_OK) st = dr_fail_errno(err, path.text, "write");
    dr_buf_clear(pending);
    return st;
}

static dr_status add_to_bucket(const dr_shuffler *shuffler, dr_buckets *buckets, uint64_t key, dr_bytes row,
                               dr_error *err) {
    size_t index = (key >> (56 - 8 * buckets->level)) % DR_BUCKET_COUNT;
    struct dr_bucket *bucket = &buckets->buckets[index];
    bucket->rows++;
    bucket->bytes += sizeof(row_header) + row.size;
    dr_buf_append(&bucket->pending, &(row_header){.key = key, .size = row.size}, sizeof(row_header));
    if (bucket->pending.size + row.size > PENDING_BYTES) return flush(shuffler, buckets, index, row, err);
    dr_buf_append(&bucket->pending, row.data, row.size);
    return DR_OK;
}

dr_status dr_shuffler_add(dr_shuffler *shuffler, dr_bytes row, dr_error *err) {
    /* SplitMix64 never repeats within 2^64 draws, so no two rows tie. */
    return add_to_bucket(shuffler, &shuffler->top, dr_random_next(&shuffler->random), row, err);
}

static void free_buckets(dr_buckets *buckets) {
    for (size_t i = 0; i < DR_BUCKET_COUNT; i++) dr_buf_free(&buckets->buckets[i].pending);
}

static dr_status fail_changed(const char *path, dr_error *err) {
    return dr_fail(err, DR_ERR_IO, "%s: cannot read back what was written", path);
}

static int by_key(const void *a, const void *b) {
    uint64_t first = ((const sort_entry *)a)->key, second = ((const sort_entry *)b)->key;
    return (first > second) - (first < second);
}

static dr_status drain_in_memory(dr_shuffler *shuffler, const char *path, const struct dr_bucket *bucket,
                                 dr_row_sink sink, void *context, dr_error *err) {
    DR_TRY(dr_file_load(path, bucket->bytes, &shuffler->loaded, err));
    if (shuffler->loaded.size != bucket->bytes) return fail_changed(path, err);
    const uint8_t *data = shuffler->loaded.data;
    sort_entry *entries = dr_buf_reset(&shuffler->order, bucket->rows * sizeof *entries);
    if (!entries) return dr_fail_nomem(err);
    row_header header;
    for (uint64_t i = 0, offset = 0; i < bucket->rows; i++, offset += sizeof header + header.size) {
        memcpy(&header, data + offset, sizeof header);
        entries[i] = (sort_entry){.key = header.key, .offset = offset};
    }
    qsort(entries, bucket->rows, sizeof *entries, by_key);
    for (uint64_t i = 0; i < bucket->rows; i++) {
        memcpy(&header, data + entries[i].offset, sizeof header);
        DR_TRY(sink(context, (dr_bytes){data + entries[i].offset + sizeof header, header.size}, err));
    }
    return DR_OK;
}

static dr_status split_bucket(dr_shuffler *shuffler, const char *path, uint64_t rows, dr_buckets *finer,
                              dr_error *err) {
    FILE *file = fopen(path, "rbe");
    if (!file) return dr_fail_errno(err, path, "open");
    dr_status st = DR_OK;
    for (row_header header; st == DR_OK && rows > 0; rows--) {
        if (fread(&header, sizeof header, 1, file) != 1)
            st = fail_changed(path, err);
        else if (!dr_buf_reset(&shuffler->loaded, header.size))
            st = dr_fail_nomem(err);
        else
            st = fread(shuffler->loaded.data, 1, header.size, file) == header.size
                     ? add_to_bucket(shuffler, finer, header.key, dr_buf_bytes(&shuffler->loaded), err)
                     : fail_changed(path, err);
    }
    fclose(file);
    return st;
}

static dr_status drain(dr_shuffler *shuffler, dr_buckets *buckets, dr_row_sink sink, void *context, dr_error *err) {
    for (size_t i = 0; i < DR_BUCKET_COUNT; i++)
        if (buckets->buckets[i].rows) DR_TRY(flush(shuffler, buckets, i, (dr_bytes){0}, err));
    free_buckets(buckets);
    for (size_t i = 0; i < DR_BUCKET_COUNT; i++) {
        const struct dr_bucket *bucket = &buckets->buckets[i];
        if (bucket->rows == 0) continue;
        dr_path path = bucket_path(shuffler, buckets, i);
        /* qsort() takes a second copy of the entries. */
        if (bucket->rows == 1 || bucket->bytes + 2 * bucket->rows * sizeof(sort_entry) <= shuffler->memory_bytes) {
            DR_TRY(drain_in_memory(shuffler, path.text, bucket, sink, context, err));
        } else {
            dr_buckets finer = {.level = buckets->level + 1};
            dr_status st = split_bucket(shuffler, path.text, bucket->rows, &finer, err);
            if (st == DR_OK) st = drain(shuffler, &finer, sink, context, err);
            free_buckets(&finer);
            DR_TRY(st);
        }
        DR_TRY(dr_remove(path.text, err));
    }
    return DR_OK;
}

dr_status dr_shuffler_drain(dr_shuffler *shuffler, dr_row_sink sink, void *context, dr_error *err) {
    return drain(shuffler, &shuffler->top, sink, context, err);
}

void dr_shuffler_free(dr_shuffler *shuffler) {
    free_buckets(&shuffler->top);
    dr_buf_free(&shuffler->loaded);
    dr_buf_free(&shuffler->order);
}
