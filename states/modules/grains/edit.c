/* grains.set and its kin. */
#include "states/modules/grains/edit.h"

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/yaml.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/facts/data.h"
#include "states/host/edit.h"
#include "states/host/turn.h"
#include "states/host/write.h"

#define USE_FORCE "Use 'force=True' to overwrite."

static bool is_container(const struct value *value)
{
    return value_is(value, V_LIST) || value_is(value, V_DICT);
}

/* In a list, the name becomes a dict of its own unless one has it. */
static void put_in_list(struct value *list, const char *name, struct value *value)
{
    struct value *alone = dict_new(list->arena);
    dict_set(alone, name, value);
    bool placed = false;
    LIST_EACH (item, list) {
        placed = placed || value_is_text(item, name) || dict_get(item, name);
        if (value_is_text(item, name))
            list_set(list, item_index, alone);
        else if (dict_get(item, name))
            dict_set(item, name, value);
    }
    if (!placed)
        list_add(list, alone);
}

/* Turns `*value` into its parent, with it under `name`. */
static int wrap_in_parent(struct job *job, struct arena *arena, const struct grain_change *change,
                          const struct value *parent_parts, const char *name, struct value **value, struct err *err)
{
    const struct value *old = job_grain_at(job, arena, parent_parts, NULL);
    if (old && !is_container(old) && !value_is_text(old, name) && !change->force)
        return err_set(err, "The key '%s' value is '%s', which is different from the provided key '%s'. " USE_FORCE,
                       text_join(arena, parent_parts, change->delimiter), value_str(arena, old), name);
    struct value *parent = is_container(old) ? value_copy(arena, old) : dict_new(arena);
    if (parent->type == V_LIST)
        put_in_list(parent, name, *value);
    else if (change->destructive && value_is_none(*value))
        dict_remove(parent, name);
    else
        dict_set(parent, name, *value);
    *value = parent;
    return 0;
}

int grain_change_prepare(struct job *job, struct arena *arena, const struct grain_change *change, struct value **ret,
                         struct err *err)
{
    if (text_is_empty(change->delimiter))
        return err_set_kind(err, ERR_USAGE, "the delimiter is empty");
    struct value *parts = text_split(arena, change->key, change->delimiter);
    struct value *value = change->value;
    const struct value *old = job_grain_at(job, arena, parts, NULL);
    *ret = dict_new(arena);
    if (old && value_equal(old, value) && !(change->destructive && value_is_none(value)))
        return 0;
    if (is_container(old) && !change->force)
        return err_set(err, "The key '%s' exists but is a dict or a list. " USE_FORCE, change->key);
    if (!value_is_none(old) && is_container(value) && !change->force)
        return err_set(err, "The key '%s' exists and the given value is a dict or a list. " USE_FORCE, change->key);
    while (parts->length > 1) {
        const char *name = parts->items[parts->length - 1]->text;
        list_remove(parts, parts->length - 1);
        if (wrap_in_parent(job, arena, change, parts, name, &value, err) < 0)
            return -1;
    }
    dict_put(*ret, parts->items[0], value);
    return 0;
}

static void tell_daemon(struct host *host, bool refresh_pillar)
{
    struct value *keywords = dict_new(host->arena);
    struct value *ignored;
    dict_set_bool(keywords, "refresh_pillar", refresh_pillar);
    struct invocation refresh = { "saltutil.refresh_grains", NULL, keywords, ORIGIN_STATE };
    struct err err = { .arena = host->arena };
    if (function_call(host->job, host->arena, &refresh, &ignored, &err) < 0)
        log_warning("The daemon was not told of the new grains: %s", err.text);
}

/* A change is worked out from the job's own grains, which another job may have outdated. Returns whether it had. */
static bool catch_up(struct job *job, struct arena *arena, const struct value *stored, const struct value *grains)
{
    bool outdated = false;
    DICT_EACH (pair, grains) {
        const struct value *saved = dict_lookup(stored, pair->key);
        if (!saved || !value_text(pair->key) || dict_lookup(dict_get(job->opts, "grains"), pair->key))
            continue;
        const struct value *known = job_grain(job, pair->key->text);
        if (known && text_equal(value_repr(arena, known), value_repr(arena, saved)))
            continue;
        job_grain_set(job, value_copy(job->arena, pair->key), value_copy(job->arena, saved));
        outdated = true;
    }
    return outdated;
}

