/* mine.*: results that minions keep on the master for one another. Without a master, a file stands in for it. */
#include "agent/modules/other_masters.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/msgpack.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/core/function.h"
#include "states/core/lookup.h"
#include "states/facts/match/match.h"
#include "states/host/turn.h"
#include "states/job/opts.h"
#include "states/job/upstream.h"

#define ACL_MARK "__saltmine_acl__"
#define ACL_DATA "__data__"

static bool has_master(const struct call *call)
{
    return call->job->upstream->ask != NULL;
}

static int tell_master(struct call *call, const char *command, struct value *fields, struct value **ret,
                       struct err *err)
{
    struct upstream *upstream = call->job->upstream;
    struct value *answer;
    if (upstream->ask(upstream, call->arena, command, fields, &answer, err) < 0)
        return -1;
    dict_set_string(fields, "cmd", command);
    copy_to_other_masters(call->job, call->arena, fields);
    *ret = value_bool(true);
    return 0;
}

/* Salt's own file, which holds the mine under the key mine_cache. */
static const char *store_path(const struct call *call)
{
    return path_join(call->arena, opts_text(call->job->opts, "cachedir"), "datastore");
}

/* A garbled store is an empty one, as any file in the cache may be lost. */
static int store_read(const struct call *call, struct value **ret, struct err *err)
{
    struct value *bytes;
    struct value *store = NULL;
    if (fs_read_file(call->arena, store_path(call), FS_READ_MAX, &bytes, err) == 0)
        (void)msgpack_decode(call->arena, bytes->text, bytes->length, &store, err);
    else if (err->kind != ERR_MISSING)
        return -1;
    err_clear(err);
    *ret = value_is(store, V_DICT) ? store : dict_new(call->arena);
    return 0;
}

static int store_write(const struct call *call, const struct value *store, struct value **ret, struct err *err)
{
    const struct value *bytes = msgpack_bytes(call->arena, store);
    *ret = value_bool(true);
    if (fs_make_folders(path_dirname(call->arena, store_path(call)), 0700, err) < 0)
        return -1;
    return fs_save_private(store_path(call), bytes->text, bytes->length, 0600, false, err);
}

static int save_on_master(struct call *call, struct value *data, bool clear, struct value **ret, struct err *err)
{
    struct value *fields = dict_new(call->arena);
    dict_set(fields, "data", data);
    dict_set_bool(fields, "clear", clear);
    if (tell_master(call, "_mine", fields, ret, err) == 0)
        return 0;
    /* The handler of Salt 3008 raises whenever `clear` is set. */
    if (!clear || tell_master(call, "_mine_flush", dict_new(call->arena), ret, err) < 0)
        return -1;
    dict_set_bool(fields, "clear", false);
    return tell_master(call, "_mine", fields, ret, err);
}

static int save_results(struct call *call, struct value *data, bool clear, struct value **ret, struct err *err)
{
    if (has_master(call))
        return save_on_master(call, data, clear, ret, err);
    struct value *store;
    if (turn_take(call->job, store_path(call), err) < 0 || store_read(call, &store, err) < 0)
        return -1;
    if (clear)
        dict_remove(store, "mine_cache");
    dict_update(dict_child(store, "mine_cache"), data);
    return store_write(call, store, ret, err);
}

/* Takes mine_function, allow_tgt and allow_tgt_type out of `keywords`. A failure is logged, and adds nothing. */
static bool collect_result(struct call *call, const char *alias, const struct value *positional, struct value *keywords,
                           struct value *data)
{
    struct err err = { .arena = call->arena };
    const struct value *function = dict_remove(keywords, "mine_function");
    struct value *allowed = dict_remove(keywords, "allow_tgt");
    struct value *allowed_type = dict_remove(keywords, "allow_tgt_type");
    struct invocation invocation = { value_truthy(function) ? value_str(call->arena, function) : alias, positional,
                                     keywords, ORIGIN_STATE };
    struct value *result;
    int retcode = call->job->retcode;
    int status = function_call(call->job, call->arena, &invocation, &result, &err);
    call->job->retcode = retcode;
    if (status < 0) {
        log_error("The mine's function %s failed: %s", invocation.name, err.text);
        return false;
    }
    if (!value_truthy(allowed)) {
        dict_set(data, alias, result);
        return true;
    }
    struct value *guarded = dict_child(data, alias);
    dict_set(guarded, ACL_DATA, result);
    dict_set_int(guarded, ACL_MARK, 1);
    dict_set(guarded, "allow_tgt", allowed);
    if (value_truthy(allowed_type))
        dict_set(guarded, "allow_tgt_type", allowed_type);
    return true;
}

