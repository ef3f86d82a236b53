/* Any bytes as a zip archive. Each file that it lists gives its stated size or an error, and the same bytes in any
 * order. */
#include "support.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "io/file.h"

static void read_member(const char *path) {
    dr_buf whole = {0};
    dr_file *file;
    uint64_t size;
    CHECK(fuzz_ok(dr_file_size(path, &size, &fuzz_error)));
    bool is_sound = fuzz_ok(dr_file_load(path, UINT32_MAX, &whole, &fuzz_error));
    CHECK(!is_sound || whole.size == size);
    if (fuzz_ok(dr_file_open(path, &file, &fuzz_error))) {
        uint8_t middle[16];
        size_t got;
        bool is_read = fuzz_ok(dr_file_read_at(file, size / 2, middle, sizeof middle, &got, &fuzz_error));
        CHECK(!is_sound || (is_read && memcmp(middle, whole.data + size / 2, got) == 0));
        dr_file_close(file);
    }
    dr_buf_free(&whole);
}

static void walk(const char *folder, dr_arena *arena) {
    dr_listing files, folders;
    if (!fuzz_ok(dr_folder_read(folder, arena, &files, &folders, &fuzz_error))) return;
    for (size_t i = 0; i < files.count + folders.count; i++) {
        const char *name = i < files.count ? files.names[i] : folders.names[i - files.count];
        const char *path = dr_arena_printf(arena, "%s/%s", folder, name);
        CHECK(name[0] && !strchr(name, '/'));
        if (i < files.count)
            read_member(path);
        else
            walk(path, arena);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static time_t runs;
    dr_arena arena = {0};
    dr_path path = fuzz_write("input.zip", (dr_bytes){.data = data, .size = size});
    /* The clock is too coarse to tell one input from the next. */
    runs++;
    const struct timespec times[2] = {{.tv_sec = runs}, {.tv_sec = runs}};
    CHECK(utimensat(AT_FDCWD, path.text, times, 0) == 0);
    walk(path.text, &arena);
    dr_arena_free(&arena);
    return 0;
}