/* `*ret` stays as it is when there is no file. */
static int read_bytes(struct arena *arena, const char *path, struct value **ret, struct err *err)
{
    if (fs_read_file(arena, path, FS_READ_MAX, ret, err) < 0 && err->kind != ERR_MISSING)
        return -1;
    err_clear(err);
    return 0;
}

int grains_save(struct host *host, const struct value *grains, bool destructive, bool refresh_pillar, struct err *err)
{
    struct job *job = host->job;
    const char *path = grains_file_path(job, host->arena);
    struct value *old = NULL;
    struct value *stored;
    if (read_bytes(host->arena, path, &old, err) < 0 || grains_file_read(job, host->arena, &stored, err) < 0)
        return err_note(err, "Unable to read existing grains file");
    struct host_edit edit = { .path = path, .old = old, .new = value_string(host->arena, "") };
    if (catch_up(job, host->arena, stored, grains))
        return host_edit_begin(host, &edit, err) < 0 ? -1 : turn_outdated(job, path, err);
    dict_update(stored, grains);
    DICT_EACH (pair, grains) {
        if (destructive && value_is_none(pair->value))
            dict_delete(stored, pair->key);
    }
    struct buf text = { .arena = host->arena };
    if (yaml_encode(&text, stored, &(struct yaml_format){ YAML_STYLE_BLOCK, .sort_keys = true }, err) < 0 ||
        host_make_folders(host, dict_text(job->opts, "config_dir", "/etc/salt"), err) < 0)
        return err_note(err, "saving the grains");
    edit.new = buf_value(&text);
    if (host_edit_file(host, &edit, err) < 0)
        return err_note(err, "saving the grains");
    DICT_EACH (pair, grains) {
        job_grain_set(job, value_copy(job->arena, pair->key),
                      dict_lookup(stored, pair->key) ? value_copy(job->arena, pair->value) : NULL);
    }
    tell_daemon(host, refresh_pillar);
    return 0;
}

struct setval_args {
    struct value *grains;
    struct value *key;
    struct value *val;
    bool destructive;
    bool refresh_pillar;
};

static const struct param setvals_params[] = {
    PARAM(setval_args, grains, P_DICT, .required = true, .doc = "Names and their values."),
    PARAM(setval_args, destructive, P_BOOL, .doc = "A value of None removes the grain."),
    PARAM(setval_args, refresh_pillar, P_BOOL, .fallback = "true", .doc = "Have the daemon fetch its pillar again."),
};

static const struct param setval_params[] = {
    PARAM(setval_args, key, P_ANY, .required = true, .doc = "The grain's name."),
    PARAM(setval_args, val, P_ANY, .required = true, .doc = "Its value."),
    PARAM(setval_args, destructive, P_BOOL, .doc = "A value of None removes the grain."),
    PARAM(setval_args, refresh_pillar, P_BOOL, .fallback = "true", .doc = "Have the daemon fetch its pillar again."),
};

static int grains_setvals(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct setval_args *args = bound;
    if (is_container(args->key))
        return err_set_kind(err, ERR_USAGE, "a grain's name cannot be a %s", value_type_name(args->key));
    *ret = args->grains ? args->grains : dict_new(call->arena);
    if (args->key)
        dict_put(*ret, args->key, args->val);
    return grains_save(call->host, *ret, args->destructive, args->refresh_pillar, err);
}

