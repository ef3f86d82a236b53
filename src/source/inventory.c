/* Keeps listings by path and by inode, walks trees, and looks names up in them. */
#include "source/inventory.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/words.h"
#include "image/codec.h"

/* Links can reach one folder in more ways than there is time for. */
enum { MOST_VISITS = 16 };

dr_status dr_inventory_status(const dr_inventory *inventory, dr_error *err) {
    const dr_error *failure = &inventory->failure;
    return failure->status != DR_OK ? dr_fail(err, failure->status, "%s", failure->message)
                                    : dr_arena_status(&inventory->arena, err);
}

void dr_inventory_free(dr_inventory *inventory) {
    dr_names_free(&inventory->by_path);
    dr_names_free(&inventory->by_identity);
    dr_arena_free(&inventory->arena);
}

const char *dr_inventory_join(dr_inventory *inventory, const char *folder, const char *name) {
    return dr_arena_strdup(&inventory->arena, dr_path_join(folder, name).text);
}

size_t dr_path_depth(const char *path) {
    size_t depth = path[0] != 0;
    for (; *path; path++) depth += *path == '/';
    return depth;
}

bool dr_path_within(const char *path, const char *folder) {
    size_t length = strlen(folder);
    return length == 0 || (strncmp(path, folder, length) == 0 && (!path[length] || path[length] == '/'));
}

dr_path dr_folder_of(const char *path) {
    const char *name = dr_path_name(path);
    return dr_path_format("%.*s", (int)(name - path) - (name > path + 1), path);
}

/* ---- Folders */

/* The place of a key's contents, which holds NULL while the key is new. */
static dr_contents **slot_of(dr_inventory *inventory, dr_names *table, dr_bytes key) {
    uint32_t number;
    if (dr_inventory_status(inventory, NULL) != DR_OK ||
        dr_names_add_bytes(table, key, sizeof(dr_contents *), &number, &inventory->failure) != DR_OK)
        return NULL;
    return (dr_contents **)dr_name_value(table->list.items[number]);
}

static dr_contents *list(dr_inventory *inventory, const char *path, const char *full_path) {
    dr_contents *holds = dr_arena_alloc(&inventory->arena, 1, sizeof *holds);
    if (!holds || dr_poll_check(inventory->poll, &inventory->failure) != DR_OK) return &inventory->nothing;
    *holds = (dr_contents){.path = path, .exists = true, .is_denied = dr_is_denied(full_path, R_OK | X_OK)};
    if (!holds->is_denied)
        dr_folder_read(full_path, &inventory->arena, &holds->files, &holds->folders, &inventory->failure);
    size_t kept = 0;
    for (size_t i = 0; i < holds->folders.count; i++)
        if (!dr_streq(holds->folders.names[i], "__MACOSX") && !dr_streq(holds->folders.names[i], "lost+found"))
            holds->folders.names[kept++] = holds->folders.names[i];
    holds->folders.count = kept;
    for (size_t i = 0; i < holds->files.count; i++) holds->picture_count += dr_is_image_name(holds->files.names[i]);
    return holds;
}

static dr_contents *find_contents(dr_inventory *inventory, const char *path) {
    dr_path_info info;
    dr_error cause;
    dr_path full = dr_path_join(inventory->root, path);
    errno = 0;
    if (dr_path_stat(full.text, &info, &cause) != DR_OK) {
        /* A path from a label file may name anything. Only a failing disk or archive is an error here. */
        if (errno == EIO || cause.status == DR_ERR_NOMEM || (cause.status == DR_ERR_IO && !dr_is_on_disk(full.text)))
            inventory->failure = cause;
        return &inventory->nothing;
    }
    dr_bytes key = {.data = (const uint8_t *)info.identity, .size = sizeof info.identity};
    dr_contents **slot = info.kind == DR_PATH_FOLDER ? slot_of(inventory, &inventory->by_identity, key) : NULL;
    if (slot && !*slot) *slot = list(inventory, path, full.text);
    return slot ? *slot : &inventory->nothing;
}

