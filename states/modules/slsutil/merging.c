/* defaults.*, and the slsutil functions that merge. */
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/codec/yaml.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/facts/data.h"
#include "states/job/upstream.h"

struct update_args {
    struct value *dest;
    struct value *source;
    bool recursive;
    bool merge_lists;
    bool in_place;
    bool convert_none;
};

static const struct param defaults_merge_params[] = {
    PARAM(update_args, dest, P_ANY, .required = true, .doc = "The dict to merge into."),
    PARAM_NAMED(update_args, source, "src", P_ANY, .required = true, .doc = "The dict that wins."),
    PARAM(update_args, merge_lists, P_BOOL, .doc = "Join lists, in place of replacing them."),
    PARAM(update_args, in_place, P_BOOL, .fallback = "true", .doc = "Change dest itself, not a copy."),
    PARAM(update_args, convert_none, P_BOOL, .fallback = "true", .doc = "Take None for an empty dict."),
};

static struct value *none_as_dict(struct arena *arena, const struct update_args *args, struct value *value)
{
    if (args->convert_none && value_is_none(value))
        return dict_new(arena);
    return value;
}

static struct value *destination(struct arena *arena, const struct update_args *args)
{
    if (args->in_place)
        return args->dest;
    return value_copy(arena, none_as_dict(arena, args, args->dest));
}

static int defaults_merge(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct update_args *args = bound;
    *ret = destination(call->arena, args);
    return data_merge_into(*ret, none_as_dict(call->arena, args, args->source), "recurse", args->merge_lists, err);
}

static const struct param defaults_update_params[] = {
    PARAM(update_args, dest, P_ANY, .required = true, .doc = "A dict of dicts."),
    PARAM_NAMED(update_args, source, "defaults", P_ANY, .required = true, .doc = "What each of them starts from."),
    PARAM(update_args, merge_lists, P_BOOL, .fallback = "true", .doc = "Join lists, in place of replacing them."),
    PARAM(update_args, in_place, P_BOOL, .fallback = "true", .doc = "Change dest itself, not a copy."),
    PARAM(update_args, convert_none, P_BOOL, .fallback = "true", .doc = "Take None for an empty dict."),
};

static int defaults_update(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct update_args *args = bound;
    struct arena *arena = call->arena;
    struct value *nodes = destination(arena, args);
    struct value *merged;
    if (nodes->type != V_DICT)
        return err_set(err, "dest must be a dict, not %s", value_type_name(nodes));
    DICT_EACH (node, nodes) {
        if (data_merge(arena, none_as_dict(arena, args, args->source), none_as_dict(arena, args, node->value),
                       "recurse", args->merge_lists, &merged, err) < 0)
            return -1;
        dict_put(nodes, node->key, merged);
    }
    *ret = nodes;
    return 0;
}

static const struct param deepcopy_params[] = {
    PARAM(update_args, source, P_ANY, .required = true, .doc = "What to copy."),
};

static int defaults_deepcopy(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct update_args *args = bound;
    *ret = value_copy(call->arena, args->source);
    return 0;
}

struct get_args {
    const char *key;
    struct value *fallback;
};

