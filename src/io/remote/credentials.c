/* Finds a site's credentials: from the user's function, the environment, or a profile. It asks no server for them. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <yajl/yajl_tree.h>

#include "io/disk.h"
#include "io/lookups.h"
#include "io/remote/site.h"

enum { RENEWAL_SECONDS = 300, RETRY_SECONDS = 5, MOST_OUTPUT_BYTES = 64 << 10 };

typedef struct {
    dr_credentials_fn get;
    void *data;
    uint64_t version;
} callback;

static callback users; /* dr_sites_lock() guards it. */

void dr_set_credentials(dr_credentials_fn get, void *data) {
    dr_sites_lock();
    users = (callback){.get = get, .data = data, .version = users.version + 1};
    dr_sites_unlock();
}

static bool is_empty(const dr_credentials *c) { return !c->access_key[0] && !c->secret_key[0] && !c->token[0]; }

/* One that is too long loses its NUL, and so fails the check below. */
static void put(char *field, size_t size, const char *text) { memcpy(field, text, DR_MIN(strlen(text) + 1, size)); }

static void take_keys(dr_aws_keys keys, dr_credentials *out) {
    put(out->access_key, sizeof out->access_key, keys.access_key);
    put(out->secret_key, sizeof out->secret_key, keys.secret_key);
    put(out->token, sizeof out->token, keys.token);
}

static const char *member_text(yajl_val map, const char *key) {
    yajl_val value = yajl_tree_get(map, (const char *[]){key, NULL}, yajl_t_string);
    return value ? value->u.string : "";
}

/* As 2030-01-02T03:04:05Z, perhaps with a fraction or an offset. 0 for any other text. */
static int64_t read_time(const char *text) {
    struct tm time = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &time);
    if (!rest) return 0;
    strptime(rest + strspn(rest, ".0123456789"), "%z", &time);
    long offset = time.tm_gmtoff;
    return timegm(&time) - offset;
}