dr_folder dr_inventory_folder(dr_inventory *inventory, const char *path) {
    if (dr_streq(path, ".")) path = "";
    dr_bytes key = {(const uint8_t *)path, strlen(path) + 1};
    int64_t number = dr_names_find_bytes(&inventory->by_path, key);
    if (number < 0) {
        dr_contents **slot = slot_of(inventory, &inventory->by_path, key);
        if (!slot) return (dr_folder){.path = "", .holds = &inventory->nothing};
        number = (int64_t)inventory->by_path.list.count - 1;
        *slot = find_contents(inventory, inventory->by_path.list.items[number]);
    }
    const char *kept = inventory->by_path.list.items[number];
    return (dr_folder){.path = kept, .holds = *(dr_contents **)dr_name_value(kept)};
}

dr_folder dr_inventory_subfolder(dr_inventory *inventory, const char *folder, const char *below) {
    dr_folder exact = dr_inventory_folder(inventory, dr_path_join(folder, below).text), found = exact;
    if (!exact.holds->exists) found = dr_inventory_folder(inventory, folder);
    for (const char *part = below; !exact.holds->exists && *part; part += *part == '/') {
        dr_path name = dr_path_format("%.*s", (int)strcspn(part, "/"), part);
        part += strlen(name.text);
        dr_folder next = dr_inventory_folder(inventory, dr_path_join(found.path, name.text).text);
        dr_listing present = found.holds->folders;
        ptrdiff_t match = next.holds->exists ? -1 : dr_match_word(name.text, present.names, present.count);
        if (match < 0 && !next.holds->exists) return exact;
        found = match < 0 ? next : dr_inventory_folder(inventory, dr_path_join(found.path, present.names[match]).text);
    }
    return found;
}

dr_status dr_inventory_require(const dr_inventory *inventory, dr_folder folder, dr_error *err) {
    if (!folder.holds->is_denied) return DR_OK;
    return dr_fail(err, DR_ERR_IO, "%s: cannot list: %s", dr_path_join(inventory->root, folder.path).text,
                   strerror(EACCES));
}

/* ---- Trees */

typedef DR_LIST(dr_folder) folder_list;

static bool leads_above_root(const dr_inventory *inventory, const char *path) {
    struct stat info;
    dr_path link = dr_path_join(inventory->root, path), target, root;
    return lstat(link.text, &info) == 0 && S_ISLNK(info.st_mode) && realpath(link.text, target.text) &&
           realpath(inventory->root, root.text) && dr_path_within(root.text + 1, target.text + 1);
}

/* Apart from walk(), so that its large paths are not on the stack for each level. */
__attribute__((noinline)) static dr_folder child_of(dr_inventory *inventory, dr_folder parent, const char *name) {
    dr_path path = dr_path_join(parent.path, name);
    return leads_above_root(inventory, path.text) ? parent : dr_inventory_folder(inventory, path.text);
}

static void walk(dr_inventory *inventory, dr_folder folder, folder_list *found) {
    dr_contents *holds = folder.holds;
    if (holds->walk != inventory->walks) holds->visits = 0;
    holds->walk = inventory->walks;
    if (!holds->exists || holds->is_open || ++holds->visits > MOST_VISITS) return;
    dr_folder *slot = DR_PUSH(found);
    inventory->arena.failed |= !slot;
    if (!slot) return;
    *slot = folder;
    holds->is_open = true;
    for (size_t i = 0; i < holds->folders.count && dr_path_depth(folder.path) < inventory->most_depth; i++)
        walk(inventory, child_of(inventory, folder, holds->folders.names[i]), found);
    holds->is_open = false;
}

dr_tree dr_inventory_tree(dr_inventory *inventory, const char *path) {
    dr_folder top = dr_inventory_folder(inventory, path);
    if (!top.path[0] && inventory->whole.count) return inventory->whole;
    folder_list found = {0};
    inventory->walks++;
    walk(inventory, top, &found);
    dr_tree tree = {.folders = dr_arena_copy(&inventory->arena, found.items, found.count, sizeof *found.items)};
    tree.count = tree.folders ? found.count : 0;
    free(found.items);
    if (!top.path[0]) inventory->whole = tree;
    return tree;
}

