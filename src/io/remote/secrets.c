/* A secret leaves its URL at the door. So no message, report or pickle can hold it, and paths are joined as ever. */
#include "io/remote/secrets.h"

#include <pthread.h>
#include <stdio.h>
#include <xxhash.h>

#include "base/names.h"
#include "base/random.h"
#include "base/words.h"
#include "io/path.h"

#define TAG_START "hidden-"
enum { TAG_LENGTH = sizeof TAG_START - 1 + 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static dr_names secrets, hidden_urls;
static uint64_t salt; /* So that a tag does not help to guess a password. */

static void take_lock(void) { pthread_mutex_lock(&lock); }
void dr_sites_unlock(void) { pthread_mutex_unlock(&lock); }

static void start(void) {
    salt = dr_entropy();
    pthread_atfork(take_lock, dr_sites_unlock, dr_sites_unlock);
}

void dr_sites_lock(void) {
    pthread_once(&once, start);
    take_lock();
}

/* Each part ends where the next starts. */
typedef struct {
    const char *scheme, *user, *host, *path, *query, *end;
} url_parts;

static url_parts split(const char *url) {
    bool is_web = dr_lower(url[0]) == 'h';
    url_parts parts = {.scheme = url, .user = strstr(url, "://") + strlen("://")};
    size_t length = strcspn(parts.user, is_web ? "/?#" : "/");
    /* A colon that no port follows starts a password, which may have a slash. */
    const char *colon = memrchr(parts.user, ':', length), *end = parts.user + length;
    bool is_cut = colon && parts.user[0] != '[' && !memchr(parts.user, '@', length) &&
                  (!is_web || colon + 1 + strspn(colon + 1, "0123456789") < end);
    const char *at = memrchr(parts.user, '@', is_cut ? strlen(parts.user) : length);
    parts.host = at ? at + 1 : parts.user;
    /* That @ may as well lie in a query, so nothing of such a URL is safe to show. Its port is bad anyway. */
    if (at && is_cut && is_web) parts.host += strlen(parts.host);
    parts.path = parts.host + strcspn(parts.host, is_web ? "/?#" : "/");
    parts.query = parts.path + strcspn(parts.path, is_web ? "?#" : "");
    parts.end = parts.query + strcspn(parts.query, "#");
    return parts;
}

static const char *keep(const char *start, const char *end) {
    return dr_arena_strndup(&secrets.arena, start, (size_t)(end - start));
}

static const char *hide_locked(url_parts p) {
    bool has_query = p.end > p.query + 1;
    char tag[TAG_LENGTH + 2] = "";
    uint32_t number;
    if (has_query || p.host > p.user) {
        size_t covered = (size_t)((has_query ? p.end : p.path) - p.scheme);
        snprintf(tag, sizeof tag, TAG_START "%016" PRIx64 "@", (uint64_t)XXH3_64bits_withSeed(p.scheme, covered, salt));
        dr_bytes key = {.data = (const uint8_t *)tag, .size = TAG_LENGTH};
        if (dr_names_add_bytes(&secrets, key, sizeof(dr_url_secret), &number, NULL) != DR_OK) return NULL;
        dr_url_secret *secret = dr_name_value(secrets.list.items[number]);
        if (!secret->user)
            *secret = (dr_url_secret){.user = keep(p.user, p.host),
                                      .query = has_query ? keep(p.query + 1, p.end) : "",
                                      .path = has_query ? keep(p.path, p.query) : ""};
    }
    dr_path hidden =
        dr_path_format("%.*s%s%.*s", (int)(p.user - p.scheme), p.scheme, tag, (int)(p.query - p.host), p.host);
    bool is_kept = !secrets.arena.failed && dr_names_add(&hidden_urls, hidden.text, &number, NULL) == DR_OK;
    return is_kept ? hidden_urls.list.items[number] : NULL;
}

static bool has_tag(url_parts parts) {
    return parts.host - parts.user == TAG_LENGTH + 1 && dr_starts_with(parts.user, TAG_START);
}

const char *dr_hide_secrets(const char *path) {
    if (!dr_is_url(path)) return path;
    url_parts parts = split(path);
    if (has_tag(parts) || (parts.host == parts.user && !*parts.query)) return path;
    dr_sites_lock();
    const char *hidden = hide_locked(parts);
    dr_sites_unlock();
    return hidden ? hidden : "(a URL for which there was no memory)";
}

const dr_url_secret *dr_secret_of(dr_bytes tag) {
    dr_sites_lock();
    const dr_url_secret *secret = dr_names_value_of(&secrets, tag);
    dr_sites_unlock();
    return secret;
}

static dr_path as_given(const char *path) {
    url_parts p = dr_is_url(path) ? split(path) : (url_parts){0};
    const dr_url_secret *secret =
        p.user && has_tag(p) ? dr_secret_of((dr_bytes){.data = (const uint8_t *)p.user, .size = TAG_LENGTH}) : NULL;
    if (!secret) return dr_path_format("%s", path);
    return dr_path_format("%.*s%s?%s", (int)(p.user - p.scheme), p.scheme, p.host, secret->query);
}

int dr_compare_paths(const void *first, const void *second) {
    const char *a = *(const char *const *)first, *b = *(const char *const *)second;
    return dr_is_url(a) || dr_is_url(b) ? strcmp(as_given(a).text, as_given(b).text) : strcmp(a, b);
}
