/* Salt's filters that look at this host. None of them changes it. */
#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "common/fs/stall.h"
#include "common/proc/proc.h"
#include "states/tree/jinja/filters/filters.h"

static struct value *filter_which(struct jinja *jinja, struct value **arg, int variant)
{
    return value_string_or_null(jinja->arena, value_truthy(arg[0]) ? proc_which(jinja->arena, arg[0]->text) : NULL);
}

static struct value *filter_get_uid(struct jinja *jinja, struct value **arg, int variant)
{
    if (value_is_none(arg[0]))
        return value_int(jinja->arena, geteuid());
    const struct passwd *user = getpwnam(arg[0]->text);
    if (user)
        return value_int(jinja->arena, user->pw_uid);
    return value_null();
}

static struct value *filter_file_hashsum(struct jinja *jinja, struct value **arg, int variant)
{
    const char *hex;
    if (fs_digest_file(jinja->arena, arg[1]->text, arg[0]->text, &hex, &jinja->cause) < 0)
        return jinja_fail_on_cause(jinja);
    return value_string(jinja->arena, hex);
}

static struct value *filter_is_empty(struct jinja *jinja, struct value **arg, int variant)
{
    struct stat status;
    return value_bool(fs_peek(arg[0]->text, FS_FOLLOW, &status) && status.st_size == 0);
}

/* A file that cannot be read is neither text nor binary. */
static struct value *filter_file_kind(struct jinja *jinja, struct value **arg, int is_binary)
{
    FS_WORKING_ON(arg[0]->text);
    char sample[TEXT_SAMPLE_SIZE];
    struct err ignored = { .arena = jinja->arena };
    AUTO_CLOSE int fd = open(arg[0]->text, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    ssize_t length = fd < 0 ? -1 : fs_read_full(fd, sample, sizeof sample, arg[0]->text, &ignored);
    return value_bool(length >= 0 && text_looks_binary(sample, (size_t)length) == is_binary);
}

/* Follows links, and enters each folder once. */
static struct value *filter_list_files(struct jinja *jinja, struct value **arg, int variant)
{
    struct arena *arena = jinja->arena;
    struct value *paths = list_of_strings(arena, arg[0]->text, NULL);
    struct value *entered = dict_new(arena);
    LIST_EACH (path, paths) {
        struct stat status;
        if (!jinja_spend(jinja, 100))
            return NULL;
        if (!fs_peek(path->text, FS_FOLLOW, &status) || !S_ISDIR(status.st_mode))
            continue;
        const char *identity = arena_printf(arena, "%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
        if (dict_get(entered, identity))
            continue;
        struct value *names = NULL;
        if (fs_list_folder(arena, path->text, &names, &jinja->cause) < 0 && jinja->cause.kind != ERR_MISSING)
            return jinja_fail_on_cause(jinja);
        err_clear(&jinja->cause);
        dict_set_bool(entered, identity, true);
        LIST_EACH (name, names)
            list_add_string(paths, path_join(arena, path->text, name->text));
    }
    return paths;
}

static const struct builtin host_filters[] = {
    OUTSIDE("which", filter_which, 0, "exe: str=None"),
    OUTSIDE("get_uid", filter_get_uid, 0, "user: str=None"),
    OUTSIDE("file_hashsum", filter_file_hashsum, 0, "path: str, form: str='sha256', chunk_size: int=None"),
    OUTSIDE("is_empty", filter_is_empty, 0, "filename: str"),
    OUTSIDE("is_text_file", filter_file_kind, false, "path: str, blocksize: int=None"),
    OUTSIDE("is_bin_file", filter_file_kind, true, "path: str"),
    OUTSIDE("list_files", filter_list_files, 0, "directory: str"),
};
REGISTER_FILTERS(host_filters);
