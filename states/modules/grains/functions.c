/* grains.*: reading grains. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/facts/data.h"
#include "states/facts/grains/grains.h"

struct get_args {
    struct value *key;
    struct value *fallback;
    const char *delimiter;
};

static const struct param get_params[] = {
    PARAM(get_args, key, P_ANY, .required = true, .doc = "A key such as ip4_interfaces:eth0."),
    PARAM_NAMED(get_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
    PARAM(get_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts."),
    PARAM_IGNORED(ordered, "dicts always keep their order"),
};

static struct value *grain_or(struct call *call, const struct value *key, struct value *fallback, const char *delimiter)
{
    struct value *found = job_grain_at(call->job, call->arena, key, delimiter);
    if (found)
        return found;
    return fallback ? fallback : value_string(call->arena, "");
}

static int grains_get(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct get_args *args = bound;
    if (grains_file_check(call->job, err) < 0)
        return -1;
    *ret = grain_or(call, args->key, args->fallback, args->delimiter);
    return 0;
}

struct key_args {
    struct value *key;
    struct value *value;
};

static const struct param has_params[] = {
    PARAM(key_args, key, P_ANY, .required = true, .doc = "A key such as ip4_interfaces:eth0."),
};

static int grains_has_value(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct key_args *args = bound;
    if (grains_file_check(call->job, err) < 0)
        return -1;
    *ret = value_bool(job_grain_at(call->job, call->arena, args->key, NULL) != NULL);
    return 0;
}

static const struct param equals_params[] = {
    PARAM(key_args, key, P_ANY, .required = true, .doc = "A key such as ip4_interfaces:eth0."),
    PARAM(key_args, value, P_ANY, .required = true, .doc = "What to compare it with, as text."),
};

static int grains_equals(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct key_args *args = bound;
    if (grains_file_check(call->job, err) < 0)
        return -1;
    const char *actual = value_str(call->arena, grain_or(call, args->key, NULL, NULL));
    *ret = value_bool(text_equal(actual, value_str(call->arena, args->value)));
    return 0;
}

static void sanitize(struct value *grains)
{
    static const struct {
        const char *grain;
        const char *stand_in;
    } names[] = {
        { "domain", "DOMAINNAME" }, { "fqdn", "MINION.DOMAINNAME" }, { "id", "MINION.DOMAINNAME" },
        { "host", "MINION" },       { "localhost", "MINION" },       { "nodename", "MINION" },
    };
    for (size_t index = 0; index < ARRAY_LENGTH(names); index++) {
        if (dict_get(grains, names[index].grain))
            dict_set_string(grains, names[index].grain, names[index].stand_in);
    }
    if (dict_text(grains, "serialnumber", NULL)) {
        char *serial = arena_strdup(grains->arena, dict_text(grains, "serialnumber", ""));
        size_t length = strlen(serial);
        size_t kept = length * 3 / 4;
        memset(serial + kept, 'X', length - kept);
        dict_set_string(grains, "serialnumber", serial);
    }
}

struct item_args {
    struct value *keys;
    struct value *fallback;
    const char *delimiter;
    bool sanitize;
};

static const struct param items_params[] = {
    PARAM(item_args, sanitize, P_BOOL, .doc = "Hide the host's names and serial number."),
};

static int grains_items(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct item_args *args = bound;
    *ret = value_shallow_copy(call->arena, job_grains(call->job));
    if (args->sanitize)
        sanitize(*ret);
    return 0;
}

static const struct param item_params[] = {
    PARAM(item_args, keys, P_REST, .doc = "Keys such as ip4_interfaces:eth0."),
    PARAM_NAMED(item_args, fallback, "default", P_ANY, .doc = "For a missing key, in place of the empty string."),
    PARAM(item_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates a key's parts."),
    PARAM(item_args, sanitize, P_BOOL, .doc = "Hide the host's names and serial number."),
    PARAM_EXTRAS_IGNORED,
};

static int grains_item(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct item_args *args = bound;
    if (grains_file_check(call->job, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (key, args->keys)
        dict_put(*ret, key, grain_or(call, key, args->fallback, args->delimiter));
    if (args->sanitize)
        sanitize(*ret);
    return 0;
}

static int grains_ls(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = dict_keys(call->arena, job_grains(call->job));
    list_sort(*ret);
    return 0;
}

static const struct param filter_params[] = {
    PARAM_NAMED(data_filter, choices, "lookup_dict", P_ANY, .required = true, .doc = "Globs, each with its value."),
    PARAM_NAMED(data_filter, key, "grain", P_ANY, .fallback = "os_family", .doc = "The grain to match them with."),
    PARAM(data_filter, merge, P_ANY, .doc = "A dict to lay over the choice."),
    PARAM_NAMED(data_filter, fallback, "default", P_ANY, .fallback = "default", .doc = "The key to use if none fits."),
    PARAM(data_filter, base, P_ANY, .doc = "The key of a dict to lay under the choice."),
};

static int grains_filter_by(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct data_filter *filter = bound;
    return data_filter_by(call->arena, filter, job_grain_at(call->job, call->arena, filter->key, NULL), ret, err);
}

static const struct function grains_functions[] = {
    { "grains.get", grains_get, SIGNATURE(get_args, get_params), .doc = "Return one grain." },
    { "grains.fetch", grains_get, SIGNATURE(get_args, get_params), .doc = "The same as grains.get." },
    { "grains.has_value", grains_has_value, SIGNATURE(key_args, has_params), .doc = "Say whether a grain exists." },
    { "grains.equals", grains_equals, SIGNATURE(key_args, equals_params), .doc = "Say whether a grain has a value." },
    { "grains.item", grains_item, SIGNATURE(item_args, item_params), .doc = "Return some grains, by key." },
    { "grains.items", grains_items, SIGNATURE(item_args, items_params), .doc = "Return all grains." },
    { "grains.ls", grains_ls, .doc = "List the names of all grains." },
    { "grains.filter_by", grains_filter_by, SIGNATURE(data_filter, filter_params),
      .doc = "Choose from a dict by a grain." },
};
REGISTER_FUNCTIONS(grains_functions);
