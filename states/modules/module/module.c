/*
 * module.run and module.wait: an execution function as a state. In the old style `name` is the function and the other
 * arguments are its own; in the new style each argument is a function with a list of arguments.
 */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/core/keywords.h"
#include "states/core/lookup.h"
#include "states/core/state.h"
#include "states/host/policy/policy.h"

struct module_args {
    const char *name;
    struct value *keywords;
};

static const struct param module_params[] = {
    PARAM(module_args, name, P_STRING, .required = true, .doc = "In the old style, the function."),
    PARAM_NAMED(module_args, keywords, "kwargs", P_KEYWORDS,
                .doc = "Its arguments, with m_name for `name`; or functions, each with a list of arguments."),
};

static bool reports_success(const struct value *returned, unsigned depth)
{
    if (value_is(returned, V_BOOL))
        return returned->boolean;
    const struct value *result = dict_get(returned, "result");
    const struct value *retcode = dict_get(returned, "retcode");
    if ((value_is(result, V_BOOL) && !result->boolean) ||
        (retcode && (value_is_none(retcode) || value_truthy(retcode))))
        return false;
    DICT_EACH (pair, returned) {
        if (value_is(pair->value, V_DICT) && depth < VALUE_DEPTH_MAX && !reports_success(pair->value, depth + 1))
            return false;
    }
    return true;
}

/* The keywords that a state keeps for itself reach the function as m_name and so on. */
static struct value *take_argument(const struct plan *plan, struct value *given, const char *name)
{
    struct value *escaped = dict_remove(given, arena_printf(plan->arena, "m_%s", name));
    return escaped ? escaped : dict_remove(given, name);
}

static const char *spelling_in_state(struct arena *arena, const char *name)
{
    if (keyword_is_global(name) || text_equal(name, "name"))
        return arena_printf(arena, "m_%s", name);
    return name;
}

/* Whether each parameter is required, by name and in order. Those that collect are "*NAME" and "**NAME". */
static struct value *parameters_of(struct arena *arena, const struct function *function)
{
    struct value *parameters = dict_new(arena);
    struct param rows[PARAMS_MAX];
    for (size_t index = 0, count = params_flatten(&function->signature, rows); index < count; index++) {
        const struct param *row = &rows[index];
        if (param_is_named(row))
            dict_set_bool(parameters, row->name, row->required);
        else if (row->type == P_REST)
            dict_set_bool(parameters, arena_printf(arena, "*%s", row->name), false);
        else
            dict_set_bool(parameters, "**kwargs", false);
    }
    return parameters;
}

/* NULL when there is no such function. */
static const struct value *find_parameters(struct plan *plan, const char *name)
{
    const struct function *function = lookup_function(plan->job, name);
    if (function)
        return parameters_of(plan->arena, function);
    return dict_get(python_bridge()->describe(plan->job, plan->arena, NAME_FUNCTION, name), "required");
}

struct old_style_call {
    struct value *given; /* what no parameter has taken yet */
    struct value *in_order;
    struct value *positional;
    struct value *keywords;
    struct value *missing;
};

static int take_parameter(const struct plan *plan, struct old_style_call *call, const struct entry *parameter,
                          struct err *err)
{
    size_t stars = strspn(parameter->key->text, "*");
    const char *name = parameter->key->text + stars;
    struct value *value = take_argument(plan, call->given, name);
    if (stars == 0) {
        list_add(call->in_order, value ? value : value_null());
        if (value)
            dict_set(call->keywords, name, value);
        else if (value_truthy(parameter->value))
            list_add(call->missing, value_string(plan->arena, spelling_in_state(plan->arena, name)));
        return 0;
    }
    if (value && stars == 1 && !value_is(value, V_LIST))
        return err_set(err, "'%s' must be a list.", name);
    if (value && stars > 1 && !value_is(value, V_DICT))
        return err_set(err, "'%s' must be a dict.", name);
    dict_update(call->keywords, value);
    if (list_length(value) > 0) {
        /* What comes before a list of further arguments has to go by position too. */
        dict_clear(call->keywords);
        call->positional = value_shallow_copy(plan->arena, call->in_order);
        list_extend(call->positional, value);
    }
    return 0;
}

static int run_old_style(struct host *host, struct step *step, struct err *err)
{
    const struct module_args *args = step->data;
    struct plan *plan = step->plan;
    struct arena *arena = plan->arena;
    struct old_style_call call = { .given = value_shallow_copy(arena, args->keywords),
                                   .in_order = list_new(arena),
                                   .keywords = dict_new(arena),
                                   .missing = list_new(arena) };
    const struct value *parameters = find_parameters(plan, args->name);
    DICT_EACH (parameter, parameters) {
        if (take_parameter(plan, &call, parameter, err) < 0)
            return -1;
    }
    if (call.missing->length > 0)
        return err_set(err, "The following arguments are missing: %s", text_join(arena, call.missing, " "));
    dict_update(call.keywords, dict_remove(call.given, "kwargs"));
    DICT_EACH (unused, call.given)
        plan_warn(plan, "%s ignores the argument '%s'", args->name, value_str(arena, unused->key));

    struct value *returned;
    struct invocation invocation = { args->name, call.positional, call.keywords, ORIGIN_STATE };
    if (function_call(plan->job, arena, &invocation, &returned, err) < 0)
        return err_set_kind(err, err->kind, "Module function %s threw an exception. Exception: %s", args->name,
                            err->text);
    dict_set(plan->changes, "ret", returned);
    step->comment = arena_printf(arena, "Module function %s executed", args->name);
    if (reports_success(returned, 0))
        return 0;
    return err_set(err, "%s", step->comment);
}

