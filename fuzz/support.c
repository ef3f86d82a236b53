#include "support.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/utf8.h"
#include "base/words.h"
#include "io/output.h"
#include "record/deflate.h"
#include "record/framing.h"

dr_error fuzz_error;

void fuzz_fail(const char *file, int line, const char *what) {
    fprintf(stderr, "%s:%d: failed: %s\nthe last error: %s\n", file, line, what, fuzz_error.message);
    abort();
}

bool fuzz_ok(dr_status status) {
    if (status == DR_OK || status == DR_END) return status == DR_OK;
    CHECK(status != DR_ERR_NOMEM);
    CHECK(fuzz_error.status == status);
    CHECK(fuzz_error.message[0] && dr_utf8_valid(dr_bytes_of(fuzz_error.message)));
    for (const char *c = fuzz_error.message; *c; c++) CHECK((uint8_t)*c >= ' ' && *c != 0x7f);
    return false;
}

uint8_t fuzz_take_byte(dr_bytes *input) {
    if (input->size == 0) return 0;
    input->size--;
    return *input->data++;
}

dr_bytes fuzz_take_part(dr_bytes *input) {
    const uint8_t *mark = memmem(input->data, input->size, "\n--\n", 4);
    dr_bytes part = {input->data, mark ? (size_t)(mark - input->data) : input->size};
    size_t taken = part.size + (mark ? 4 : 0);
    *input = (dr_bytes){input->data + taken, input->size - taken};
    return part;
}

static dr_path scratch;

static void remove_scratch(void) { dr_remove(scratch.text, NULL); }

dr_path fuzz_path(const char *name) {
    if (!scratch.text[0]) {
        const char *parent = getenv("TMPDIR");
        dr_path made = dr_path_join(parent ? parent : "/tmp", "detrec-fuzz-XXXXXX");
        CHECK(mkdtemp(made.text) && realpath(made.text, scratch.text) && atexit(remove_scratch) == 0);
    }
    return dr_path_join(scratch.text, name);
}

dr_path fuzz_write(const char *name, dr_bytes contents) {
    dr_path path = fuzz_path(name);
    if (strchr(name, '/')) CHECK(dr_folder_make(dr_path_parent(path.text).text, &fuzz_error) == DR_OK);
    int fd = open(path.text, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(fd >= 0 && dr_file_write(fd, path.text, contents.data, contents.size, &fuzz_error) == DR_OK);
    close(fd);
    return path;
}

void fuzz_remove(const char *name) { CHECK(dr_remove(fuzz_path(name).text, &fuzz_error) == DR_OK); }

void fuzz_write_parts(dr_bytes input, const char *const *names) {
    for (; *names; names++) {
        dr_bytes part = fuzz_take_part(&input);
        if (part.size)
            fuzz_write(*names, part);
        else
            unlink(fuzz_path(*names).text);
    }
}

static bool confined;

void fuzz_confine(bool on) { confined = on; }

static bool may_open(const char *path) {
    dr_path real;
    if (!confined || (dr_starts_with(path, scratch.text) && !strstr(path, ".."))) return true;
    if (realpath(path, real.text) && dr_starts_with(real.text, scratch.text)) return true;
    errno = ENOENT;
    return false;
}

/* The linker sends the library's calls here. */
int real_open(const char *path, int flags, ...) __asm__("__real_open64");
int confined_open(const char *path, int flags, ...) __asm__("__wrap_open64");
DIR *real_opendir(const char *path) __asm__("__real_opendir");
DIR *confined_opendir(const char *path) __asm__("__wrap_opendir");

int confined_open(const char *path, int flags, ...) { return may_open(path) ? real_open(path, flags, 0600) : -1; }
DIR *confined_opendir(const char *path) { return may_open(path) ? real_opendir(path) : NULL; }

void fuzz_append_record(dr_buf *file, dr_bytes payload) {
    dr_record_header(payload.size, dr_buf_extend(file, DR_RECORD_HEADER));
    dr_buf_append(file, payload.data, payload.size);
    dr_record_footer(payload, dr_buf_extend(file, DR_RECORD_FOOTER));
}

void fuzz_append_compressed(dr_buf *file, dr_bytes plain, dr_compression compression) {
    static dr_deflater *deflaters[DR_COMPRESSION_ZLIB + 1]; /* Kept, since they are slow to allocate. */
    if (!deflaters[compression]) CHECK(dr_deflater_new(compression, &deflaters[compression], NULL) == DR_OK);
    CHECK(dr_deflate(deflaters[compression], plain, true, file, &fuzz_error) == DR_OK);
}
