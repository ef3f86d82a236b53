/* Gathers a site's settings, keeps one site for each set of them, and spells its URLs. */
#include "io/remote/site.h"

#include <stdio.h>
#include <strings.h>

#include "base/names.h"
#include "base/words.h"
#include "io/path.h"

#define LOWER_AND_DIGITS "abcdefghijklmnopqrstuvwxyz0123456789"
#define UNRESERVED LOWER_AND_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZ-._~"

enum { USUAL_RETRIES = 10 };

static dr_names sites; /* By their settings. */

/* The first that is set, or "". `second` may be NULL. */
static const char *variable(dr_site *site, const char *first, const char *second) {
    const char *value = getenv(first);
    if ((!value || !value[0]) && second) value = getenv(second);
    return dr_arena_strdup(&site->arena, value ? value : "");
}

static const char *aws_file(dr_site *site, const char *name, const char *usual) {
    const char *path = variable(site, name, NULL), *home = variable(site, "HOME", NULL);
    if (path[0] && !dr_starts_with(path, "~/")) return path;
    return home[0] ? dr_arena_printf(&site->arena, "%s/%s", home, path[0] ? path + 2 : usual) : "";
}

bool dr_region_from(const char *text, dr_region *out) {
    if (!text[0] || strlen(text) >= sizeof out->text || text[strspn(text, UNRESERVED)]) return false;
    snprintf(out->text, sizeof out->text, "%s", text);
    return true;
}

static dr_status read_aws_settings(dr_site *site, dr_error *err) {
    dr_aws_profile profile;
    site->environment = (dr_aws_keys){.access_key = variable(site, "AWS_ACCESS_KEY_ID", NULL),
                                      .secret_key = variable(site, "AWS_SECRET_ACCESS_KEY", NULL),
                                      .token = variable(site, "AWS_SESSION_TOKEN", NULL)};
    site->files = (dr_aws_files){.credentials = aws_file(site, "AWS_SHARED_CREDENTIALS_FILE", ".aws/credentials"),
                                 .config = aws_file(site, "AWS_CONFIG_FILE", ".aws/config"),
                                 .profile = variable(site, "AWS_PROFILE", "AWS_DEFAULT_PROFILE")};
    DR_TRY(dr_aws_profile_read(site->files, &site->arena, &profile, err));
    site->endpoint = variable(site, "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL");
    if (!site->endpoint[0]) site->endpoint = profile.endpoint;
    const char *certificates = variable(site, "AWS_CA_BUNDLE", NULL);
    if (certificates[0]) site->certificates = certificates;
    const char *region = variable(site, "AWS_REGION", "AWS_DEFAULT_REGION");
    if (!region[0]) region = profile.region[0] ? profile.region : "us-east-1";
    return dr_region_from(region, &site->region) ? DR_OK
                                                 : dr_fail(err, DR_ERR_DATA, "'%s' is no region's name", region);
}

static void read_gcs_settings(dr_site *site) {
    const char *emulator = variable(site, "STORAGE_EMULATOR_HOST", NULL);
    site->environment.token = variable(site, "GOOGLE_OAUTH_ACCESS_TOKEN", NULL);
    site->endpoint = emulator[0]
                         ? dr_arena_printf(&site->arena, "%s%s", strstr(emulator, "://") ? "" : "http://", emulator)
                         : "https://storage.googleapis.com";
}

static dr_status read_bucket_settings(dr_site *site, dr_error *err) {
    if (strchr(site->root, '@'))
        return dr_fail(err, DR_ERR_DATA, "a bucket's URL cannot hold keys; set them in the environment");
    if (!site->name[0] || site->name[strspn(site->name, UNRESERVED)])
        return dr_fail(err, DR_ERR_DATA, "that is no bucket's name");
    if (site->kind == DR_SITE_S3)
        DR_TRY(read_aws_settings(site, err));
    else
        read_gcs_settings(site);
    site->endpoint = dr_arena_strdup(&site->arena, dr_folder_path(site->endpoint).text);
    bool is_web = dr_is_url(site->endpoint) && dr_lower(site->endpoint[0]) == 'h';
    if (!site->endpoint[0] || (is_web && !strpbrk(site->endpoint, "@?#"))) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "the endpoint must start with https:// or http://, and have no password or query");
}

static dr_status read_web_settings(dr_site *site, dr_error *err) {
    const char *tag = site->name, *at = strchr(tag, '@');
    if (at) {
        const dr_url_secret *secret =
            dr_secret_of((dr_bytes){.data = (const uint8_t *)tag, .size = (size_t)(at - tag)});
        if (!secret)
            return dr_fail(err, DR_ERR_DATA,
                           "its password or query stayed in the process that opened it; open the URL here again");
        site->secret = *secret;
        site->name = at + 1;
        if (!site->name[0])
            return dr_fail(err, DR_ERR_DATA,
                           "the URL has a bad host or port, or a password that is not percent-escaped");
    }
    site->endpoint =
        dr_arena_printf(&site->arena, "%.*s%s%s", (int)(tag - site->root), site->root, site->secret.user, site->name);
    return DR_OK;
}

