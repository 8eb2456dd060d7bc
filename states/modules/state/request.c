/* state.request: a run that is shown now and applied later, when someone on the host says so. The file is Salt's. */
#include "common/codec/msgpack.h"
#include "common/fs/path.h"
#include "common/fs/private.h"
#include "common/fs/read.h"
#include "states/core/dry_run_words.h"
#include "states/core/function.h"
#include "states/host/turn.h"
#include "states/job/opts.h"

struct request_args {
    struct value *mods;
    struct value *keywords;
    const char *name;
    bool rehearse;
};

static const char *requests_path(const struct call *call)
{
    return path_join(call->arena, opts_text(call->job->opts, "cachedir"), "req_state.p");
}

static int load_requests(struct call *call, struct value **ret, struct err *err)
{
    const char *path = requests_path(call);
    struct value *packed;
    *ret = dict_new(call->arena);
    if (fs_read_file(call->arena, path, FS_READ_MAX, &packed, err) < 0)
        return err->kind == ERR_MISSING ? 0 : -1;
    if (msgpack_decode(call->arena, packed->text, packed->length, ret, err) < 0 || !value_is(*ret, V_DICT))
        return err_set(err, "%s is damaged; state.clear_request removes it", path);
    return 0;
}

/* Other jobs wait with their changes until this function has ended. */
static int load_requests_to_change(struct call *call, struct value **ret, struct err *err)
{
    if (turn_take(call->job, requests_path(call), err) < 0)
        return -1;
    return load_requests(call, ret, err);
}

static int save_requests(struct call *call, const struct value *requests, struct err *err)
{
    const char *path = requests_path(call);
    if (dict_length(requests) == 0)
        return unlink(path) < 0 && errno != ENOENT ? err_sys(err, errno, "unlink", path) : 0;
    const struct value *packed = msgpack_bytes(call->arena, requests);
    return fs_save_private(path, packed->text, packed->length, 0600, true, err);
}

static int apply(struct call *call, const char *function, struct value *mods, const struct value *keywords,
                 struct value **ret, struct err *err)
{
    struct value *positional = list_new(call->arena);
    list_add(positional, mods ? mods : value_null());
    return function_call(call->job, call->arena, &(struct invocation){ function, positional, keywords, call->origin },
                         ret, err);
}

static const struct param request_params[] = {
    PARAM(request_args, mods, P_ANY, .doc = "SLS names. Without any, the highstate."),
    PARAM(request_args, name, P_STRING, .fallback = "default", .doc = "A name for the request."),
    PARAM_NAMED(request_args, keywords, "kwargs", P_KEYWORDS, .doc = "Options of state.apply."),
};

static int state_request(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct request_args *args = bound;
    struct value *requests;
    struct value *request = dict_new(call->arena);
    dict_set_bool(args->keywords, "test", true);
    if (load_requests(call, &requests, err) < 0 ||
        apply(call, "state.test", args->mods, args->keywords, ret, err) < 0 ||
        load_requests_to_change(call, &requests, err) < 0)
        return -1;
    dict_set(request, "test_run", *ret);
    dict_set(request, "mods", args->mods ? args->mods : value_null());
    dict_set(request, "kwargs", args->keywords);
    dict_set(requests, args->name, request);
    return save_requests(call, requests, err);
}

static const struct param name_params[] = {
    PARAM(request_args, name, P_STRING, .doc = "The request; by default all."),
};

static int state_check_request(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct request_args *args = bound;
    if (load_requests(call, ret, err) < 0)
        return -1;
    if (args->name)
        *ret = dict_child(*ret, args->name);
    return 0;
}

static int state_clear_request(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct request_args *args = bound;
    struct value *requests = NULL;
    if (args->name && load_requests_to_change(call, &requests, err) < 0)
        return -1;
    *ret = value_bool(dict_length(requests) == 0 || dict_remove(requests, args->name));
    return save_requests(call, requests, err);
}

static const struct param run_params[] = {
    PARAM(request_args, name, P_STRING, .fallback = "default", .doc = "The request."),
    PARAM(request_args, rehearse, P_BOOL, .doc = "With test=True: rehearse the request, and keep it."),
    PARAM_NAMED(request_args, keywords, "kwargs", P_KEYWORDS, .doc = "Options of state.apply, over the request's."),
};

static int state_run_request(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct request_args *args = bound;
    struct value *requests;
    struct value *keywords = dict_new(call->arena);
    if (load_requests(call, &requests, err) < 0)
        return -1;
    const struct value *request = dict_remove(requests, args->name);
    *ret = dict_new(call->arena);
    if (!request)
        return 0;
    dict_update(keywords, dict_get(request, "kwargs"));
    dict_remove(keywords, "test");
    dict_update(keywords, args->keywords);
    dict_set_bool(keywords, "rehearse", args->rehearse);
    if (apply(call, "state.apply", dict_get(request, "mods"), keywords, ret, err) < 0)
        return -1;
    bool was_applied =
        value_is(*ret, V_DICT) && !dict_flag(keywords, "test", false) && !trial_among(call->arena, keywords, NULL);
    if (!was_applied)
        return 0;
    if (load_requests_to_change(call, &requests, err) < 0)
        return -1;
    dict_remove(requests, args->name);
    return save_requests(call, requests, err);
}

static const struct function request_functions[] = {
    { "state.request", state_request, SIGNATURE(request_args, request_params), .outputter = "highstate",
      .doc = "Make a dry run, and keep it for state.run_request." },
    { "state.check_request", state_check_request, SIGNATURE(request_args, name_params),
      .doc = "Return the kept requests." },
    { "state.clear_request", state_clear_request, SIGNATURE(request_args, name_params), .doc = "Drop kept requests." },
    { "state.run_request", state_run_request, SIGNATURE(request_args, run_params), .outputter = "highstate",
      .doc = "Apply a kept request, and drop it." },
};
REGISTER_FUNCTIONS(request_functions);