/* A definition is a mapping of keywords, or a list of arguments and such mappings. */
static struct value *split_definition(struct arena *arena, const struct value *definition, struct value *positional)
{
    struct value *keywords = dict_new(arena);
    dict_update(keywords, definition);
    LIST_EACH (item, definition) {
        if (value_is(item, V_DICT))
            dict_update(keywords, item);
        else
            list_add(positional, item);
    }
    return keywords;
}

static int configured_functions(struct call *call, struct value **ret, struct err *err)
{
    struct invocation merge = { "config.merge", list_of_strings(call->arena, "mine_functions", NULL), NULL,
                                ORIGIN_STATE };
    return function_call(call->job, call->arena, &merge, ret, err);
}

struct update_args {
    bool clear;
    struct value *mine_functions;
};

static const struct param update_params[] = {
    PARAM(update_args, clear, P_BOOL, .doc = "Drop what the mine holds for this minion first."),
    PARAM(update_args, mine_functions, P_ANY, .doc = "The functions to run, in place of the configured ones."),
};

static int mine_update(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct update_args *args = bound;
    struct value *functions = args->mine_functions;
    if (!value_truthy(functions) && configured_functions(call, &functions, err) < 0)
        return -1;
    if (list_length(functions) == 0 && dict_length(functions) == 0)
        return 0;
    struct value *data = dict_new(call->arena);
    LIST_EACH (name, functions)
        collect_result(call, value_str(call->arena, name), NULL, dict_new(call->arena), data);
    DICT_EACH (pair, functions) {
        struct value *positional = list_new(call->arena);
        collect_result(call, value_str(call->arena, pair->key), positional,
                       split_definition(call->arena, pair->value, positional), data);
    }
    return save_results(call, data, args->clear, ret, err);
}

static int mine_valid(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *functions;
    if (configured_functions(call, &functions, err) < 0)
        return -1;
    if (dict_length(functions) > 0)
        *ret = dict_new(call->arena);
    DICT_EACH (pair, functions) {
        const char *alias = value_str(call->arena, pair->key);
        struct value *arguments = list_new(call->arena);
        struct value *keywords = split_definition(call->arena, pair->value, arguments);
        const char *function = value_text(dict_remove(keywords, "mine_function"));
        if (!lookup_exists(call->job, NAME_FUNCTION, function ? function : alias))
            continue;
        dict_remove(keywords, "allow_tgt");
        dict_remove(keywords, "allow_tgt_type");
        DICT_EACH (keyword, keywords) {
            list_add(arguments, dict_new(call->arena));
            dict_put(arguments->items[arguments->length - 1], keyword->key, keyword->value);
        }
        if (function)
            dict_set(dict_child(*ret, alias), function, arguments);
        else
            dict_set(*ret, alias, pair->value);
    }
    return 0;
}

struct send_args {
    const char *name;
    struct value *args, *kwargs;
};

static const struct param send_params[] = {
    PARAM(send_args, name, P_STRING, .required = true,
          .doc = "The function, or with mine_function a name for its result."),
    PARAM(send_args, args, P_REST, .doc = "Its arguments."),
    PARAM(send_args, kwargs, P_KEYWORDS, .doc = "Its keywords, and mine_function, allow_tgt and allow_tgt_type."),
};

static int mine_send(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct send_args *args = bound;
    struct value *data = dict_new(call->arena);
    *ret = value_bool(false);
    if (!collect_result(call, args->name, args->args, args->kwargs, data))
        return 0;
    return save_results(call, data, false, ret, err);
}

