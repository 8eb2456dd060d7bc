/* match.*: the matchers, for templates and for trying a target. */
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/facts/data.h"
#include "states/facts/match/matcher.h"

struct match_args {
    struct value *tgt;
    struct value *lookup;
    struct value *merge;
    struct value *fallback;
    struct value *pairs;
    const char *minion_id;
    const char *delimiter;
    const char *tgt_type;
    bool merge_lists;
};

static const struct param plain_params[] = {
    PARAM(match_args, tgt, P_ANY, .required = true, .doc = "The target."),
};

static const struct param id_params[] = {
    PARAM(match_args, tgt, P_ANY, .required = true, .doc = "The target."),
    PARAM(match_args, minion_id, P_STRING, .doc = "An id to try in place of this minion's."),
};

static const struct param data_params[] = {
    PARAM(match_args, tgt, P_ANY, .required = true, .doc = "The key and the value, as in os:Debian."),
    PARAM(match_args, delimiter, P_STRING, .fallback = ":", .doc = "What stands between the parts."),
};

static const struct param search_params[] = {
    PARAM(match_args, lookup, P_DICT, .required = true, .doc = "Lists of targets, by key."),
    PARAM(match_args, tgt_type, P_STRING, .fallback = "compound", .doc = "The type of the targets."),
    PARAM(match_args, minion_id, P_STRING, .doc = "An id to try in place of this minion's."),
};

static const struct param filter_params[] = {
    PARAM(match_args, lookup, P_DICT, .required = true, .doc = "Values by target."),
    PARAM(match_args, tgt_type, P_STRING, .fallback = "compound", .doc = "The type of the targets."),
    PARAM(match_args, minion_id, P_STRING, .doc = "An id to try in place of this minion's."),
    PARAM(match_args, merge, P_DICT, .doc = "A mapping to merge over the value."),
    PARAM(match_args, merge_lists, P_BOOL, .doc = "Join lists in that merge."),
    PARAM_NAMED(match_args, fallback, "default", P_ANY, .fallback = "default",
                .doc = "The key to take when no target matches."),
};

static const struct param ifelse_params[] = {
    PARAM_NAMED(match_args, pairs, "args", P_REST,
                .doc = "Pairs of a target and a value, then the value for no match."),
    PARAM(match_args, tgt_type, P_STRING, .fallback = "compound", .doc = "The type of the targets."),
    PARAM(match_args, minion_id, P_STRING, .doc = "An id to try in place of this minion's."),
    PARAM(match_args, merge, P_DICT, .doc = "A mapping to merge over the value."),
    PARAM(match_args, merge_lists, P_BOOL, .doc = "Join lists in that merge."),
};

static int matches(struct call *call, const struct match_args *args, const char *type, const struct value *target,
                   struct err *err)
{
    const char *id = text_is_empty(args->minion_id) ? dict_text(call->job->opts, "id", "") : args->minion_id;
    struct matcher matcher = { call->job, call->arena, id, err };
    return match_by_type(&matcher, text_equal(type, "list_") ? "list" : type, target, args->delimiter);
}

static int match_one(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct match_args *args = bound;
    int matched = matches(call, args, text_after(call->function->name, "match."), args->tgt, err);
    *ret = value_bool(matched > 0);
    return matched < 0 ? -1 : 0;
}

static struct value *with_merge(const struct match_args *args, struct value *chosen)
{
    if (dict_length(args->merge) == 0)
        return chosen;
    if (value_is(chosen, V_DICT))
        data_update(chosen, value_copy(chosen->arena, args->merge), args->merge_lists);
    return value_is_none(chosen) ? args->merge : chosen;
}

static int match_filter_by(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct match_args *args = bound;
    DICT_EACH (pair, args->lookup) {
        if (value_equal(pair->key, args->fallback))
            continue;
        int matched = matches(call, args, args->tgt_type, pair->key, err);
        if (matched < 0)
            return -1;
        if (matched) {
            *ret = with_merge(args, pair->value);
            return 0;
        }
    }
    if (dict_lookup(args->lookup, args->fallback))
        *ret = dict_lookup(args->lookup, args->fallback);
    return 0;
}

static int match_search_by(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct match_args *args = bound;
    struct value *keys = list_new(call->arena);
    DICT_EACH (pair, args->lookup) {
        LIST_EACH (target, pair->value) {
            int matched = matches(call, args, args->tgt_type, target, err);
            if (matched < 0)
                return -1;
            if (matched)
                list_add(keys, pair->key);
        }
    }
    if (keys->length > 0)
        *ret = keys;
    return 0;
}

static int match_ifelse(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct match_args *args = bound;
    struct value *const *items = args->pairs->items;
    if (args->pairs->length % 2 == 0)
        return err_set(err, "The ifelse function must have an odd number of arguments!");
    for (size_t index = 0; index + 1 < args->pairs->length; index += 2) {
        int matched;
        if (value_is(items[index], V_BOOL))
            matched = items[index]->boolean;
        else
            matched = matches(call, args, args->tgt_type, items[index], err);
        if (matched < 0)
            return -1;
        if (matched) {
            *ret = with_merge(args, items[index + 1]);
            return 0;
        }
    }
    *ret = items[args->pairs->length - 1];
    return 0;
}

static const struct function match_functions[] = {
    { "match.glob", match_one, SIGNATURE(match_args, id_params), .doc = "Return whether the id matches a glob." },
    { "match.pcre", match_one, SIGNATURE(match_args, id_params),
      .doc = "Return whether the id matches a regular expression." },
    { "match.list", match_one, SIGNATURE(match_args, id_params), .doc = "Return whether the id is in a list." },
    { "match.compound", match_one, SIGNATURE(match_args, id_params),
      .doc = "Return whether a compound target matches." },
    { "match.grain", match_one, SIGNATURE(match_args, data_params), .doc = "Return whether a grain matches a glob." },
    { "match.grain_pcre", match_one, SIGNATURE(match_args, data_params),
      .doc = "Return whether a grain matches a regular expression." },
    { "match.pillar", match_one, SIGNATURE(match_args, data_params),
      .doc = "Return whether a pillar value matches a glob." },
    { "match.pillar_pcre", match_one, SIGNATURE(match_args, data_params),
      .doc = "Return whether a pillar value matches a regular expression." },
    { "match.ipcidr", match_one, SIGNATURE(match_args, plain_params),
      .doc = "Return whether the host has this address, or one in this network." },
    { "match.data", match_one, SIGNATURE(match_args, plain_params),
      .doc = "Return whether the minion's data store matches." },
    { "match.filter_by", match_filter_by, SIGNATURE(match_args, filter_params),
      .doc = "Return the value of the first target that matches." },
    { "match.search_by", match_search_by, SIGNATURE(match_args, search_params),
      .doc = "Return the keys that have a matching target, or None." },
    { "match.ifelse", match_ifelse, SIGNATURE(match_args, ifelse_params),
      .doc = "Return the value after the first target that matches." },
};
REGISTER_FUNCTIONS(match_functions);