static dr_status read_retries(dr_site *site, dr_error *err) {
    const char *text = variable(site, "DETREC_HTTP_RETRIES", NULL);
    site->retries = text[0] ? (unsigned)strtoul(text, NULL, 10) : USUAL_RETRIES;
    if (strlen(text) < 5 && !text[strspn(text, "0123456789")]) return DR_OK;
    return dr_fail(err, DR_ERR_DATA, "DETREC_HTTP_RETRIES must be a number from 0 to 9999, not '%s'", text);
}

static dr_status read_settings(dr_site *site, const char *url, dr_error *err) {
    site->root = dr_arena_strndup(&site->arena, url, dr_url_root_length(url));
    site->certificates = variable(site, "SSL_CERT_FILE", "CURL_CA_BUNDLE");
    site->certificate_folder = variable(site, "SSL_CERT_DIR", NULL);
    DR_TRY(dr_arena_status(&site->arena, err));
    site->name = strstr(site->root, "://") + strlen("://");
    if (strncasecmp(url, "s3:", 3) == 0) site->kind = DR_SITE_S3;
    if (strncasecmp(url, "gs:", 3) == 0) site->kind = DR_SITE_GCS;
    DR_TRY(read_retries(site, err));
    DR_TRY(site->kind == DR_SITE_WEB ? read_web_settings(site, err) : read_bucket_settings(site, err));
    return dr_arena_status(&site->arena, err);
}

/* Takes over the draft's arena if its settings are new. */
static dr_status keep_site(dr_site *draft, dr_site **out, dr_error *err) {
    const char *const settings[] = {draft->root,
                                    draft->endpoint,
                                    draft->region.text,
                                    draft->environment.access_key,
                                    draft->environment.secret_key,
                                    draft->environment.token,
                                    draft->files.credentials,
                                    draft->files.config,
                                    draft->files.profile,
                                    draft->certificates,
                                    draft->certificate_folder};
    dr_buf key = {0};
    uint32_t number;
    dr_buf_append(&key, &draft->retries, sizeof draft->retries);
    for (size_t i = 0; i < DR_COUNT(settings); i++) dr_buf_append(&key, settings[i], strlen(settings[i]) + 1);
    dr_sites_lock();
    dr_status st =
        key.failed ? dr_fail_nomem(err) : dr_names_add_bytes(&sites, dr_buf_bytes(&key), sizeof **out, &number, err);
    if (st == DR_OK) *out = dr_name_value(sites.list.items[number]);
    if (st == DR_OK && !(*out)->root) {
        **out = *draft;
        draft->arena = (dr_arena){0};
    }
    dr_sites_unlock();
    dr_buf_free(&key);
    return st;
}

dr_status dr_site_of(const char *url, dr_site **out, dr_error *err) {
    dr_site draft = {.secret = {.user = "", .query = "", .path = ""},
                     .environment = {.access_key = "", .secret_key = "", .token = ""},
                     .files = {.credentials = "", .config = "", .profile = ""}};
    dr_error cause;
    dr_status st = read_settings(&draft, url, &cause);
    if (st == DR_OK) st = keep_site(&draft, out, &cause);
    if (st != DR_OK && st != DR_ERR_NOMEM && st != DR_ERR_CANCELLED) st = DR_ERR_REFUSED;
    if (st != DR_OK) dr_error_set(err, st, "%s: %s", draft.root, cause.message);
    dr_arena_free(&draft.arena);
    return st == DR_OK ? dr_site_renew(*out, DR_RENEW_AT_OPENING, err) : st;
}

bool dr_url_is_secure(const char *url) { return strncasecmp(url, "https://", strlen("https://")) == 0; }

void dr_url_escape(const char *text, const char *kept, dr_buf *out) {
    for (; *text; text++) {
        if (strchr(UNRESERVED, *text) || strchr(kept, *text))
            dr_buf_append(out, text, 1);
        else
            dr_buf_printf(out, "%%%02X", (uint8_t)*text);
    }
}

void dr_site_write_url(const dr_site *site, dr_region region, const char *path, dr_buf *out) {
    const char *domain = dr_starts_with(region.text, "cn-") ? "amazonaws.com.cn" : "amazonaws.com";
    if (site->kind == DR_SITE_WEB)
        dr_buf_puts(out, site->endpoint);
    else if (site->endpoint[0])
        dr_buf_printf(out, "%s/%s", site->endpoint, site->name);
    else if (site->name[strspn(site->name, LOWER_AND_DIGITS "-")]) /* AWS's certificate would not cover that host. */
        dr_buf_printf(out, "https://s3.%s.%s/%s", region.text, domain, site->name);
    else
        dr_buf_printf(out, "https://%s.s3.%s.%s", site->name, region.text, domain);
    dr_url_escape(path, site->kind == DR_SITE_WEB ? DR_WEB_PATH_MARKS : "/", out);
}
