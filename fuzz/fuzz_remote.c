/* The texts that reading a URL parses: a page of a listing, AWS's two files, and the URL. Nothing is sent. */
#include "support.h"

#include "io/remote/aws_profile.h"
#include "io/remote/bucket_listing.h"

static dr_status check_name(void *context, const char *name, dr_list_kind kind, dr_error *err) {
    (void)context;
    (void)kind;
    (void)err;
    CHECK(!strchr(name, '/'));
    return DR_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    dr_bytes input = {.data = data, .size = size};
    dr_arena arena = {0};
    dr_listing_page page = {.prefix = "a/", .visit = check_name};
    fuzz_ok(dr_listing_page_read(&page, fuzz_take_part(&input), &fuzz_error));
    dr_buf_free(&page.token);

    dr_aws_profile profile;
    dr_path credentials = fuzz_write("credentials", fuzz_take_part(&input));
    dr_path config = fuzz_write("config", fuzz_take_part(&input));
    dr_aws_files files = {.credentials = credentials.text, .config = config.text, .profile = "work"};
    if (fuzz_ok(dr_aws_profile_read(files, &arena, &profile, &fuzz_error))) CHECK(!strpbrk(profile.keys.token, "\r\n"));

    const char *hidden = dr_hide_secrets(dr_arena_strndup(&arena, (const char *)input.data, DR_MIN(input.size, 200)));
    CHECK(dr_streq(dr_hide_secrets(hidden), hidden));
    dr_arena_free(&arena);
    return 0;
}
