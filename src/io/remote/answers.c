/* A file is looked up by asking for its first bytes, since a signed URL allows no HEAD. A folder is known by a file
 * that was found in it, and only else by a listing. */
#include "io/remote/answers.h"

#include "base/words.h"
#include "io/remote/bucket_listing.h"

enum { USUAL_HEAD_BYTES = 64 << 10 };

typedef struct {
    dr_request *lookup;
    bool is_found; /* That has succeeded. */
    DR_LIST(dr_request *) ranges;
    bool is_folder, is_listed;
    dr_names entries; /* A byte for its kind, and then the name. */
} answer;

static dr_bytes key_of(const char *url) {
    dr_bytes key = dr_bytes_of(url);
    while (key.size > dr_url_root_length(url) && url[key.size - 1] == '/') key.size--;
    return key;
}

static dr_status answer_for(const char *url, answer **out, dr_error *err) {
    dr_lookups *lookups = dr_current_lookups();
    uint32_t number;
    dr_status st = lookups->failure.status;
    if (st != DR_OK) return dr_fail(err, st, "%s", lookups->failure.message);
    DR_TRY(dr_names_add_bytes(&lookups->answers, key_of(url), sizeof **out, &number, err));
    *out = dr_name_value(lookups->answers.list.items[number]);
    return DR_OK;
}

void dr_answers_free(dr_lookups *lookups) {
    for (size_t i = 0; i < lookups->answers.list.count; i++) {
        answer *a = dr_name_value(lookups->answers.list.items[i]);
        dr_request_release(&a->lookup);
        for (size_t k = 0; k < a->ranges.count; k++) dr_request_release(&a->ranges.items[k]);
        free((void *)a->ranges.items);
        dr_names_free(&a->entries);
    }
    dr_names_free(&lookups->answers);
    dr_names_free(&lookups->sites);
}

static dr_status site_for(const char *url, dr_site **out, dr_error *err) {
    dr_names *sites = &dr_current_lookups()->sites;
    dr_bytes root = {.data = (const uint8_t *)url, .size = dr_url_root_length(url)};
    dr_site *const *known = dr_names_value_of(sites, root);
    if (known) {
        *out = *known;
        return DR_OK;
    }
    dr_error cause;
    dr_status st = dr_site_of(url, out, &cause);
    if (st != DR_OK) return dr_lookups_fail(st, &cause, err);
    return dr_names_keep_first(sites, root, (const void *)out, sizeof(dr_site *), NULL, err);
}

/* ---- Files */

static dr_status fail_missing(const char *url, dr_error *err) {
    return dr_fail(err, DR_ERR_MISSING_OBJECT, "%s: there is no such object", url);
}

static bool has_entry(const answer *folder, dr_list_kind kind, const char *name) {
    return dr_names_find(&folder->entries, dr_path_format("%d%s", kind, name).text, &(uint32_t){0});
}

/* Whether it is plain without asking that there is no such file. */
static bool cannot_be_file(const dr_site *site, const char *url) {
    const char *path = url + dr_url_root_length(url), *signed_path = site->secret.path;
    size_t length = strlen(signed_path);
    if (site->secret.query[0] && dr_streq(path, signed_path)) return false;
    if (!path[0] || path[strlen(path) - 1] == '/') return true;
    if (length && signed_path[length - 1] == '/') length--;
    if (strncmp(path, signed_path, length) != 0 || path[length] != '/') return true;
    const answer *parent = dr_names_value_of(&dr_current_lookups()->answers, key_of(dr_path_parent(url).text));
    return parent && parent->is_listed && !has_entry(parent, DR_LIST_FILES, dr_path_name(url));
}

static dr_status start_lookup(const char *url, size_t bytes, answer *a, dr_error *err) {
    dr_pin pin = dr_unpinned(url);
    DR_TRY(site_for(url, &pin.remote.site, err));
    if (a->is_folder || cannot_be_file(pin.remote.site, url)) return fail_missing(url, err);
    return a->lookup ? DR_OK : dr_request_range(&pin, 0, bytes, &a->lookup, err);
}

static dr_status look_up_file(const char *url, answer *a, dr_path_info *out, dr_error *err) {
    answer *parent;
    DR_TRY(start_lookup(url, USUAL_HEAD_BYTES, a, err));
    DR_TRY(answer_for(dr_path_parent(url).text, &parent, err));
    dr_error cause;
    dr_status st = dr_request_wait(a->lookup, &cause);
    /* Only a listing tells a file that is refused from one that is missing. */
    bool may_be_missing = st == DR_ERR_REFUSED && dr_current_lookups()->failure.status == DR_OK && !parent->is_listed &&
                          dr_request_may_have_missed(a->lookup);
    if (st == DR_ERR_MISSING_OBJECT || may_be_missing) return dr_fail(err, st, "%s", cause.message);
    if (st != DR_OK) return dr_lookups_fail(st, &cause, err);
    a->is_found = parent->is_folder = true;
    *out = (dr_path_info){.kind = DR_PATH_FILE, .stamp = a->lookup->stamp, .remote = a->lookup->version};
    return DR_OK;
}

/* ---- Folders */

static dr_status keep_entry(void *folder, const char *name, dr_list_kind kind, dr_error *err) {
    return dr_names_add(&((answer *)folder)->entries, dr_path_format("%d%s", kind, name).text, &(uint32_t){0}, err);
}

