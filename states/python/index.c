/* The names that a tree's own Python defines, kept on disk so that a lookup starts no Python. */
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "states/host/policy/policy.h"
#include "states/python/helper.h"

#define INDEX_VERSION 1
#define INDEX_FILE "extensions.index"

struct extension_index {
    bool known;
    struct value *names; /* by kind, a dict whose keys are the names; "NAME.*" stands for a whole module */
};

const char *extensions_folder(const struct job *job, struct arena *arena, const char *kind)
{
    return arena_printf(arena, "%s/%s", dict_text(job->opts, "extension_modules", ""), kind);
}

/* Salt names the settings of two kinds by a shorter word: render_dirs, disable_renders, returner_dirs. */
static const char *folders_setting(struct arena *arena, const char *kind)
{
    if (text_equal(kind, "renderers"))
        return "render_dirs";
    if (text_equal(kind, "returners"))
        return "returner_dirs";
    return arena_printf(arena, "%s_dirs", kind);
}

static bool is_disabled(const struct job *job, struct arena *arena, const char *kind, const char *file)
{
    const char *setting = arena_printf(arena, "disable_%s", text_equal(kind, "renderers") ? "renders" : kind);
    return list_contains_text(dict_get(job->opts, setting), arena_copy(arena, file, strcspn(file, ".")));
}

struct value *extensions_search_path(const struct job *job, struct arena *arena, const char *kind)
{
    struct value *folders = list_new(arena);
    LIST_EACH (parent, dict_get(job->opts, "module_dirs")) {
        const char *plain = path_join(arena, value_str(arena, parent), kind);
        const char *as_in_a_tree = arena_printf(arena, "%s/_%s", value_str(arena, parent), kind);
        list_insert(folders, 0, value_string(arena, fs_access(plain, F_OK) == 0 ? plain : as_in_a_tree));
    }
    list_add_string(folders, extensions_folder(job, arena, kind));
    LIST_EACH (folder, dict_get(job->opts, folders_setting(arena, kind)))
        list_add_string(folders, value_str(arena, folder));
    return folders;
}

static struct value *module_files(struct job *job, struct arena *arena, const char *kind)
{
    const struct value *folders = extensions_search_path(job, arena, kind);
    struct value *paths = list_new(arena);
    LIST_EACH (folder, folders) {
        struct err absent = { .arena = arena };
        struct value *entries = NULL;
        (void)fs_list_folder(arena, folder->text, &entries, &absent);
        LIST_EACH (entry, entries) {
            if (entry->text[0] != '_' && entry->text[0] != '.' && !is_disabled(job, arena, kind, entry->text))
                list_add_string(paths, path_join(arena, folder->text, entry->text));
        }
    }
    return paths;
}

