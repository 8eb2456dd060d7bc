#include "states/upstream/roots.h"

#include <dirent.h>
#include <glob.h>
#include <limits.h>
#include <sys/stat.h>

#include "common/fs/path.h"
#include "common/glob.h"
#include "common/log.h"
#include "common/repr.h"
#include "common/text.h"
#include "states/pillar.h"

/* An environment of this name stands for every other, and its folders may hold the word too. */
#define ANY_ENVIRONMENT "__env__"

struct roots {
    struct upstream upstream;
    struct arena *arena;
    const struct value *file_roots, *pillar_roots;
    struct value *folders; /* by environment, with their wildcards expanded */
};

static void add_folder(struct value *folders, const char *pattern)
{
    glob_t found;
    if (!glob_has_wildcards(pattern) || glob(pattern, 0, NULL, &found) != 0) {
        list_add_string(folders, pattern);
        return;
    }
    for (size_t index = 0; index < found.gl_pathc; index++)
        list_add_string(folders, found.gl_pathv[index]);
    globfree(&found);
}

static const struct value *folders_of(struct roots *roots, const char *saltenv)
{
    saltenv = saltenv ? saltenv : "base";
    struct value *folders = dict_get(roots->folders, saltenv);
    if (folders)
        return folders;
    folders = dict_child_list(roots->folders, saltenv);
    const struct value *configured = dict_get(roots->file_roots, saltenv);
    bool stands_in = !configured && !strchr(saltenv, '/') && !text_equal(saltenv, "..");
    LIST_EACH (folder, stands_in ? dict_get(roots->file_roots, ANY_ENVIRONMENT) : configured) {
        const char *pattern = value_str(roots->arena, folder);
        add_folder(folders, stands_in ? text_replace(roots->arena, pattern, ANY_ENVIRONMENT, saltenv) : pattern);
    }
    return folders;
}

/* The path without "." and "..", or NULL when it leaves the tree. */
static const char *path_within_tree(struct arena *arena, const char *path)
{
    if (*path == '/')
        return NULL;
    if (*path != '.' && !strstr(path, "/.") && !strstr(path, "//"))
        return path;
    struct value *parts = text_split(arena, path, "/"), *kept = list_new(arena);
    LIST_EACH (part, parts) {
        if (value_is_text(part, "..") && kept->length == 0)
            return NULL;
        if (value_is_text(part, ".."))
            list_remove(kept, kept->length - 1);
        else if (part->length > 0 && !value_is_text(part, "."))
            list_add(kept, part);
    }
    return text_join(arena, kept, "/");
}

static int find_file(struct roots *roots, struct arena *arena, const char *saltenv, const char *path, const char **ret,
                     struct stat *status, struct err *err)
{
    const char *relative = path_within_tree(arena, path);
    const struct value *folders = relative ? folders_of(roots, saltenv) : NULL;
    LIST_EACH (folder, folders) {
        const char *separator = text_ends_with(folder->text, "/") ? "" : "/";
        const char *full = text_concat(arena, folder->text, separator, relative, NULL);
        if (stat(full, status) < 0) {
            if (errno != ENOENT && errno != ENOTDIR)
                return err_sys(err, errno, "stat", full);
        } else if (S_ISREG(status->st_mode)) {
            *ret = full;
            return 0;
        }
    }
    return err_set_kind(err, ERR_MISSING, "Source file salt://%s not found in saltenv '%s'", path,
                        saltenv ? saltenv : "base");
}

static int roots_get_file(struct upstream *self, struct arena *arena, const char *saltenv, const char *path,
                          const char **local_path, struct err *err)
{
    struct stat status;
    return find_file((struct roots *)self, arena, saltenv, path, local_path, &status, err);
}

static int roots_file_mode(struct upstream *self, const char *saltenv, const char *path, unsigned *ret, struct err *err)
{
    struct roots *roots = (struct roots *)self;
    AUTO_ARENA struct arena *scratch = arena_scratch(roots->arena);
    struct stat status;
    const char *full;
    if (find_file(roots, scratch, saltenv, path, &full, &status, err) < 0)
        return -1;
    *ret = status.st_mode & ALLPERMS;
    return 0;
}

struct walk {
    struct arena *arena;
    enum listing what;
    const char *root, *prefix;
    struct value *found; /* a dict, so that a path in two roots counts once */
};

/* The folders that the walk is inside of, to notice a link that leads back to one. */
struct ancestor {
    const struct ancestor *parent;
    dev_t device;
    ino_t inode;
};

static void walk_note(const struct walk *walk, enum listing kind, const char *path, struct value *detail)
{
    if (kind == walk->what && text_starts_with(path, walk->prefix) && !dict_get(walk->found, path))
        dict_set(walk->found, path, detail);
}

