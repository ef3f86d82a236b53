/* What every part of detrec shares: status codes, errors, byte strings and element types. */
#ifndef DETREC_CORE_H
#define DETREC_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DR_API extern "C" __attribute__((visibility("default")))
#else
#define DR_API __attribute__((visibility("default")))
#endif

typedef enum dr_status {
    DR_OK = 0,
    DR_END = 1,           /* A sequence ended cleanly. Not an error, and no message is set. */
    DR_ERR_ARGUMENT = 2,  /* A bad argument, option or config. */
    DR_ERR_DATA = 3,      /* Content that cannot be used: a bad label, image or message. */
    DR_ERR_CORRUPT = 4,   /* Damaged records: a wrong checksum, a cut file, shards that miss their sidecar. */
    DR_ERR_NOT_FOUND = 5, /* No such file or folder. */
    DR_ERR_IO = 6,        /* The system failed to read or write. */
    DR_ERR_NOMEM = 7,
    DR_ERR_CANCELLED = 8, /* The caller asked to stop. */
    DR_ERR_CONFLICT = 9,  /* The output exists and is stale, foreign or in use. */
    DR_ERR_CALLBACK = 10, /* One of the caller's own functions failed. */
    DR_ERR_CHANGED = 11,  /* A file is no longer the one that was opened or planned with. Nothing skips this. */
    /* Of URLs. Nothing skips these either. */
    DR_ERR_MISSING_OBJECT = 12,
    DR_ERR_REFUSED = 13, /* The server denies access, or the credentials cannot be had. */
    DR_ERR_SERVER = 14,  /* It cannot be reached or trusted, keeps failing, or breaks the protocol. */
} dr_status;

/* A failing call fills this in; every `dr_error *` parameter may be NULL. The message names the file, the place and
 * the cause. It is one line of valid UTF-8 with control characters escaped, so it is safe to print. */
typedef struct dr_error {
    dr_status status;
    char message[2044];
} dr_error;

/* Bytes that belong to somebody else. */
typedef struct dr_bytes {
    const uint8_t *data;
    size_t size;
} dr_bytes;

typedef enum dr_dtype {
    DR_BYTES = 0, /* A byte string of any length. */
    DR_BOOL = 1,
    DR_INT8 = 2,
    DR_INT16 = 3,
    DR_INT32 = 4,
    DR_INT64 = 5,
    DR_UINT8 = 6,
    DR_UINT16 = 7,
    DR_UINT32 = 8,
    DR_UINT64 = 9,
    DR_FLOAT16 = 10,
    DR_FLOAT32 = 11,
    DR_FLOAT64 = 12,
} dr_dtype;

#define DR_MAX_RANK 8

/* How a report is written: for people, with users' text made safe for a terminal, or as JSON. */
typedef enum dr_style { DR_STYLE_TEXT = 0, DR_STYLE_JSON = 1 } dr_style;

/* NumPy's name for the type ("bytes" for DR_BYTES), or NULL if it is not a dr_dtype. */
DR_API const char *dr_dtype_name(dr_dtype dtype);
/* The size of one element; for DR_BYTES that of a dr_bytes. 0 if it is not a dr_dtype. */
DR_API size_t dr_dtype_size(dr_dtype dtype);

/* The library's version, such as "0.1.0". */
DR_API const char *dr_version(void);

/* The bytes that the decoded pictures of all threads may take together. Threads wait for their turn, and one picture is
 * always admitted. The default is DETREC_IMAGE_MEMORY from the environment, or else 1/40 of the memory that the process
 * may use. Setting 0 brings it back. Any thread may call these at any time. */
DR_API uint64_t dr_image_memory(void);
DR_API void dr_set_image_memory(uint64_t bytes);
/* The bytes that this process may use, by the machine, its cgroup and the ranks of its host. It helps to size a cache.
 */
DR_API uint64_t dr_memory_share(void);

/* Lets the calls of this thread be cancelled where they have no `should_cancel` of their own to ask: while they read a
 * file from start to end, make an element, or wait for a pipe, a server or memory. It is asked often. NULL ends that.
 */
DR_API void dr_set_thread_cancel(bool (*should_cancel)(void *data), void *data);

/* Releases memory that a detrec call handed to the caller. Accepts NULL. */
DR_API void dr_free(void *memory);

/* The entry of `known` that `word` is most likely a misspelling of, or NULL if none is close. */
DR_API const char *dr_nearest_word(const char *word, const char *const *known, size_t count);

/* Copies `text` as valid UTF-8 with control characters and those that change the direction of writing escaped, cut to
 * fit `capacity` (at least 1). Returns `out`. */
DR_API char *dr_printable(const char *text, char *out, size_t capacity);

#endif
