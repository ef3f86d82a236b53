/* One pass over a dataset. */
#ifndef DETREC_ITERATOR_H
#define DETREC_ITERATOR_H

#include <detrec/dataset.h>

typedef struct dr_iterator dr_iterator;

/* Supplies the memory of large arrays, such as memory that is pinned for a GPU. Any thread may call its functions, also
 * after the iterator has ended, since elements may outlive it. */
typedef struct dr_allocator {
    /* Gives `bytes` bytes on a boundary of 16, and a handle for them, or NULL. An array lies somewhere within them. */
    void *(*allocate)(void *data, size_t bytes, void **handle);
    void (*release)(void *data, void *handle); /* May be NULL. */
    dr_closure closure;
} dr_allocator;

/* The handle of the memory that an array lies in, or NULL if that did not come from an allocator. */
DR_API void *dr_element_allocation(const dr_element *element);

typedef struct dr_iterator_options {
    uint64_t struct_size; /* Set to sizeof(dr_iterator_options). */
    /* Asked about every 20 ms while dr_iterator_next() works or waits, on its caller's thread. True cancels. */
    bool (*should_cancel)(void *data);
    void *data;
    const dr_allocator *allocator; /* May be NULL. It is copied, and serves the batches' arrays from 64 KiB on. */
} dr_iterator_options;

/* Retains the dataset. `options` may be NULL. The caller ends *out with dr_iterator_free(). One thread per iterator at
 * a time. Threads start at the first read, and an iterator that has them goes on after fork() only where
 * dr_iterator_restore() needs no replay. */
DR_API dr_status dr_iterator_open(dr_dataset *dataset, const dr_iterator_options *options, dr_iterator **out,
                                  dr_error *err);
/* Gives an element or DR_END. The caller frees the element, and may keep it, or write to it, for as long as it likes.
 * After a failure the caller may go on with the next element. */
DR_API dr_status dr_iterator_next(dr_iterator *iterator, dr_element **out, dr_error *err);
/* The same in two steps, for a caller who may be interrupted between them. A peek gives the same result, with a
 * borrowed element, until dr_iterator_advance() ends that and lets saved states count it. */
DR_API dr_status dr_iterator_peek(dr_iterator *iterator, dr_element **out, dr_error *err);
DR_API void dr_iterator_advance(dr_iterator *iterator);
/* How many failed reads were passed over so far, by dr_dataset_ignore_errors() or by a load that skips. */
DR_API uint64_t dr_iterator_skipped(const dr_iterator *iterator);
/* A JSON map for dr_free(): that number as "skipped" and, once a load has delivered frames that it took through the
 * frame steps, their accounts with the members of detrec.json's "counts". Any thread may ask. */
DR_API dr_status dr_iterator_counts(dr_iterator *iterator, char **json, dr_error *err);

/* A warning that reading has raised and that was not taken yet, or NULL. It lives as long as the iterator. */
DR_API const char *dr_iterator_take_warning(dr_iterator *iterator);

/* The place after the last read that was delivered, whatever was read ahead or cancelled, as a small JSON map for
 * dr_free(). Any thread may ask, and so may `should_cancel`, also during a read. */
DR_API dr_status dr_iterator_save(const dr_iterator *iterator, char **state, dr_error *err);
/* Moves to a saved place, and later passes of the dataset count on from there. A load goes straight to it, at any batch
 * size and world size, and so does one that is followed by any of map, prefetch, filter, and ignore_errors. After take,
 * skip, shard, enumerate or repeat, their arguments and the number of batches must be the same. Any other pipeline is
 * run from its start. A state from other data is DR_ERR_ARGUMENT, after which the iterator is where it was or, after
 * such a run, at its start. */
DR_API dr_status dr_iterator_restore(dr_iterator *iterator, const char *state, dr_error *err);

/* Makes this and every later read DR_ERR_CANCELLED. Any thread, and a signal handler, may call it. */
DR_API void dr_iterator_cancel(dr_iterator *iterator);
/* Cancels it and ends its threads, but waits only two seconds for one that is inside a callback. True if all have
 * ended, so that dr_iterator_free() will not wait. It may be called again. */
DR_API bool dr_iterator_stop(dr_iterator *iterator);
/* Stops the threads and waits for them, so one of the iterator's own callbacks must not call it. Accepts NULL. */
DR_API void dr_iterator_free(dr_iterator *iterator);

#endif