/* Only links that stay in the tree count as links; the others stand for what they point to. */
static void walk_note_link(const struct walk *walk, const char *path, const char *full)
{
    char target[PATH_MAX];
    ssize_t length = readlink(full, target, sizeof target - 1);
    if (length < 0)
        return;
    target[length] = '\0';
    AUTO_FREE char *real_root = realpath(walk->root, NULL);
    AUTO_FREE char *real_target = realpath(full, NULL);
    const char *below = real_root && real_target ? text_after(real_target, real_root) : NULL;
    if (real_target ? below && (*below == '/' || !*below) : *target != '/')
        walk_note(walk, LISTING_SYMLINKS, path, value_string(walk->arena, target));
}

static void walk_folder(const struct walk *walk, const char *folder, const struct ancestor *parent);

static void walk_entry(const struct walk *walk, const char *path, unsigned char type, const struct ancestor *parent)
{
    if (type == DT_LNK || type == DT_UNKNOWN) {
        struct stat status;
        const char *full = arena_printf(walk->arena, "%s/%s", walk->root, path);
        if (walk->what == LISTING_SYMLINKS)
            walk_note_link(walk, path, full);
        type = stat(full, &status) == 0 && S_ISDIR(status.st_mode) ? DT_DIR : DT_REG;
    }
    if (type != DT_DIR) {
        walk_note(walk, LISTING_FILES, path, value_null());
    } else if (text_starts_with(path, walk->prefix) || text_starts_with(walk->prefix, path)) {
        walk_note(walk, LISTING_FOLDERS, path, value_null());
        walk_folder(walk, path, parent);
    }
}

/* While the prefix goes on below `folder`, the one name in it that can lead there. Otherwise NULL. */
static const char *name_towards_prefix(const struct walk *walk, const char *folder)
{
    const char *rest = *folder ? path_below(walk->prefix, folder) : walk->prefix;
    const char *slash = rest ? strchr(rest, '/') : NULL;
    return slash ? arena_copy(walk->arena, rest, (size_t)(slash - rest)) : NULL;
}

/* False for a name that stands for no entry of its own. */
static bool walk_name(const struct walk *walk, const char *folder, const char *name, unsigned char type,
                      const struct ancestor *here)
{
    if (!*name || text_equal(name, ".") || text_equal(name, ".."))
        return false;
    walk_entry(walk, text_concat(walk->arena, folder, *folder ? "/" : "", name, NULL), type, here);
    return true;
}

DEFINE_CLEANUP(DIR *, closedir);

static void walk_folder(const struct walk *walk, const char *folder, const struct ancestor *parent)
{
    const char *full = arena_printf(walk->arena, "%s/%s", walk->root, folder);
    AUTO(closedir) DIR *listing = opendir(full);
    struct stat status;
    if (!listing || fstat(dirfd(listing), &status) < 0) {
        if (errno != ENOENT)
            log_warning("cannot list %s: %s", full, strerror(errno));
        return;
    }
    for (const struct ancestor *above = parent; above; above = above->parent) {
        if (above->device == status.st_dev && above->inode == status.st_ino)
            return;
    }
    struct ancestor here = { .parent = parent, .device = status.st_dev, .inode = status.st_ino };
    const char *only = name_towards_prefix(walk, folder);
    if (only) {
        walk_name(walk, folder, only, DT_UNKNOWN, &here);
        return;
    }
    bool empty = true;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (walk_name(walk, folder, entry->d_name, entry->d_type, &here))
            empty = false;
    }
    if (empty && *folder)
        walk_note(walk, LISTING_EMPTY_FOLDERS, folder, value_null());
}

static int roots_list(struct upstream *self, struct arena *arena, enum listing what, const char *saltenv,
                      const char *prefix, struct value **ret, struct err *err)
{
    struct roots *roots = (struct roots *)self;
    if (what == LISTING_ENVIRONMENTS) {
        *ret = dict_keys(arena, roots->file_roots);
        list_sort(*ret);
        return 0;
    }
    struct walk walk = { .arena = arena, .what = what, .prefix = prefix ? prefix : "", .found = dict_new(arena) };
    const struct value *folders = folders_of(roots, saltenv);
    LIST_EACH (folder, folders) {
        walk.root = folder->text;
        walk_folder(&walk, "", NULL);
    }
    *ret = what == LISTING_SYMLINKS ? walk.found : dict_keys(arena, walk.found);
    if (what != LISTING_SYMLINKS)
        list_sort(*ret);
    return 0;
}

static int roots_pillar(struct upstream *self, struct arena *arena, const struct pillar_query *query,
                        struct value **ret, struct err *err)
{
    return pillar_compile(arena, ((struct roots *)self)->pillar_roots, query, ret, err);
}

struct upstream *roots_upstream(struct arena *arena, const struct value *file_roots, const struct value *pillar_roots)
{
    struct roots *roots = ARENA_NEW(arena, struct roots);
    *roots = (struct roots){
        .upstream = { .get_file = roots_get_file,
                      .file_mode = roots_file_mode,
                      .list = roots_list,
                      .pillar = roots_pillar },
        .arena = arena,
        .file_roots = file_roots,
        .pillar_roots = pillar_roots,
        .folders = dict_new(arena),
    };
    return &roots->upstream;
}