static const struct param set_params[] = {
    PARAM(grain_change, key, P_STRING, .required = true, .doc = "A key such as roles:web."),
    PARAM_NAMED(grain_change, value, "val", P_ANY, .fallback = "", .doc = "Its value."),
    PARAM(grain_change, force, P_BOOL, .doc = "Replace a dict or list, or a plain value with one."),
    PARAM(grain_change, destructive, P_BOOL, .doc = "A value of None removes the key."),
    PARAM(grain_change, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts."),
};

static const struct param delval_params[] = {
    PARAM(grain_change, key, P_STRING, .required = true, .doc = "A key such as roles:web."),
    PARAM(grain_change, destructive, P_BOOL, .doc = "Remove the key too."),
    PARAM(grain_change, force, P_BOOL, .doc = "Even if it holds a dict or list."),
};

static const struct param delkey_params[] = {
    PARAM(grain_change, key, P_STRING, .required = true, .doc = "A key such as roles:web."),
    PARAM(grain_change, force, P_BOOL, .doc = "Even if it holds a dict or list."),
};

enum set_form {
    SET_VALUE,
    DELETE_VALUE,
    DELETE_KEY
};

static int grains_set(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct grain_change change = *(const struct grain_change *)bound;
    if (call->function->variant != SET_VALUE) {
        change.value = value_null();
        change.delimiter = ":";
        change.destructive = change.destructive || call->function->variant == DELETE_KEY;
    }
    struct err refusal = { .arena = call->arena };
    struct value *changes = dict_new(call->arena);
    if (grain_change_prepare(call->job, call->arena, &change, &changes, &refusal) == 0 && changes->length &&
        grains_save(call->host, changes, change.destructive, true, err) < 0)
        return -1;
    const char *comment = changes->length ? "" : "Grain is already set";
    *ret = dict_new(call->arena);
    dict_set_string(*ret, "comment", refusal.text ? refusal.text : comment);
    dict_set(*ret, "changes", changes);
    dict_set_bool(*ret, "result", !refusal.text);
    return 0;
}

struct list_args {
    const char *key;
    const char *delimiter;
    struct value *val;
    bool convert;
};

static int save_list(struct call *call, const struct list_args *args, struct value *list, struct value **ret,
                     struct err *err)
{
    struct grain_change change = { args->key, args->delimiter, list, .force = true };
    if (grain_change_prepare(call->job, call->arena, &change, ret, err) < 0)
        return -1;
    return grains_save(call->host, *ret, false, true, err);
}

/* A copy to change, or NULL when the grain is something other than a list. */
static struct value *read_list(struct call *call, const struct list_args *args)
{
    struct value *old = job_grain_at(call->job, call->arena, value_string(call->arena, args->key), args->delimiter);
    if (old && old->type != V_LIST && !args->convert)
        return NULL;
    struct value *list = list_new(call->arena);
    list_extend(list, old);
    if (!value_is_none(old) && !value_is(old, V_LIST))
        list_add(list, old);
    return list;
}

static const struct param append_params[] = {
    PARAM(list_args, key, P_STRING, .required = true, .doc = "The key of a list."),
    PARAM(list_args, val, P_ANY, .required = true, .doc = "An item, or a list of items."),
    PARAM(list_args, convert, P_BOOL, .doc = "First make a list of a grain that is none."),
    PARAM(list_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts."),
};

static int grains_append(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct list_args *args = bound;
    struct value *list = read_list(call, args);
    if (!list) {
        *ret = value_printf(call->arena, "The key %s is not a valid list", args->key);
        return 0;
    }
    if (list_contains(list, args->val)) {
        *ret = value_printf(call->arena, "The val %s was already in the list %s", value_str(call->arena, args->val),
                            args->key);
        return 0;
    }
    if (args->val->type == V_LIST)
        list_extend(list, args->val);
    else
        list_add(list, args->val);
    return save_list(call, args, list, ret, err);
}

static const struct param remove_params[] = {
    PARAM(list_args, key, P_STRING, .required = true, .doc = "The key of a list."),
    PARAM(list_args, val, P_ANY, .required = true, .doc = "The item."),
    PARAM(list_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts."),
};

static int grains_remove(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct list_args *args = bound;
    struct value *list = read_list(call, args);
    LIST_EACH (item, list) {
        if (value_equal(item, args->val)) {
            list_remove(list, item_index);
            return save_list(call, args, list, ret, err);
        }
    }
    if (list)
        *ret = value_printf(call->arena, "The val %s was not in the list %s", value_str(call->arena, args->val),
                            args->key);
    else
        *ret = value_printf(call->arena, "The key %s is not a valid list", args->key);
    return 0;
}

static const struct function edit_functions[] = {
    { "grains.setvals", grains_setvals, SIGNATURE(setval_args, setvals_params), .doc = "Save top-level grains." },
    { "grains.setval", grains_setvals, SIGNATURE(setval_args, setval_params), .doc = "Save a top-level grain." },
    { "grains.set", grains_set, SIGNATURE(grain_change, set_params), .doc = "Save a grain, or a key within one." },
    { "grains.delval", grains_set, SIGNATURE(grain_change, delval_params), .doc = "Set a grain to None.",
      .variant = DELETE_VALUE },
    { "grains.delkey", grains_set, SIGNATURE(grain_change, delkey_params), .doc = "Remove a static grain.",
      .variant = DELETE_KEY },
    { "grains.append", grains_append, SIGNATURE(list_args, append_params), .doc = "Add to a grain that is a list." },
    { "grains.remove", grains_remove, SIGNATURE(list_args, remove_params), .doc = "Take an item out of such a list." },
};
REGISTER_FUNCTIONS(edit_functions);