static dr_status list_folder(const char *url, answer *a, dr_error *err) {
    dr_site *site;
    DR_TRY(site_for(url, &site, err));
    if (site->kind == DR_SITE_WEB)
        return dr_fail(err, DR_ERR_REFUSED,
                       "%s: a web server gives no listing; name the files, or a folder with a detrec.json", url);
    if (!a->is_listed) {
        dr_bytes folder = key_of(url);
        DR_TRY(dr_bucket_list(site, dr_path_format("%.*s", (int)folder.size, url).text, keep_entry, a, err));
    }
    a->is_listed = true;
    a->is_folder |= a->entries.list.count > 0 || key_of(url).size == dr_url_root_length(url);
    return a->is_folder ? DR_OK : fail_missing(url, err);
}

static dr_status look_up(const char *url, bool wants_folders, dr_path_info *out, dr_error *err) {
    answer *a;
    dr_site *site;
    DR_TRY(answer_for(url, &a, err));
    DR_TRY(site_for(url, &site, err));
    dr_status st = a->is_folder ? DR_OK : look_up_file(url, a, out, err);
    /* Some tools mark a folder with an empty object. */
    bool may_be_folder =
        st == DR_OK ? !a->is_folder && out->stamp.size == 0 : st == DR_ERR_MISSING_OBJECT || st == DR_ERR_REFUSED;
    if (wants_folders && may_be_folder && site->kind != DR_SITE_WEB && dr_current_lookups()->failure.status == DR_OK) {
        dr_error cause;
        dr_status listed = list_folder(url, a, &cause);
        bool adds_nothing =
            listed == DR_OK || listed == DR_ERR_MISSING_OBJECT || (listed == DR_ERR_REFUSED && a->lookup);
        if (!adds_nothing) return dr_fail(err, listed, "%s", cause.message);
    }
    if (!a->is_folder) return st;
    *out = (dr_path_info){.kind = DR_PATH_FOLDER};
    return DR_OK;
}

static dr_status visit_entries(const char *url, dr_entry_visitor visit, void *context, dr_error *err) {
    answer *a;
    DR_TRY(answer_for(url, &a, err));
    DR_TRY(list_folder(url, a, err));
    for (size_t i = 0; i < a->entries.list.count; i++) {
        const char *entry = a->entries.list.items[i];
        if (entry[1]) DR_TRY(visit(context, entry + 1, (dr_list_kind)(entry[0] - '0'), err));
    }
    return DR_OK;
}

/* A missing or refused thing is an answer, and anything else a failure to give one. */
static dr_status conclude(dr_lookups *own, dr_status st, const dr_error *cause, dr_error *err) {
    if (st == DR_ERR_MISSING_OBJECT || st == DR_ERR_REFUSED)
        dr_error_set(err, st, "%s", cause->message);
    else if (st != DR_OK)
        dr_lookups_fail(st, cause, err);
    return dr_lookups_end(own, st, err);
}

dr_status dr_remote_stat(const char *url, bool wants_folders, dr_path_info *out, dr_error *err) {
    dr_lookups own;
    dr_error cause;
    dr_lookups_begin(&own, (dr_poll){0});
    return conclude(&own, look_up(dr_hide_secrets(url), wants_folders, out, &cause), &cause, err);
}

dr_status dr_remote_list(const char *url, dr_entry_visitor visit, void *context, dr_error *err) {
    dr_lookups own;
    dr_error cause;
    dr_lookups_begin(&own, (dr_poll){0});
    return conclude(&own, visit_entries(dr_hide_secrets(url), visit, context, &cause), &cause, err);
}

/* ---- Asking ahead. A failure here is met again by whoever needs the answer. */

void dr_expect_file(const char *path, size_t bytes) {
    answer *a;
    path = dr_hide_secrets(path);
    if (dr_is_url(path) && dr_current_lookups() && answer_for(path, &a, NULL) == DR_OK)
        start_lookup(path, bytes, a, NULL);
}

dr_request *dr_answers_find_range(const dr_pin *pin, uint64_t offset) {
    const dr_lookups *lookups = dr_current_lookups();
    const answer *a = lookups ? dr_names_value_of(&lookups->answers, key_of(pin->path)) : NULL;
    for (size_t i = 0; a && i < a->ranges.count + a->is_found; i++) {
        dr_request *request = i < a->ranges.count ? a->ranges.items[i] : a->lookup;
        if (dr_stamps_agree(request->stamp, pin->stamp) && offset >= request->offset &&
            offset < dr_request_end(request))
            return request;
    }
    return NULL;
}

void dr_expect_range(const dr_pin *pin, uint64_t offset, size_t size) {
    answer *a;
    if (!pin->remote.site || offset >= pin->stamp.size || !dr_current_lookups()) return;
    size = DR_MIN(size, pin->stamp.size - offset);
    const dr_request *known = dr_answers_find_range(pin, offset);
    if ((known && dr_request_end(known) >= offset + size) || answer_for(pin->path, &a, NULL) != DR_OK) return;
    dr_request **slot = DR_PUSH(&a->ranges);
    if (slot && dr_request_range(pin, offset, size, slot, NULL) != DR_OK) a->ranges.count--;
}