/* Gives the end of a pipe from its output. */
static dr_status start_process(const char *command, pid_t *process, int *output, dr_error *err) {
    int ends[2];
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0) return dr_fail_errno(err, "credential_process", "start");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int cause = posix_spawn(process, "/bin/sh", &actions, NULL, (char *[]){"sh", "-c", (char *)command, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    *output = ends[0];
    fcntl(*output, F_SETFL, O_NONBLOCK);
    if (cause == 0) return DR_OK;
    close(*output);
    return dr_fail(err, DR_ERR_REFUSED, "credential_process: cannot start: %s", strerror(cause));
}

/* `output` has room for the most. Unlike popen(), this lets the thread's poll end the wait. */
static dr_status read_process(const char *command, char *output, dr_error *err) {
    pid_t process = 0;
    int fd = -1, outcome = 0;
    DR_TRY(start_process(command, &process, &fd, err));
    dr_status st = dr_pipe_read(fd, "credential_process", output, MOST_OUTPUT_BYTES, &(size_t){0}, err);
    close(fd);
    if (st != DR_OK) kill(process, SIGKILL);
    while (waitpid(process, &outcome, 0) < 0 && errno == EINTR) continue;
    return st != DR_OK || outcome == 0 ? st
                                       : dr_fail(err, DR_ERR_REFUSED, "the profile's credential_process has failed");
}

static dr_status run_process(const char *command, dr_arena *arena, dr_credentials *out, dr_error *err) {
    char *output = dr_arena_alloc(arena, MOST_OUTPUT_BYTES + 1, 1);
    if (!output) return dr_fail_nomem(err);
    DR_TRY(read_process(command, output, err));
    yajl_val map = yajl_tree_parse(output, NULL, 0);
    if (map) {
        take_keys((dr_aws_keys){.access_key = member_text(map, "AccessKeyId"),
                                .secret_key = member_text(map, "SecretAccessKey"),
                                .token = member_text(map, "SessionToken")},
                  out);
        out->expires = read_time(member_text(map, "Expiration"));
    }
    yajl_tree_free(map);
    return is_empty(out) ? dr_fail(err, DR_ERR_REFUSED, "the profile's credential_process printed no keys") : DR_OK;
}

static dr_status read_profile(const dr_site *site, dr_credentials *out, dr_error *err) {
    dr_arena arena = {0};
    dr_aws_profile profile;
    dr_status st = dr_aws_profile_read(site->files, &arena, &profile, err);
    if (st == DR_OK && profile.process[0]) st = run_process(profile.process, &arena, out, err);
    if (st == DR_OK && !profile.process[0]) take_keys(profile.keys, out);
    dr_arena_free(&arena);
    return st;
}

/* A line end would start another header. */
static bool is_one_word(const char *field, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (field[i] <= ' ' || field[i] > '~') return field[i] == 0;
    return false;
}

static dr_status find(const dr_site *site, callback own, dr_credentials *out, dr_error *err) {
    /* A URL that has its own secret gets no second one. */
    if (site->secret.user[0] || site->secret.query[0]) return DR_OK;
    if (own.get) DR_TRY(own.get(own.data, site->root, out, err));
    bool has_keys = site->environment.access_key[0] || site->environment.secret_key[0];
    if (is_empty(out) && site->kind == DR_SITE_S3 && !has_keys)
        DR_TRY(read_profile(site, out, err));
    else if (is_empty(out))
        take_keys(site->environment, out);
    if (!is_one_word(out->access_key, sizeof out->access_key) ||
        !is_one_word(out->secret_key, sizeof out->secret_key) || !is_one_word(out->token, sizeof out->token))
        return dr_fail(err, DR_ERR_REFUSED,
                       "a key or token is too long, or has a space, a line end or a letter beyond ASCII");
    if (site->kind == DR_SITE_S3 && !is_empty(out) && !(out->access_key[0] && out->secret_key[0]))
        return dr_fail(err, DR_ERR_REFUSED, "the credentials need both an access key and a secret key");
    /* The token beside them would be AWS's, and go to a stranger. */
    if (site->kind != DR_SITE_S3 && (out->access_key[0] || out->secret_key[0]))
        return dr_fail(err, DR_ERR_REFUSED, "keys serve only s3://; give a token alone, or nothing");
    return DR_OK;
}

static bool are_same(const dr_credentials *a, const dr_credentials *b) {
    if (!a || !b) return a == b;
    return dr_streq(a->access_key, b->access_key) && dr_streq(a->secret_key, b->secret_key) &&
           dr_streq(a->token, b->token);
}

/* Takes over the credentials. */
static void install(dr_site *site, dr_credentials *fresh, uint64_t callback_version) {
    int64_t now = time(NULL), life = fresh->expires > now ? fresh->expires - now : 0;
    int64_t wait = fresh->expires ? DR_MAX(life - RENEWAL_SECONDS, life / 2) : RENEWAL_SECONDS;
    if (is_empty(fresh)) {
        free(fresh);
        fresh = NULL;
    }
    dr_sites_lock();
    site->credentials_version += !are_same(site->credentials, fresh);
    free(site->credentials);
    site->credentials = fresh;
    site->callback_version = callback_version;
    site->are_fresh = true;
    site->renewal_time = now + DR_MAX(wait, 1);
    dr_sites_unlock();
}

/* Needs the lock. */
static bool is_due(const dr_site *site, dr_renewal occasion, int64_t now) {
    bool has_expiry = site->credentials && site->credentials->expires;
    if (now >= site->renewal_time || occasion == DR_RENEW_NOW) return true;
    if (occasion == DR_RENEW_AT_OPENING) return !has_expiry || users.version != site->callback_version;
    return occasion == DR_RENEW_UNLESS_FRESH && !site->are_fresh;
}

/* After a failed renewal the old credentials may well still serve. If not, a refusal brings the failure to light. */
static bool can_go_on(dr_site *site, dr_renewal occasion) {
    int64_t now = time(NULL);
    dr_sites_lock();
    site->renewal_time = now + RETRY_SECONDS;
    bool are_valid = site->credentials && site->credentials->expires > now && site->callback_version == users.version;
    dr_sites_unlock();
    return occasion == DR_RENEW_IF_DUE || (occasion == DR_RENEW_AT_OPENING && are_valid);
}

dr_status dr_site_renew(dr_site *site, dr_renewal occasion, dr_error *err) {
    int64_t now = time(NULL);
    dr_sites_lock();
    callback own = users;
    bool renews = is_due(site, occasion, now);
    if (renews) site->renewal_time = now + RETRY_SECONDS; /* Other threads go on with the old ones. */
    if (occasion == DR_RENEW_AT_OPENING) site->are_fresh = false;
    dr_sites_unlock();
    if (!renews) return DR_OK;

    dr_error cause = {0};
    dr_credentials *fresh = calloc(1, sizeof *fresh);
    dr_status st = fresh ? find(site, own, fresh, &cause) : dr_fail_nomem(&cause);
    if (st == DR_OK) {
        install(site, fresh, own.version);
        return DR_OK;
    }
    free(fresh);
    if (st != DR_ERR_NOMEM && st != DR_ERR_CANCELLED) st = DR_ERR_REFUSED;
    if (st == DR_ERR_REFUSED && can_go_on(site, occasion)) return DR_OK;
    dr_error_prefix(&cause, "%s", site->root);
    return dr_lookups_fail(st, &cause, err);
}