static const struct param defaults_get_params[] = {
    PARAM(get_args, key, P_STRING, .required = true, .doc = "The formula's folder, then a key: nginx:port."),
    PARAM_NAMED(get_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
};

/* `*ret` stays as it is when there is no such file. */
static int read_defaults(struct call *call, const char *formula, const char *format, struct value **ret,
                         struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    const char *name = arena_printf(call->arena, "%s/defaults.%s", formula, format);
    const char *path;
    struct value *text;
    if (upstream->get_file(upstream, call->arena, "base", name, &path, err) < 0)
        return err->kind == ERR_MISSING ? 0 : -1;
    if (fs_read_file(call->arena, path, FS_READ_MAX, &text, err) < 0)
        return -1;
    if (text_equal(format, "yaml"))
        return yaml_decode(call->arena, text->text, text->length, name, ret, err);
    return json_decode(call->arena, text->text, text->length, name, ret, err);
}

static int defaults_get(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct get_args *args = bound;
    size_t length = strcspn(args->key, ":");
    const char *formula = arena_copy(call->arena, args->key, length);
    struct value *data = NULL;
    if (read_defaults(call, formula, "yaml", &data, err) < 0 ||
        (!data && read_defaults(call, formula, "json", &data, err) < 0))
        return -1;
    if (!args->key[length] || !args->key[length + 1]) {
        *ret = data ? data : value_null();
        return 0;
    }
    struct value *found = data_get(call->arena, data, args->key + length + 1, NULL);
    if (!found)
        found = args->fallback;
    *ret = found ? found : value_string(call->arena, "");
    return 0;
}

static const struct param update_params[] = {
    PARAM(update_args, dest, P_ANY, .required = true, .doc = "The dict to change."),
    PARAM_NAMED(update_args, source, "upd", P_ANY, .required = true, .doc = "The dict that wins."),
    PARAM_NAMED(update_args, recursive, "recursive_update", P_BOOL, .fallback = "true",
                .doc = "Merge dicts within dicts too."),
    PARAM(update_args, merge_lists, P_BOOL, .doc = "Join lists, in place of replacing them."),
};

static int slsutil_update(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct update_args *args = bound;
    *ret = args->dest;
    return data_merge_into(args->dest, args->source, args->recursive ? "recurse" : "overwrite", args->merge_lists, err);
}

struct strategy_args {
    const char *name;
    bool merge_lists;
};

static const struct param strategy_params[] = {
    PARAM_NAMED(strategy_args, name, "strategy", P_STRING, .fallback = "smart",
                .doc = "smart, recurse, aggregate, overwrite or list."),
    PARAM_IGNORED(renderer, "smart always means recurse"),
    PARAM(strategy_args, merge_lists, P_BOOL, .doc = "Join lists, in place of replacing them."),
};

struct merge_args {
    struct value *obj_a;
    struct value *obj_b;
    struct value *lst;
    struct strategy_args strategy;
};

static const struct param merge_params[] = {
    PARAM(merge_args, obj_a, P_ANY, .required = true, .doc = "A dict."),
    PARAM(merge_args, obj_b, P_ANY, .required = true, .doc = "The dict that wins."),
    PARAM_GROUP(merge_args, strategy, strategy_params),
};

static int slsutil_merge(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct merge_args *args = bound;
    return data_merge(call->arena, args->obj_a, args->obj_b, args->strategy.name, args->strategy.merge_lists, ret, err);
}

static const struct param merge_all_params[] = {
    PARAM(merge_args, lst, P_LIST, .required = true, .doc = "Dicts; a later one wins."),
    PARAM_GROUP(merge_args, strategy, strategy_params),
};

static int slsutil_merge_all(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct merge_args *args = bound;
    *ret = dict_new(call->arena);
    LIST_EACH (item, args->lst) {
        if (data_merge_into(*ret, value_copy(call->arena, item), args->strategy.name, args->strategy.merge_lists, err) <
            0)
            return -1;
    }
    return 0;
}

static const struct function merging_functions[] = {
    { "defaults.merge", defaults_merge, SIGNATURE(update_args, defaults_merge_params),
      .doc = "Merge one dict into another." },
    { "defaults.update", defaults_update, SIGNATURE(update_args, defaults_update_params),
      .doc = "Give each dict within a dict the same defaults." },
    { "defaults.deepcopy", defaults_deepcopy, SIGNATURE(update_args, deepcopy_params),
      .doc = "Return a copy that shares nothing." },
    { "defaults.get", defaults_get, SIGNATURE(get_args, defaults_get_params),
      .doc = "Return a value from a formula's defaults.yaml or defaults.json." },
    { "slsutil.update", slsutil_update, SIGNATURE(update_args, update_params), .doc = "Merge one dict into another." },
    { "slsutil.merge", slsutil_merge, SIGNATURE(merge_args, merge_params), .doc = "Merge two dicts into a new one." },
    { "slsutil.merge_all", slsutil_merge_all, SIGNATURE(merge_args, merge_all_params),
      .doc = "Merge a list of dicts into a new one." },
};
REGISTER_FUNCTIONS(merging_functions);
