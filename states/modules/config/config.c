/* config.*: one view of the settings, the grains and the pillar. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/glob.h"
#include "states/core/function.h"
#include "states/facts/data.h"
#include "states/facts/grains/grains.h"
#include "states/facts/pillar.h"
#include "states/facts/sdb.h"
#include "states/host/policy/policy.h"

/* The first that has a key wins. */
enum layer {
    LAYER_OPTS,
    LAYER_GRAINS,
    LAYER_PILLAR,
    LAYER_MASTER,
    LAYER_DEFAULTS,
    LAYER_COUNT
};

struct config_args {
    struct value *key;
    struct value *fallback;
    const char *delimiter;
    const char *merge;
    bool omit_opts;
    bool omit_grains;
    bool omit_pillar;
    bool omit_master;
    bool omit_all;
    bool wildcard;
};

static bool is_omitted(const struct config_args *args, enum layer layer)
{
    const bool omitted[LAYER_COUNT] = { args->omit_opts, args->omit_grains, args->omit_pillar, args->omit_master };
    return omitted[layer] || (args->omit_all && layer != LAYER_DEFAULTS);
}

static struct value *defaults(struct arena *arena)
{
    struct value *values = dict_new(arena);
    dict_set_string(values, "hosts.file", "/etc/hosts");
    dict_set_string(values, "aliases.file", "/etc/aliases");
    dict_set_string(values, "ca.cert_base_path", "/etc/pki");
    dict_set_string(values, "test.foo", "unconfigured");
    return values;
}

/* `*ret` may become NULL. */
static int read_layer(struct job *job, struct arena *arena, enum layer layer, struct value **ret, struct err *err)
{
    if (layer == LAYER_OPTS && sdb_resolve_settings(job, SDB_KNOWN_PROFILES, err) < 0)
        return -1;
    if (layer == LAYER_OPTS)
        *ret = policy_exposed_opts(job);
    else if (layer == LAYER_GRAINS)
        *ret = job_grains(job);
    else if (layer == LAYER_DEFAULTS)
        *ret = defaults(arena);
    else if (job_whole_pillar(job, ret, err) < 0)
        return -1;
    if (layer == LAYER_MASTER)
        *ret = dict_get(*ret, "master");
    return 0;
}

static struct value *first_part(struct arena *arena, struct value *key, const char *delimiter)
{
    if (value_is(key, V_LIST))
        return list_at(key, 0);
    if (text_is_empty(delimiter))
        return key;
    return list_at(text_split(arena, value_str(arena, key), delimiter), 0);
}

/* Salt's settings also hold the grains and the pillar. Those are read only for a key that starts with their name. */
static int read_settings_for(struct job *job, struct arena *arena, const struct config_args *args, struct value **ret,
                             struct err *err)
{
    struct value *first = first_part(arena, args->key, args->delimiter);
    struct value *member;
    if (!value_is_text(first, "grains") && !value_is_text(first, "pillar"))
        return read_layer(job, arena, LAYER_OPTS, ret, err);
    if (read_layer(job, arena, value_is_text(first, "grains") ? LAYER_GRAINS : LAYER_PILLAR, &member, err) < 0)
        return -1;
    *ret = dict_new(arena);
    dict_put(*ret, first, member);
    return 0;
}

/* Without a delimiter the key has one part. `*ret` may become NULL. */
static int look_in_layer(struct job *job, struct arena *arena, const struct config_args *args, enum layer layer,
                         struct value **ret, struct err *err)
{
    *ret = NULL;
    if (is_omitted(args, layer))
        return 0;
    /* Asking for one grain spares computing the others. */
    if (layer == LAYER_GRAINS) {
        if (args->delimiter)
            *ret = job_grain_at(job, arena, args->key, args->delimiter);
        else
            *ret = job_grain(job, value_str(arena, args->key));
        return 0;
    }
    struct value *data;
    int status;
    if (layer == LAYER_OPTS)
        status = read_settings_for(job, arena, args, &data, err);
    else
        status = read_layer(job, arena, layer, &data, err);
    if (status < 0)
        return -1;
    if (args->delimiter)
        *ret = data_lookup(arena, data, args->key, args->delimiter);
    else
        *ret = dict_lookup(data, args->key);
    return 0;
}

