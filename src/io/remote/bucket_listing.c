/* S3's ListObjectsV2, which GCS speaks too. It calls expat itself, since src/text/ builds on this folder. */
#include "io/remote/bucket_listing.h"

#include <expat.h>

#include "base/words.h"
#include "io/lookups.h"
#include "io/remote/request.h"

typedef struct {
    dr_listing_page *page;
    XML_Parser parser;
    size_t depth;
    dr_buf text;
    dr_status status;
    dr_error *err;
} page_reader;

static void stop(page_reader *r, dr_status status) {
    if (status == DR_OK || r->status != DR_OK) return;
    r->status = status;
    XML_StopParser(r->parser, XML_FALSE);
}

static dr_status fail_no_listing(dr_error *err) {
    return dr_fail(err, DR_ERR_SERVER, "the server's answer is no listing of a bucket");
}

static void start_element(void *reader, const char *name, const char **attributes) {
    (void)attributes;
    page_reader *r = reader;
    r->text.size = 0;
    if (r->depth++ == 0 && !dr_streq(name, "ListBucketResult")) stop(r, fail_no_listing(r->err));
}

static void add_text(void *reader, const char *text, int size) {
    dr_buf_append(&((page_reader *)reader)->text, text, (size_t)size);
}

static dr_status visit_key(const page_reader *r, char *key) {
    const dr_listing_page *page = r->page;
    if (!dr_starts_with(key, page->prefix)) return fail_no_listing(r->err);
    char *name = key + strlen(page->prefix), *slash = strchr(name, '/');
    if (slash) *slash = 0;
    return page->visit(page->context, name, slash ? DR_LIST_FOLDERS : DR_LIST_FILES, r->err);
}

static void end_element(void *reader, const char *name) {
    page_reader *r = reader;
    size_t depth = r->depth--;
    const char *text = dr_buf_text(&r->text);
    stop(r, dr_buf_status(&r->text, r->err));
    if (r->status != DR_OK) return;
    if (depth == 2 && dr_streq(name, "IsTruncated")) r->page->is_truncated = dr_streq(text, "true");
    if (depth == 2 && dr_streq(name, "NextContinuationToken")) dr_buf_puts(&r->page->token, text);
    if (depth == 3 && (dr_streq(name, "Key") || dr_streq(name, "Prefix"))) stop(r, visit_key(r, (char *)r->text.data));
}

/* Its entities could blow a small page up. */
static void refuse_doctype(void *reader, const char *name, const char *system_id, const char *public_id,
                           int has_subset) {
    (void)name;
    (void)system_id;
    (void)public_id;
    (void)has_subset;
    stop(reader, fail_no_listing(((page_reader *)reader)->err));
}

dr_status dr_listing_page_read(dr_listing_page *page, dr_bytes xml, dr_error *err) {
    page_reader r = {.page = page, .parser = XML_ParserCreate(NULL), .err = err};
    if (!r.parser) return dr_fail_nomem(err);
    page->is_truncated = false;
    dr_buf_clear(&page->token);
    XML_SetUserData(r.parser, &r);
    XML_SetElementHandler(r.parser, start_element, end_element);
    XML_SetCharacterDataHandler(r.parser, add_text);
    XML_SetStartDoctypeDeclHandler(r.parser, refuse_doctype);
    if (XML_Parse(r.parser, (const char *)xml.data, (int)xml.size, XML_TRUE) != XML_STATUS_OK && r.status == DR_OK)
        r.status = XML_GetErrorCode(r.parser) == XML_ERROR_NO_MEMORY ? dr_fail_nomem(err) : fail_no_listing(err);
    XML_ParserFree(r.parser);
    dr_buf_free(&r.text);
    return r.status == DR_OK ? dr_buf_status(&page->token, err) : r.status;
}

/* The signature wants the parameters in this order. */
static void write_query(dr_listing_page *page, dr_buf *query) {
    dr_buf_clear(query);
    if (page->token.size) {
        dr_buf_puts(query, "continuation-token=");
        dr_url_escape(dr_buf_text(&page->token), "", query);
        dr_buf_puts(query, "&");
    }
    dr_buf_puts(query, "delimiter=%2F&list-type=2&prefix=");
    dr_url_escape(page->prefix, "", query);
}

static dr_status read_next_page(dr_site *site, const char *url, dr_listing_page *page, dr_buf *query, dr_error *err) {
    dr_request *request;
    write_query(page, query);
    const char *text = dr_buf_text(query);
    DR_TRY(dr_buf_status(query, err));
    DR_TRY(dr_lookups_poll(err));
    DR_TRY(dr_request_listing(site, url, text, &request, err));
    dr_status st = dr_request_wait(request, err);
    if (st == DR_OK) {
        st = dr_listing_page_read(page, dr_buf_bytes(&request->body), err);
        write_query(page, query);
        if (st == DR_OK && page->is_truncated && (!page->token.size || dr_streq(dr_buf_text(query), request->listing)))
            st = dr_fail(err, DR_ERR_SERVER, "the server cuts its listing short, and does not say where it goes on");
        if (st != DR_OK) dr_error_prefix(err, "%s", url);
    }
    dr_request_release(&request);
    return st;
}

dr_status dr_bucket_list(dr_site *site, const char *url, dr_entry_visitor visit, void *context, dr_error *err) {
    const char *path = url + dr_url_root_length(url);
    dr_path prefix = dr_path_format("%s%s", path + (path[0] != 0), path[0] ? "/" : "");
    dr_listing_page page = {.prefix = prefix.text, .visit = visit, .context = context, .is_truncated = true};
    dr_buf query = {0};
    dr_status st = DR_OK;
    while (st == DR_OK && page.is_truncated) st = read_next_page(site, url, &page, &query, err);
    dr_buf_free(&query);
    dr_buf_free(&page.token);
    return st;
}
