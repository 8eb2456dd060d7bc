/* npm.cache_cleaned. */
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/npm/npm.h"

struct cache_args {
    const char *name, *user;
    bool force;
};

static int npm_cache_cleaned(struct plan *plan, const void *bound, struct err *err)
{
    const struct cache_args *args = bound;
    struct arena *arena = plan->arena;
    struct npm_place place = { .user = args->user };
    const char *what = args->name ? args->name : "packages";
    struct value *words = WORDS(arena, "cache", "ls");
    words_add_option(words, "--", args->name);
    struct value *output;
    if (npm_ask(plan->job, arena, &place, words, &output, err) < 0)
        return err_note(err, "Error looking up cached %s", what);
    const struct value *keys = text_words(arena, output->text);
    if (keys->length == 0 && args->name)
        return plan_unchanged(plan, "Package %s is not in the cache", args->name);
    if (keys->length == 0)
        return plan_unchanged(plan, "The cache is empty");
    if (!args->name && !args->force)
        return err_set(err, "npm cleans its whole cache only with force: True");

    words = WORDS(arena, "cache", "clean", args->name ? "--" : "--force");
    if (args->name)
        list_extend(words, keys);
    struct step *step = plan_npm(plan, &place, effect_new(arena, &cache_kind, "npm", NULL, NULL), words);
    dict_set_string(step->changes, args->name ? args->name : "cache", "Removed");
    plan_comment(plan, "Cached %s successfully removed", what);
    plan_dry_comment(plan, "Cached %s set to be removed", what);
    return 0;
}

static const struct param cache_params[] = {
    PARAM(cache_args, name, P_OPTIONAL_STRING, .doc = "The package. An empty name stands for the whole cache."),
    PARAM(cache_args, user, P_OPTIONAL_STRING, .doc = "Whose cache."),
    PARAM(cache_args, force, P_BOOL, .doc = "Needed to clean the whole cache."),
};

static const struct state cache_states[] = {
    { "npm.cache_cleaned", npm_cache_cleaned, .signature = SIGNATURE(cache_args, cache_params), .manages = &cache_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a package out of npm's cache." },
};
REGISTER_STATES(cache_states);
