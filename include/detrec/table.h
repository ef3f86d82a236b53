/* CSV files: a strict reader with TensorFlow's rules, one that finds a table's form itself, and a shuffling split. */
#ifndef DETREC_TABLE_H
#define DETREC_TABLE_H

#include <detrec/dataset.h>

/* No call here retains an argument, and each `options` may be NULL. */

typedef struct dr_csv_options {
    uint64_t struct_size;      /* Set to sizeof(dr_csv_options). In later fields, 0 picks the default. */
    uint64_t max_record_bytes; /* Default: 64 MiB. */
    const char *na_value;      /* Counts as an empty field. */
    const int64_t *fields;     /* The fields to read, from 0 and strictly rising. Default: all. */
    uint64_t field_count;
    uint32_t exclude_fields; /* 1 reads all but those. */
    uint32_t separator;      /* One byte. Default: a comma. */
    uint32_t no_quotes;      /* 1 makes the double quote an ordinary byte. */
    uint32_t header;         /* 1 drops the first record of every file. */
    uint64_t compression;    /* A dr_compression. Of the two kinds, only gzip is detected. */
} dr_csv_options;

/* A tuple of scalars for each record. `defaults` is a tuple with an int32, int64, float32, float64 or bytes array for
 * each column: one value that stands in for an empty field, or none (or a spec) if an empty field is an error. */
DR_API dr_status dr_dataset_csv(const char *const *paths, size_t count, const dr_element *defaults,
                                const dr_csv_options *options, dr_dataset **out, dr_error *err);
/* The same for a pipeline of byte strings, or arrays of them, that each hold one record. */
DR_API dr_status dr_dataset_decode_csv(dr_dataset **dataset, const dr_element *defaults, const dr_csv_options *options,
                                       dr_error *err);

typedef enum dr_table_header {
    DR_TABLE_HEADER_DETECT = 0,
    DR_TABLE_HEADER_PRESENT = 1,
    DR_TABLE_HEADER_ABSENT = 2,
} dr_table_header;

/* How a file is written. What is left at 0 is found from each file. */
typedef struct dr_table_format {
    uint64_t struct_size;      /* Set to sizeof(dr_table_format). */
    uint64_t max_record_bytes; /* Default: 64 MiB. */
    const char *encoding;      /* A name that iconv knows. Default: UTF-8. A byte order mark overrules it. */
    uint64_t first_line;       /* Where the table starts, from 1. */
    uint32_t separator;        /* One ASCII character. */
    uint32_t header;           /* A dr_table_header. */
    uint64_t no_quotes;        /* 1 makes the double quote an ordinary character. */
} dr_table_format;

typedef struct dr_table_options {
    uint64_t struct_size; /* Set to sizeof(dr_table_options). In later fields, 0 picks the default. */
    const dr_table_format *format;
    const char *const *names; /* For the fields of every file, in the place of a header's. */
    uint64_t name_count;
    const char *const *columns; /* The columns to read. Default: all. */
    uint64_t column_count;
    /* A dict of specs by column name, or one spec for all columns. Other columns' types are guessed. */
    const dr_element *dtypes;
    const char *const *na_values; /* What a missing number may look like. NULL: NA, N/A, null and the like. */
    uint64_t na_value_count;
    int64_t sample_rows;   /* Of each file, to guess from; -1 is all. Default: 100,000 in all, and 1,000 at least. */
    uint32_t decimal;      /* '.' or ','. */
    uint32_t thousands;    /* '.', ',', '\'' or ' ', which stands for no-break spaces too. */
    uint64_t cycle_length; /* This many files take turns, a row each. Default: 1. */
    /* Told of each column that a few words among its numbers make text. It runs during the call, on the calling thread,
     * and may be NULL. */
    void (*on_warning)(void *context, const char *text);
    void *context;
} dr_table_options;

/* A dict of scalars for each row of the files. This call reads the start of every file, so the dataset's spec is known.
 * Where a file is ambiguous it fails with DR_ERR_DATA and names the option that settles it. */
DR_API dr_status dr_dataset_table(const char *const *paths, size_t count, const dr_table_options *options,
                                  dr_dataset **out, dr_error *err);

typedef struct dr_split_options {
    uint64_t struct_size; /* Set to sizeof(dr_split_options). In later fields, 0 picks the default. */
    const dr_table_format *format;
    const char *const *names; /* The splits. Default: train, val and test, with 0.8, 0.1 and 0.1. */
    const double *fractions;  /* They must add up to 1. */
    uint64_t split_count;
    uint64_t shards; /* Files in each split. Default: 1. */
    uint64_t seed;
    uint64_t memory_bytes; /* For the rows being shuffled. The result does not depend on it. Default: 64 MiB. */
    /* Both callbacks run often, on the calling thread only, and are handed `context`. */
    void *context;
    void (*on_progress)(void *context, uint64_t rows_written, uint64_t rows_read);
    bool (*should_cancel)(void *context);
    /* For a dataset. */
    uint64_t stratify;          /* 1 gives each class its share in each split. */
    const char *group_by;       /* "drive", or a POSIX extended regular expression. */
    uint64_t ignore_duplicates; /* 1 reads no pictures, so near-duplicates may be parted. */
    uint64_t threads;
    void (*on_warning)(void *context, const char *text);
} dr_split_options;

/* Shuffles all rows of a table into `folder`/<split>/part-00000.csv and so on. The folder must be new or empty, and
 * appears whole or not at all. Unless `report` is NULL, the caller frees *report with dr_free(). */
DR_API dr_status dr_table_split(const char *path, const char *folder, const dr_split_options *options, dr_style style,
                                char **report, dr_error *err);

#endif
