/* Writes a record file, plain or compressed, which appears under its name only once it is committed. */
#include <detrec/record.h>

#include "io/output.h"
#include "record/deflate.h"
#include "record/framing.h"

struct dr_writer {
    dr_output output;      /* Closed after a commit or a failure. */
    dr_deflater *deflater; /* NULL when plain. */
    dr_buf compressed;
};

dr_status dr_writer_open(const char *path, dr_compression compression, dr_writer **out, dr_error *err) {
    *out = NULL;
    if ((unsigned)compression > DR_COMPRESSION_ZLIB)
        return dr_fail(err, DR_ERR_ARGUMENT, "%s: unknown compression %d", path, (int)compression);
    dr_writer *writer = calloc(1, sizeof *writer);
    if (!writer) return dr_fail_nomem(err);
    dr_status st = dr_output_open(&writer->output, path, err);
    if (st == DR_OK && compression > DR_COMPRESSION_NONE) st = dr_deflater_new(compression, &writer->deflater, err);
    if (st != DR_OK) {
        dr_writer_free(writer);
        return st;
    }
    *out = writer;
    return DR_OK;
}

static dr_status check_open(const dr_writer *writer, dr_error *err) {
    if (!writer->output.path) return dr_fail(err, DR_ERR_ARGUMENT, "the writer is committed already, or has failed");
    return dr_temporary_check_owner(&writer->output.temporary, writer->output.path, err);
}

static dr_status put(dr_writer *writer, dr_bytes bytes, bool finish, dr_error *err) {
    dr_status st = DR_OK;
    if (writer->deflater) {
        dr_buf_clear(&writer->compressed);
        st = dr_deflate(writer->deflater, bytes, finish, &writer->compressed, err);
        bytes = dr_buf_bytes(&writer->compressed);
    }
    if (st == DR_OK) st = dr_output_write(&writer->output, bytes.data, bytes.size, err);
    if (st != DR_OK) dr_output_discard(&writer->output);
    return st;
}

dr_status dr_writer_write(dr_writer *writer, const void *payload, size_t size, dr_error *err) {
    uint8_t header[DR_RECORD_HEADER], footer[DR_RECORD_FOOTER];
    DR_TRY(check_open(writer, err));
    dr_record_header(size, header);
    dr_record_footer((dr_bytes){payload, size}, footer);
    DR_TRY(put(writer, (dr_bytes){header, sizeof header}, false, err));
    DR_TRY(put(writer, (dr_bytes){payload, size}, false, err));
    return put(writer, (dr_bytes){footer, sizeof footer}, false, err);
}

dr_status dr_writer_commit(dr_writer *writer, dr_error *err) {
    DR_TRY(check_open(writer, err));
    DR_TRY(put(writer, (dr_bytes){0}, true, err));
    dr_path folder = dr_path_parent(writer->output.path);
    DR_TRY(dr_output_commit(&writer->output, err));
    return dr_folder_sync(folder.text, err);
}

void dr_writer_free(dr_writer *writer) {
    if (!writer) return;
    dr_output_discard(&writer->output);
    dr_buf_free(&writer->compressed);
    free(writer->deflater);
    free(writer);
}