/* ---- Files */

bool dr_has_ending(const char *name, const char *ending) {
    return ending ? dr_ends_with_nocase(name, ending) : dr_is_image_name(name);
}

dr_listing dr_inventory_files(dr_inventory *inventory, dr_folder folder, const char *ending) {
    dr_listing all = folder.holds->files, chosen = {0};
    size_t count = 0;
    for (size_t i = 0; i < all.count; i++) count += dr_has_ending(all.names[i], ending);
    if (count == all.count) return all;
    chosen.names = (const char **)dr_arena_alloc(&inventory->arena, count, sizeof *chosen.names);
    for (size_t i = 0; chosen.names && i < all.count; i++)
        if (dr_has_ending(all.names[i], ending)) chosen.names[chosen.count++] = all.names[i];
    return chosen;
}

typedef int (*name_comparison)(const char *, const char *, size_t);

/* The first place of `order` (NULL: the listing's own) whose name is not before `length` bytes of `start`. */
static size_t first_from(dr_listing files, const uint32_t *order, name_comparison compare, const char *start,
                         size_t length) {
    size_t low = 0, high = files.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare(files.names[order ? order[middle] : middle], start, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool dr_inventory_has_file(dr_inventory *inventory, const char *path) {
    const char *name = dr_path_name(path);
    /* Listings leave such names out. */
    if (name[0] == '.') return dr_is_file(dr_path_join(inventory->root, path).text);
    dr_listing files = dr_inventory_folder(inventory, dr_folder_of(path).text).holds->files;
    size_t place = first_from(files, NULL, strncmp, name, strlen(name) + 1);
    return place < files.count && dr_streq(files.names[place], name);
}

static dr_stem_match find_stem(dr_listing files, const uint32_t *order, name_comparison compare, const char *name,
                               const char *ending) {
    dr_stem_match match = {.file = DR_NO_FILE};
    size_t stem = dr_path_stem_length(name), length = stem + 1;
    if (!name[stem]) return match;
    for (size_t i = first_from(files, order, compare, name, length); i < files.count; i++) {
        size_t file = order ? order[i] : i;
        if (compare(files.names[file], name, length) != 0) break;
        if (dr_path_stem_length(files.names[file]) != stem || !dr_has_ending(files.names[file], ending)) continue;
        match.is_shared = match.file != DR_NO_FILE;
        if (!match.is_shared) match.file = (ptrdiff_t)file;
    }
    return match;
}

dr_stem_match dr_find_stem(dr_folder folder, const char *name, const char *ending) {
    return find_stem(folder.holds->files, NULL, strncmp, name, ending);
}

static int by_name_nocase(const void *first, const void *second, void *names) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    int order = strcasecmp(((const char **)names)[a], ((const char **)names)[b]);
    return order ? order : DR_COMPARE(a, b);
}

dr_stem_match dr_find_stem_nocase(dr_inventory *inventory, dr_folder folder, const char *name, const char *ending) {
    dr_contents *holds = folder.holds;
    if (!holds->by_case) {
        holds->by_case = dr_arena_alloc(&inventory->arena, holds->files.count, sizeof *holds->by_case);
        if (!holds->by_case) return (dr_stem_match){.file = DR_NO_FILE};
        for (uint32_t i = 0; i < holds->files.count; i++) holds->by_case[i] = i;
        qsort_r(holds->by_case, holds->files.count, sizeof *holds->by_case, by_name_nocase, (void *)holds->files.names);
    }
    return find_stem(holds->files, holds->by_case, strncasecmp, name, ending);
}

void dr_inventory_take(dr_inventory *inventory, dr_folder folder, ptrdiff_t file) {
    dr_contents *holds = folder.holds;
    if (!holds->taken_in) holds->taken_in = dr_arena_alloc(&inventory->arena, holds->files.count, sizeof(uint32_t));
    if (holds->taken_in && file != DR_NO_FILE) holds->taken_in[file] = inventory->round;
}