/* Each file with its size and time. It tells whether an index is about these files, whoever synced them. */
static struct value *describe_files(struct job *job, struct arena *arena)
{
    struct value *files = list_new(arena);
    for (size_t kind = 0; kind < ARRAY_LENGTH(python_kind_names); kind++) {
        const struct value *paths = module_files(job, arena, python_kind_names[kind]);
        LIST_EACH (path, paths) {
            struct stat status = { 0 };
            (void)stat(path->text, &status);
            list_add(files, value_printf(arena, "%s %jd %jd.%ld", path->text, (intmax_t)status.st_size,
                                         (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
        }
    }
    return files;
}

/* Without Python nobody knows what a file defines, so it stands for its whole module rather than be passed over. */
static struct value *guess_names(struct job *job)
{
    struct value *names = dict_new(job->arena);
    for (size_t kind = 0; kind < ARRAY_LENGTH(python_kind_names); kind++) {
        const struct value *paths = module_files(job, job->arena, python_kind_names[kind]);
        LIST_EACH (path, paths) {
            const char *file = path_basename(path->text);
            const char *name = arena_printf(job->arena, "%.*s.*", (int)strcspn(file, "."), file);
            dict_set_bool(dict_child(names, python_kind_names[kind]), name, true);
        }
    }
    return names;
}

static struct value *read_index(struct job *job, const struct value *files)
{
    struct err unusable = { .arena = job->arena };
    struct value *bytes;
    struct value *stored;
    if (fs_read_file(job->arena, job_own_path(job, job->arena, INDEX_FILE), FS_READ_MAX, &bytes, &unusable) < 0 ||
        msgpack_decode(job->arena, bytes->text, bytes->length, &stored, &unusable) < 0)
        return NULL;
    bool current = dict_int(stored, "version", 0) == INDEX_VERSION && value_equal(dict_get(stored, "files"), files);
    return current ? dict_get(stored, "names") : NULL;
}

static struct value *write_index(struct job *job, struct value *files)
{
    struct arena *arena = job->arena;
    struct err err = { .arena = arena };
    struct value *names;
    if (python_ask(job, arena, python_request(arena, "index", "the tree's Python modules"), &names, &err) < 0) {
        log_warning("Loading the tree's Python modules: %s", err.text);
        return guess_names(job);
    }
    struct value *stored = dict_new(arena);
    dict_set_int(stored, "version", INDEX_VERSION);
    dict_set(stored, "files", files);
    dict_set(stored, "names", names);
    const struct value *bytes = msgpack_bytes(arena, stored);
    if (fs_make_folders(job_own_path(job, arena, ""), 0700, &err) < 0 ||
        fs_save_private(job_own_path(job, arena, INDEX_FILE), bytes->text, bytes->length, 0600, false, &err) < 0)
        log_warning("Saving the index of the tree's Python modules: %s", err.text);
    return names;
}

static bool may_have_extensions(struct job *job)
{
    static const char *const folder_settings[] = { "module_dirs", "states_dirs",   "grains_dirs",
                                                   "render_dirs", "returner_dirs", "beacons_dirs" };
    bool named = false;
    for (size_t index = 0; index < ARRAY_LENGTH(folder_settings); index++)
        named |= value_truthy(dict_get(job->opts, folder_settings[index]));
    return policy_allows_python() && (named || fs_access(dict_text(job->opts, "extension_modules", ""), F_OK) == 0);
}

static void load_index(struct job *job, struct extension_index *index, bool trust_stored)
{
    /* Set first: modules that load may call functions, which then look here. */
    *index = (struct extension_index){ .known = true };
    struct value *files = may_have_extensions(job) ? describe_files(job, job->arena) : NULL;
    if (list_length(files) == 0)
        return;
    index->names = trust_stored ? read_index(job, files) : NULL;
    if (!index->names)
        index->names = write_index(job, files);
}

void python_reindex(struct job *job)
{
    python_forget_modules();
    load_index(job, JOB_CACHE(job, struct extension_index), false);
}

void python_reload(struct job *job)
{
    if (helper_generation() != 0)
        python_reindex(job);
}

bool python_claims(struct job *job, enum name_kind kind, const char *name)
{
    struct extension_index *index = JOB_CACHE(job, struct extension_index);
    if (!index->known)
        load_index(job, index, true);
    const struct value *names = dict_get(index->names, python_kind_names[kind]);
    if (dict_length(names) == 0)
        return false;
    AUTO_ARENA struct arena *scratch = arena_scratch(job->arena);
    return dict_get(names, name) || dict_get(names, arena_printf(scratch, "%.*s.*", (int)strcspn(name, "."), name));
}

bool python_has_grains(struct job *job)
{
    const struct value *paths = may_have_extensions(job) ? module_files(job, job->arena, "grains") : NULL;
    LIST_EACH (path, paths) {
        if (text_ends_with(path->text, ".py") || fs_access(path_join(job->arena, path->text, "__init__.py"), F_OK) == 0)
            return true;
    }
    return false;
}

bool python_has_module_file(const struct value *opts, struct arena *arena, const char *name)
{
    const struct job bare = { .opts = value_shallow_copy(arena, opts) };
    const struct value *kinds = text_words(arena, "modules states grains renderers returners beacons utils");
    LIST_EACH (kind, kinds) {
        const struct value *folders = extensions_search_path(&bare, arena, kind->text);
        LIST_EACH (folder, folders) {
            const char *path = path_join(arena, folder->text, name);
            if (fs_access(path, F_OK) == 0 || fs_access(text_concat(arena, path, ".py", NULL), F_OK) == 0)
                return true;
        }
    }
    return false;
}
