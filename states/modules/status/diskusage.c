/* status.diskusage: total and available bytes, by path or by type of filesystem. */
#include "common/text/glob.h"
#include "states/core/function.h"
#include "states/facts/filesystems.h"

struct diskusage_args {
    struct value *list;
};

static const struct param diskusage_params[] = {
    PARAM_NAMED(diskusage_args, list, "args", P_REST, .doc = "Paths, and globs of filesystem types. None means all."),
};

static void add_bytes(struct value *report, const char *path)
{
    struct filesystem filesystem;
    if (!filesystem_measure(path, &filesystem))
        return;
    const struct statvfs *space = &filesystem.space;
    dict_set_int(dict_child(report, path), "available", (int64_t)((uint64_t)space->f_bavail * space->f_frsize));
    dict_set_int(dict_child(report, path), "total", (int64_t)((uint64_t)space->f_blocks * space->f_frsize));
}

static int status_diskusage(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct diskusage_args *args = bound;
    const struct value *wanted = args->list->length ? args->list : list_of_strings(call->arena, "*", NULL);
    struct value *mounts;
    if (filesystems_list(call->arena, &mounts, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (word, wanted) {
        if (word->type != V_STRING)
            return err_set_kind(err, ERR_USAGE, "a path or type must be text, not %s", value_type_name(word));
        if (*word->text == '/')
            add_bytes(*ret, word->text);
        DICT_EACH (mount, mounts) {
            if (glob_match(word->text, mount->value->items[1]->text))
                add_bytes(*ret, mount->key->text);
        }
    }
    return 0;
}

static const struct function diskusage_functions[] = {
    { "status.diskusage", status_diskusage, SIGNATURE(diskusage_args, diskusage_params),
      .doc = "Return total and available bytes.", .asks_running_host = true },
};
REGISTER_FUNCTIONS(diskusage_functions);