static int plan_old_style(struct plan *plan, const struct module_args *args, struct err *err)
{
    if (policy_check_function(args->name, err) < 0)
        return -1;
    if (!find_parameters(plan, args->name))
        return err_set_kind(err, ERR_UNAVAILABLE, "Module function %s is not available", args->name);
    plan_step(plan, effect_new(plan->arena, &call_kind, args->name, NULL, NULL), run_old_style, args);
    plan_dry_comment(plan, "Module function %s is set to execute", args->name);
    return 0;
}

/* "test.echo:second" calls a function that the state has called once already. */
static const char *function_of(struct arena *arena, const struct value *key)
{
    return arena_copy(arena, key->text, strcspn(key->text, ":"));
}

static void call_new_style(struct plan *plan, const struct entry *request, struct value *failures,
                           struct value *successes)
{
    struct arena *arena = plan->arena;
    struct err err = { .arena = arena };
    struct value *positional = list_new(arena);
    struct value *keywords = dict_new(arena);
    struct value *returned;
    const char *key = request->key->text;
    if (value_is(request->value, V_DICT))
        dict_update(keywords, request->value);
    else if (!value_is(request->value, V_LIST) && !value_is_none(request->value))
        list_add(positional, request->value);
    LIST_EACH (argument, request->value) {
        if (value_is(argument, V_DICT))
            dict_update(keywords, argument);
        else
            list_add(positional, argument);
    }
    struct invocation invocation = { function_of(arena, request->key), positional, keywords, ORIGIN_STATE };
    if (function_call(plan->job, arena, &invocation, &returned, &err) < 0) {
        list_add(failures, value_printf(arena, "'%s' failed: %s", key, err.text));
        return;
    }
    const struct value *comment = value_is(returned, V_DICT) ? dict_get(returned, "comment") : returned;
    if (reports_success(returned, 0)) {
        list_add(successes, value_printf(arena, "%s: %s", key, comment ? value_str(arena, comment) : "Success"));
        dict_set(plan->changes, key, returned);
    } else if (value_is(returned, V_DICT)) {
        list_add(failures, value_printf(arena, "'%s' failed: %s", key,
                                        comment ? value_str(arena, comment) : "(error message N/A)"));
    } else {
        list_add(failures, value_printf(arena, "'%s': False", key));
    }
}

static int run_new_style(struct host *host, struct step *step, struct err *err)
{
    const struct module_args *args = step->data;
    struct value *failures = list_new(host->arena);
    struct value *successes = list_new(host->arena);
    DICT_EACH (request, args->keywords)
        call_new_style(step->plan, request, failures, successes);
    bool failed = failures->length > 0;
    list_extend(failures, successes);
    step->comment = text_join(host->arena, failures, ", ");
    return failed ? err_set(err, "%s", step->comment) : 0;
}

static int plan_new_style(struct plan *plan, const struct module_args *args, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *present = list_new(arena);
    struct value *missing = list_new(arena);
    dict_set(plan->extra, "name", dict_keys(arena, args->keywords));
    DICT_EACH (request, args->keywords) {
        const char *function = function_of(arena, request->key);
        if (policy_check_function(function, err) < 0 && !policy_hides_function(function))
            return -1;
        if (!policy_hides_function(function) && find_parameters(plan, function))
            list_add_string(present, function);
        else
            list_add_string(missing, function);
    }
    if (missing->length > 0)
        return err_set_kind(err, ERR_UNAVAILABLE, "Unavailable function%s: %s.", missing->length > 1 ? "s" : "",
                            text_join(arena, missing, ", "));
    struct step *step = plan_check(plan, run_new_style, args);
    LIST_EACH (function, present)
        step_also(step, effect_new(arena, &call_kind, function->text, NULL, NULL));
    plan_dry_comment(plan, "Function%s %s to be executed.", present->length > 1 ? "s" : "",
                     text_join(arena, present, ", "));
    return 0;
}

static int plan_run(struct plan *plan, const void *bound, struct err *err)
{
    const struct module_args *args = bound;
    bool new_style = args->keywords->length > 0;
    DICT_EACH (pair, args->keywords)
        new_style &= value_text(pair->key) && strchr(pair->key->text, '.');
    if (new_style)
        return plan_new_style(plan, args, err);
    return plan_old_style(plan, args, err);
}

static int plan_wait(struct plan *plan, const void *bound, struct err *err)
{
    return 0;
}

static const struct state module_states[] = {
    { "module.run", plan_run, plan_run, SIGNATURE(module_args, module_params), .doc = "Call execution functions." },
    { "module.wait", plan_wait, plan_run, SIGNATURE(module_args, module_params),
      .doc = "Call execution functions when a watched state changes." },
    { "module.watch", plan_wait, plan_run, SIGNATURE(module_args, module_params), .doc = "The same as module.wait." },
};
REGISTER_STATES(module_states);
