/* A config as layers of settings: files, snippets, assignments and a preset. */
#include "convert/config/config.h"

#include "base/limits.h"
#include "base/words.h"
#include "convert/config/preset.h"
#include "convert/config/settings.h"
#include "convert/formats.h"
#include "text/yaml_read.h"

dr_status dr_config_new(dr_config **out, dr_error *err) {
    *out = calloc(1, sizeof **out);
    if (!*out) return dr_fail_nomem(err);
    (*out)->folder = ".";
    return DR_OK;
}

void dr_config_free(dr_config *config) {
    if (!config) return;
    free((void *)config->layers.items);
    dr_arena_free(&config->arena);
    free(config);
}

static dr_status add_layer(dr_config *config, const dr_value *layer, dr_error *err) {
    if (layer->kind != DR_VALUE_MAP && layer->kind != DR_VALUE_NULL)
        return dr_value_fail(layer, err, DR_ERR_ARGUMENT, "a config is a map of keys, such as `output: out`");
    const dr_value **slot = DR_PUSH(&config->layers);
    if (!slot) return dr_fail_nomem(err);
    *slot = layer;
    return dr_arena_status(&config->arena, err);
}

dr_status dr_config_load(dr_config *config, const char *path, dr_error *err) {
    dr_value *layer;
    DR_TRY(dr_as_bad_argument(dr_yaml_load(path, &DR_DEFAULT_LIMITS, &config->arena, &layer, err), err));
    config->folder = dr_arena_strdup(&config->arena, dr_path_parent(path).text);
    return add_layer(config, layer, err);
}

dr_status dr_config_parse(dr_config *config, const char *text, dr_error *err) {
    dr_value *layer;
    DR_TRY(dr_as_bad_argument(dr_yaml_parse_snippet(text, "config", &config->arena, &layer, err), err));
    return add_layer(config, layer, err);
}

/* Adds a layer in which the dotted `keys` lead to `value`. */
static dr_status add_setting(dr_config *config, const char *keys, size_t length, const dr_value *value, dr_error *err) {
    dr_value *layer = dr_value_add(&config->arena, NULL, NULL, DR_VALUE_MAP), *map = layer;
    if (layer) layer->file = value->file;
    const char *end = keys + length;
    for (int64_t depth = 0; map; depth++) {
        const char *dot = memchr(keys, '.', (size_t)(end - keys));
        const char *key = dr_arena_strndup(&config->arena, keys, (size_t)((dot ? dot : end) - keys));
        if ((dot ? dot : end) == keys || depth > DR_DEFAULT_LIMITS.depth)
            return dr_value_fail(value, err, DR_ERR_ARGUMENT, "expected KEY.PATH=VALUE");
        if (!dot)
            return dr_value_copy(&config->arena, map, key, value) ? add_layer(config, layer, err) : dr_fail_nomem(err);
        map = dr_value_add(&config->arena, map, key, DR_VALUE_MAP);
        keys = dot + 1;
    }
    return dr_fail_nomem(err);
}

dr_status dr_config_set(dr_config *config, const char *assignment, dr_error *err) {
    const char *equals = strchr(assignment, '='), *name = dr_arena_printf(&config->arena, "--set %s", assignment);
    if (!equals) return dr_fail(err, DR_ERR_ARGUMENT, "%s: expected KEY.PATH=VALUE", name);
    /* The shell has taken the quotes off a slice such as "-500:", which YAML would then read as a map. */
    const char *text = equals + 1;
    if (strchr(text, ':') && !text[strspn(text, "0123456789:%.+-")])
        text = dr_arena_printf(&config->arena, "'%s'", text);
    dr_value *value;
    DR_TRY(dr_as_bad_argument(dr_yaml_parse_snippet(text, name, &config->arena, &value, err), err));
    return add_setting(config, assignment, (size_t)(equals - assignment), value, err);
}

static dr_status set_text(dr_config *config, const char *keys, const char *text, dr_error *err) {
    dr_value value = {.kind = DR_VALUE_SCALAR, .file = "", .text = dr_arena_strdup(&config->arena, text)};
    return add_setting(config, keys, strlen(keys), &value, err);
}

dr_status dr_config_add_dataset(dr_config *config, const char *path, const char *format, dr_error *err) {
    dr_source *source;
    dr_source_options options = {.limits = DR_DEFAULT_LIMITS, .threads = 1};
    DR_TRY(dr_source_open(path, format, &options, &source, err));
    format = source->format->name;
    dr_source_free(source);
    bool starts_elsewhere = path[0] != '/' && !dr_streq(config->folder, ".");
    dr_path from_config = starts_elsewhere ? dr_path_from(config->folder, path) : dr_path_format("%s", path);
    DR_TRY(set_text(config, "output", "out", err));
    DR_TRY(set_text(config, dr_path_format("datasets.%s.path", format).text, from_config.text, err));
    return set_text(config, dr_path_format("datasets.%s.format", format).text, format, err);
}

dr_status dr_config_open(dr_config *config, const char *path, dr_error *err) {
    dr_status st = dr_config_add_dataset(config, path, NULL, err);
    if (st == DR_ERR_DATA && dr_ends_with_nocase(path, ".zip") && dr_is_on_disk(path) && dr_is_file(path))
        return dr_fail(err, DR_ERR_IO, "%s: is not a zip archive, or only one part of a split one", path);
    /* A file that is no dataset is a config, whatever its name. */
    return st == DR_ERR_DATA && !dr_is_folder(path) ? dr_config_load(config, path, err) : st;
}

dr_status dr_config_use_preset(dr_config *config, const char *name, dr_error *err) {
    return dr_preset_find(name, &config->preset, err);
}

dr_status dr_config_set_output(dr_config *config, const char *path, dr_error *err) {
    if (!path[0]) return dr_fail(err, DR_ERR_ARGUMENT, "the output's path is empty");
    config->output = dr_arena_strdup(&config->arena, dr_hide_secrets(path));
    return dr_arena_status(&config->arena, err);
}

static dr_status lay_over(const dr_config *config, dr_arena *arena, dr_value *base, dr_error *err) {
    base->file = config->layers.count && config->layers.items[0]->line ? config->layers.items[0]->file : "config";
    for (size_t i = 0; i < config->layers.count; i++) DR_TRY(dr_value_merge(arena, base, config->layers.items[i], err));
    return DR_OK;
}

dr_status dr_config_merge(const dr_config *config, dr_arena *arena, dr_value **out, dr_error *err) {
    dr_value *user = *out = dr_value_add(arena, NULL, NULL, DR_VALUE_MAP);
    if (!user) return dr_fail_nomem(err);
    DR_TRY(lay_over(config, arena, user, err));
    if (!config->preset) return DR_OK;
    DR_TRY(dr_preset_layer(config->preset, user, config->folder, arena, out, err));
    return lay_over(config, arena, *out, err);
}