static int first_found(struct job *job, struct arena *arena, const struct config_args *args, struct value **ret,
                       struct err *err)
{
    *ret = NULL;
    for (enum layer layer = 0; layer < LAYER_COUNT && !*ret; layer++) {
        if (look_in_layer(job, arena, args, layer, ret, err) < 0)
            return -1;
    }
    return 0;
}

/* Only the key's first part is merged, which gives what merging whole layers would. */
static int all_merged(struct call *call, const struct config_args *args, struct value **ret, struct err *err)
{
    struct arena *arena = call->arena;
    const char *delimiter = text_is_empty(args->delimiter) ? ":" : args->delimiter;
    struct config_args top = *args;
    top.key = first_part(arena, args->key, delimiter);
    top.delimiter = NULL;
    struct value *merged = dict_new(arena);
    struct value *found = NULL;
    for (int layer = LAYER_COUNT - 1; top.key && layer >= 0; layer--) {
        if (look_in_layer(call->job, arena, &top, (enum layer)layer, &found, err) < 0)
            return -1;
        struct value *old = dict_lookup(merged, top.key);
        if (value_is(old, V_DICT) && value_is(found, V_DICT) && !text_equal(args->merge, "overwrite"))
            data_update(old, value_copy(arena, found), false);
        else if (found)
            dict_put(merged, top.key, value_copy(arena, found));
    }
    *ret = data_lookup(arena, merged, args->key, delimiter);
    return 0;
}

/* A value such as sdb://vault/secret stands for what a configured database holds. */
static int follow_sdb(struct call *call, struct value **value, struct err *err)
{
    const char *rest = value_is(*value, V_STRING) ? text_after((*value)->text, "sdb://") : NULL;
    if (!rest)
        return 0;
    const char *name = arena_copy(call->arena, rest, strcspn(rest, "/"));
    if (!dict_get(dict_get(call->job->opts, name), "driver") && !dict_get(dict_get(call->job->pillar, name), "driver"))
        return 0;
    struct invocation get = { "sdb.get", list_of_strings(call->arena, (*value)->text, NULL), NULL, ORIGIN_STATE };
    if (function_call(call->job, call->arena, &get, value, err) < 0)
        return err_note(err, "reading sdb://%s", rest);
    return 0;
}

