/* When a built-in that lacks an argument or a provider leaves the call to Salt's library. */
#include <string.h>

#include "common/base/log.h"
#include "states/core/dry_run_words.h"
#include "states/core/keywords.h"
#include "states/core/lookup.h"
#include "states/host/policy/policy.h"
#include "states/host/spawn.h"

/* The library's code passes none of pinch's gates, so it must not stand in for a built-in that they would hold. */
static bool is_guarded(struct job *job)
{
    bool has_rules = policy_file() && !policy_is_empty();
    return has_rules || list_length(spawn_scope(job)->sandboxes) > 0 || job->is_planning;
}

static bool lacks_provider(const struct failed_call *call, const struct err *err)
{
    const struct module *module = module_of_name(call->name);
    return call->was_bound && err->kind == ERR_UNAVAILABLE && module && module->has_providers;
}

/* `parameters` has the library's as its keys, with stars before those that collect. */
static bool takes_arguments(const struct value *parameters, const struct param_gaps *gaps)
{
    bool collects_keywords = false;
    DICT_EACH (parameter, parameters)
        collects_keywords |= value_text(parameter->key) && strspn(parameter->key->text, "*") == 2;
    LIST_EACH (keyword, gaps->unsupported) {
        if (!collects_keywords && !dict_get(parameters, keyword->text))
            return false;
    }
    /* Collecting is not enough for these, since Salt swallows a misspelt keyword in the same way. */
    LIST_EACH (keyword, gaps->rejected) {
        if (!dict_get(parameters, keyword->text))
            return false;
    }
    return true;
}

static bool library_serves(struct job *job, struct arena *arena, const struct failed_call *call,
                           const struct param_gaps *gaps)
{
    const struct value *parameters =
        dict_get(python_bridge()->describe(job, arena, call->kind, call->name), "required");
    /* A function that swallowed test=True would run for real. */
    return parameters && takes_arguments(parameters, gaps) && !trial_among(arena, call->keywords, parameters);
}

/*
 * A built-in that collects keywords rejects none while binding, and the library would swallow them too. Only slips of
 * the global arguments count here, because a collected keyword may well resemble one of the state's own.
 */
static int check_guards(struct arena *arena, const struct failed_call *call, struct err *err)
{
    const struct signature globals = { .other_names = call->signature->other_names };
    DICT_EACH (keyword, call->keywords) {
        const char *name = value_text(keyword->key);
        if (!name || keyword_is_global(name))
            continue;
        if (params_misspells_guard(arena, &globals, name) && params_misspells_guard(arena, call->signature, name))
            return err_set_kind(err, ERR_USAGE, "%s is an invalid keyword argument for '%s'",
                                params_describe_unknown(arena, call->signature, name), call->name);
    }
    return 0;
}

bool lookup_hands_over(struct job *job, struct arena *arena, const struct failed_call *call, struct err *err)
{
    if (call->was_bound && !lacks_provider(call, err))
        return false;
    struct param_gaps gaps = params_find_gaps(arena, call->signature, call->positional, call->keywords);
    /* A call that was bound gets this far only for lack of a provider. */
    bool salt_has_more = call->was_bound || gaps.unsupported->length > 0;
    if (gaps.has_refused || (!salt_has_more && gaps.rejected->length == 0) || is_guarded(job))
        return false;
    if (!python_bridge()->has_library(job)) {
        /* Only the library can tell a keyword of Salt's from a mistake. */
        if (salt_has_more && gaps.rejected->length == 0)
            err->text = arena_printf(err->arena, "%s (Salt's Python library would serve this call: " LIBRARY_ADVICE ")",
                                     err->text);
        return false;
    }
    if (!library_serves(job, arena, call, &gaps) || check_guards(arena, call, err) < 0)
        return false;
    log_info("Salt's library serves %s, because the built-in cannot: %s", call->name, err->text);
    err_clear(err);
    return true;
}