struct get_args {
    struct value *tgt, *fun;
    const char *tgt_type;
    bool exclude_minion;
};

static const struct param get_params[] = {
    PARAM(get_args, tgt, P_ANY, .required = true, .doc = "Whose results to get."),
    PARAM(get_args, fun, P_ANY, .required = true, .doc = "A name in the mine, or several."),
    PARAM(get_args, tgt_type, P_STRING, .alias = "expr_form", .fallback = "glob", .doc = "The kind of target."),
    PARAM(get_args, exclude_minion, P_BOOL, .doc = "Leave this minion's own result out."),
};

static int get_locally(struct call *call, const struct get_args *args, const char *id, struct value *found,
                       struct err *err)
{
    bool meant;
    if (match_target(call->job, call->arena, args->tgt_type, args->tgt, NULL, &meant, err) < 0)
        return -1;
    struct value *store;
    if (store_read(call, &store, err) < 0)
        return -1;
    const struct value *mine = meant ? dict_get(store, "mine_cache") : NULL;
    const struct value *names = value_text(args->fun) ? text_split(call->arena, args->fun->text, ",") : args->fun;
    LIST_EACH (name, names) {
        struct value *result = dict_lookup(mine, name);
        result = dict_get(result, ACL_MARK) ? dict_get(result, ACL_DATA) : result;
        bool several = names == args->fun || names->length > 1;
        if (result)
            dict_set(several ? dict_child(found, value_str(call->arena, name)) : found, id, result);
    }
    return 0;
}

static int mine_get(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct get_args *args = bound;
    struct upstream *upstream = call->job->upstream;
    const char *id = value_str(call->arena, dict_get(call->job->opts, "id"));
    if (!has_master(call)) {
        *ret = dict_new(call->arena);
        return get_locally(call, args, id, *ret, err);
    }
    struct value *fields = dict_new(call->arena);
    dict_set(fields, "tgt", args->tgt);
    dict_set(fields, "fun", args->fun);
    dict_set_string(fields, "tgt_type", args->tgt_type);
    if (upstream->ask(upstream, call->arena, "_mine_get", fields, ret, err) < 0)
        return -1;
    if (args->exclude_minion && value_is(*ret, V_DICT))
        dict_remove(*ret, id);
    return 0;
}

static const struct param delete_params[] = {
    PARAM_NAMED(send_args, name, "fun", P_STRING, .required = true, .doc = "The name in the mine."),
};

static int mine_delete(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct send_args *args = bound;
    if (has_master(call)) {
        struct value *fields = dict_new(call->arena);
        dict_set_string(fields, "fun", args->name);
        return tell_master(call, "_mine_delete", fields, ret, err);
    }
    struct value *store;
    if (turn_take(call->job, store_path(call), err) < 0 || store_read(call, &store, err) < 0)
        return -1;
    dict_remove(dict_child(store, "mine_cache"), args->name);
    return store_write(call, store, ret, err);
}

static int mine_flush(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (has_master(call))
        return tell_master(call, "_mine_flush", dict_new(call->arena), ret, err);
    return save_results(call, dict_new(call->arena), true, ret, err);
}

static const struct function mine_functions[] = {
    { "mine.update", mine_update, SIGNATURE(update_args, update_params),
      .doc = "Run the mine_functions, and put their results in the mine." },
    { "mine.send", mine_send, SIGNATURE(send_args, send_params), .doc = "Put one function's result in the mine." },
    { "mine.get", mine_get, SIGNATURE(get_args, get_params), .doc = "Return what minions have put in the mine." },
    { "mine.delete", mine_delete, SIGNATURE(send_args, delete_params), .doc = "Remove one result from the mine." },
    { "mine.flush", mine_flush, .doc = "Remove all of this minion's results from the mine." },
    { "mine.valid", mine_valid, .doc = "List the mine_functions that exist." },
};
REGISTER_FUNCTIONS(mine_functions);