static const struct param get_params[] = {
    PARAM(config_args, key, P_ANY, .required = true, .doc = "A key such as web:port."),
    PARAM_NAMED(config_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
    PARAM(config_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts."),
    PARAM(config_args, merge, P_STRING, .doc = "recurse or overwrite: merge what all places hold."),
    PARAM(config_args, omit_opts, P_BOOL, .doc = "Skip the settings."),
    PARAM(config_args, omit_pillar, P_BOOL, .doc = "Skip the pillar."),
    PARAM(config_args, omit_master, P_BOOL, .doc = "Skip the master's settings in the pillar."),
    PARAM(config_args, omit_grains, P_BOOL, .doc = "Skip the grains."),
};

static int config_get(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct config_args *args = bound;
    struct value *found;
    int status;
    if (args->merge)
        status = all_merged(call, args, &found, err);
    else
        status = first_found(call->job, call->arena, args, &found, err);
    if (status < 0 || follow_sdb(call, &found, err) < 0)
        return -1;
    if (!found)
        found = args->fallback;
    *ret = found ? found : value_string(call->arena, "");
    return 0;
}

static int all_matching(struct call *call, const struct config_args *args, struct value **ret, struct err *err)
{
    struct value *matching = dict_new(call->arena);
    struct value *data;
    for (int layer = LAYER_COUNT - 1; layer >= 0; layer--) {
        if (is_omitted(args, (enum layer)layer))
            continue;
        if (read_layer(call->job, call->arena, (enum layer)layer, &data, err) < 0)
            return -1;
        DICT_EACH (pair, data) {
            if (glob_match(value_str(call->arena, args->key), value_str(call->arena, pair->key)))
                dict_put(matching, pair->key, pair->value);
        }
    }
    *ret = matching->length || value_is_none(args->fallback) ? matching : args->fallback;
    return 0;
}

static const struct param option_params[] = {
    PARAM_NAMED(config_args, key, "value", P_ANY, .required = true, .doc = "A top-level key."),
    PARAM_NAMED(config_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
    PARAM(config_args, omit_opts, P_BOOL, .doc = "Skip the settings."),
    PARAM(config_args, omit_grains, P_BOOL, .doc = "Skip the grains."),
    PARAM(config_args, omit_pillar, P_BOOL, .doc = "Skip the pillar."),
    PARAM(config_args, omit_master, P_BOOL, .doc = "Skip the master's settings in the pillar."),
    PARAM(config_args, omit_all, P_BOOL, .doc = "Skip all of those."),
    PARAM(config_args, wildcard, P_BOOL, .doc = "The key is a glob: return a dict of all that match."),
};

static int config_option(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct config_args *args = bound;
    if (args->wildcard)
        return all_matching(call, args, ret, err);
    struct value *found;
    if (first_found(call->job, call->arena, args, &found, err) < 0)
        return -1;
    if (!found)
        found = value_is_none(args->fallback) ? value_string(call->arena, "") : args->fallback;
    *ret = found;
    return 0;
}

static const struct param merge_params[] = {
    PARAM_NAMED(config_args, key, "value", P_ANY, .required = true, .doc = "A top-level key."),
    PARAM_NAMED(config_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
    PARAM(config_args, omit_opts, P_BOOL, .doc = "Skip the settings."),
    PARAM(config_args, omit_master, P_BOOL, .doc = "Skip the master's settings in the pillar."),
    PARAM(config_args, omit_pillar, P_BOOL, .doc = "Skip the pillar."),
};

static int config_merge(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static const enum layer layers[] = { LAYER_OPTS, LAYER_MASTER, LAYER_PILLAR, LAYER_DEFAULTS };
    const struct config_args *args = bound;
    struct value *merged = NULL;
    struct value *found;
    for (size_t index = 0; index < ARRAY_LENGTH(layers); index++) {
        if (look_in_layer(call->job, call->arena, args, layers[index], &found, err) < 0)
            return -1;
        if (value_is_none(merged) && found) {
            merged = value_shallow_copy(call->arena, found);
        } else if (value_is(merged, V_LIST)) {
            list_extend(merged, found);
        } else if (value_is(merged, V_DICT) && value_is(found, V_DICT)) {
            found = value_shallow_copy(call->arena, found);
            dict_update(found, merged);
            merged = found;
        }
    }
    if (value_is_none(merged))
        merged = args->fallback;
    *ret = merged ? merged : value_string(call->arena, "");
    return 0;
}

static int config_items(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_shallow_copy(call->arena, policy_exposed_opts(call->job));
    return 0;
}

static const struct function config_functions[] = {
    { "config.get", config_get, SIGNATURE(config_args, get_params),
      .doc = "Return a value from the settings, the grains or the pillar, in that order." },
    { "config.option", config_option, SIGNATURE(config_args, option_params),
      .doc = "The same for a top-level key, which may hold colons." },
    { "config.merge", config_merge, SIGNATURE(config_args, merge_params),
      .doc = "Join the lists or dicts that the settings and the pillar have under a key." },
    { "config.items", config_items, .doc = "Return all settings." },
};
REGISTER_FUNCTIONS(config_functions);
