/* The files are INI, with one level of indented keys below a key that has no value. */
#include "io/remote/aws_profile.h"

#include "base/utf8.h"
#include "base/words.h"
#include "io/file.h"

enum { MOST_FILE_BYTES = 16 << 20 };

typedef struct {
    const char *section, *parent, *key, *value;
} setting;

typedef struct {
    DR_LIST(setting) settings;
    dr_arena *arena;
} ini_file;

static const char *trimmed(dr_arena *arena, const char *start, const char *end) {
    while (start < end && strchr(" \t", *start)) start++;
    while (end > start && strchr(" \t", end[-1])) end--;
    return dr_arena_strndup(arena, start, (size_t)(end - start));
}

/* [default] and [profile default] are one. */
static const char *section_name(dr_arena *arena, const char *start, const char *end) {
    const char *name = trimmed(arena, start, end);
    if (!dr_starts_with(name, "profile ")) return name;
    const char *profile = name + strlen("profile") + strspn(name + strlen("profile"), " \t\"");
    return dr_arena_strndup(arena, profile, strcspn(profile, "\""));
}

static dr_status parse(ini_file *ini, const char *text, dr_error *err) {
    const char *section = "", *parent = "";
    size_t parent_indent = 0;
    if (dr_starts_with(text, DR_UTF8_BOM)) text += DR_UTF8_BOM_BYTES;
    for (const char *line = text, *end; *line; line = end + strspn(end, "\r\n")) {
        end = line + strcspn(line, "\r\n");
        size_t indent = strspn(line, " \t");
        const char *start = line + indent, *mark = start + strcspn(start, *start == '[' ? "]\r\n" : "=:\r\n");
        if (mark == end || strchr("#;", *start)) continue;
        if (indent <= parent_indent || *start == '[') parent = "";
        if (*start == '[') {
            section = section_name(ini->arena, start + 1, mark);
            continue;
        }
        setting *added = DR_PUSH(&ini->settings);
        if (!added) return dr_fail_nomem(err);
        *added = (setting){.section = section,
                           .parent = parent,
                           .key = trimmed(ini->arena, start, mark),
                           .value = trimmed(ini->arena, mark + 1, end)};
        if (parent[0] || added->value[0]) continue;
        parent = added->key;
        parent_indent = indent;
    }
    return DR_OK;
}

static dr_status load(ini_file *ini, const char *path, dr_error *err) {
    dr_buf text = {0};
    dr_status st = dr_is_on_disk(path) && dr_is_file(path) ? dr_file_load(path, MOST_FILE_BYTES, &text, err) : DR_OK;
    if (st == DR_OK && text.size && memchr(text.data, 0, text.size))
        st = dr_fail(err, DR_ERR_DATA, "%s: is UTF-16, or no text at all; save it as UTF-8", path);
    if (st == DR_OK) st = parse(ini, dr_buf_text(&text), err);
    dr_buf_free(&text);
    return st;
}

static const char *find(const ini_file *ini, const char *section, const char *parent, const char *key) {
    DR_EACH_OF(s, ini->settings.items, ini->settings.count) {
        if (dr_streq(s->section, section) && dr_equal_nocase(s->parent, parent) && dr_equal_nocase(s->key, key))
            return s->value;
    }
    return "";
}

static bool has_section(const ini_file *ini, const char *section) {
    DR_EACH_OF(s, ini->settings.items, ini->settings.count) {
        if (dr_streq(s->section, section)) return true;
    }
    return false;
}

static dr_aws_keys keys_in(const ini_file *ini, const char *profile) {
    return (dr_aws_keys){.access_key = find(ini, profile, "", "aws_access_key_id"),
                         .secret_key = find(ini, profile, "", "aws_secret_access_key"),
                         .token = find(ini, profile, "", "aws_session_token")};
}

static const char *either(const char *first, const char *second) { return first[0] ? first : second; }

/* In the order of AWS's own tools. */
static dr_aws_profile choose(const ini_file *credentials, const ini_file *config, const char *profile) {
    dr_path services = dr_path_format("services %s", find(config, profile, "", "services"));
    dr_aws_profile out = {
        .region = either(find(credentials, profile, "", "region"), find(config, profile, "", "region")),
        .endpoint =
            either(find(config, services.text, "s3", "endpoint_url"),
                   either(find(credentials, profile, "", "endpoint_url"), find(config, profile, "", "endpoint_url"))),
        .process = "",
        .keys = keys_in(credentials, profile)};
    if (out.keys.access_key[0] || out.keys.secret_key[0]) return out;
    out.process =
        either(find(credentials, profile, "", "credential_process"), find(config, profile, "", "credential_process"));
    out.keys = keys_in(config, profile);
    return out;
}

dr_status dr_aws_profile_read(dr_aws_files files, dr_arena *arena, dr_aws_profile *out, dr_error *err) {
    ini_file credentials = {.arena = arena}, config = {.arena = arena};
    const char *profile = either(files.profile, "default");
    dr_status st = load(&credentials, files.credentials, err);
    if (st == DR_OK) st = load(&config, files.config, err);
    if (st == DR_OK && !dr_streq(profile, "default") && !has_section(&credentials, profile) &&
        !has_section(&config, profile))
        st = dr_fail(err, DR_ERR_DATA, "AWS_PROFILE is '%s', which is neither in %s nor in %s", profile,
                     files.credentials, files.config);
    *out = choose(&credentials, &config, profile);
    free(credentials.settings.items);
    free(config.settings.items);
    return st == DR_OK ? dr_arena_status(arena, err) : st;
}
