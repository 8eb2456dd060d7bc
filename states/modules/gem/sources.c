/* The sources that RubyGems installs from: gem.sources_add, gem.sources_remove and gem.sources_list. */
#include "common/base/text.h"
#include "states/kit/logins.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/gem/gem.h"

struct source_args {
    const char *name, *user, *gem_bin;
};

/* Its value is the URL as RubyGems lists it. */
static const struct kind source_kind;

static int list_sources(struct job *job, struct arena *arena, const struct gem_tool *tool, struct value **ret,
                        struct err *err)
{
    const char *output;
    if (gem_ask(job, arena, tool, WORDS(arena, "sources", "--list"), &output, err) < 0)
        return -1;
    *ret = list_new(arena);
    const struct value *lines = text_lines(arena, output, strlen(output));
    LIST_EACH (line, lines) {
        logins_take(&(struct logins){ .job = job, .arena = arena }, line->text);
        if (strstr(line->text, "://"))
            list_add(*ret, line);
    }
    return 0;
}

static const char *with_last_slash(struct arena *arena, const char *url)
{
    return text_ends_with(url, "/") ? url : text_concat(arena, url, "/", NULL);
}

static int find_source(struct job *job, struct arena *arena, const struct gem_tool *tool, const char *url,
                       struct value **ret, struct err *err)
{
    struct value *sources;
    if (list_sources(job, arena, tool, &sources, err) < 0)
        return -1;
    *ret = value_null();
    LIST_EACH (source, sources) {
        if (text_equal(with_last_slash(arena, source->text), with_last_slash(arena, url)))
            *ret = source;
    }
    return 0;
}

static struct step *plan_source(struct plan *plan, const struct gem_tool *tool, const char *option, const char *url)
{
    struct effect *effect = effect_new(plan->arena, &source_kind, url, NULL, NULL);
    return plan_gem(plan, tool, effect, WORDS(plan->arena, "sources", option, url));
}

static int read_source(struct job *job, struct arena *arena, const struct thing *source, struct value **ret,
                       struct err *err)
{
    struct gem_tool tool = gem_tool_of(source);
    return find_source(job, arena, &tool, source->name, ret, err);
}

static int restore_source(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct gem_tool tool = gem_tool_of(&restoration->thing);
    if (!value_is_none(restoration->now))
        plan_source(plan, &tool, "--remove", restoration->now->text);
    if (!value_is_none(restoration->earlier))
        plan_source(plan, &tool, "--add", restoration->earlier->text);
    return 0;
}

static const struct kind source_kind = {
    .name = "gem_source",
    .inverse = INVERSE_RESTORE,
    .name_is_secret = true, /* it may hold a login */
    .read = read_source,
    .restore = restore_source,
};
REGISTER_KIND(source_kind);

static int gem_sources_add(struct plan *plan, const void *bound, struct err *err)
{
    const struct source_args *args = bound;
    struct gem_tool tool = { .user = args->user };
    struct value *source;
    if (find_source(plan->job, plan->arena, &tool, args->name, &source, err) < 0)
        return -1;
    if (!value_is_none(source))
        return plan_unchanged(plan, "Gem source is already added.");
    dict_set_string(plan_source(plan, &tool, "--add", args->name)->changes, args->name, "Installed");
    plan_comment(plan, "Gem source was successfully added.");
    plan_dry_comment(plan, "The gem source %s would have been added.", args->name);
    return 0;
}

static int gem_sources_remove(struct plan *plan, const void *bound, struct err *err)
{
    const struct source_args *args = bound;
    struct gem_tool tool = { .user = args->user };
    struct value *source;
    if (find_source(plan->job, plan->arena, &tool, args->name, &source, err) < 0)
        return -1;
    if (value_is_none(source))
        return plan_unchanged(plan, "Gem source is already removed.");
    dict_set_string(plan_source(plan, &tool, "--remove", source->text)->changes, args->name, "Removed");
    plan_comment(plan, "Gem source was successfully removed.");
    plan_dry_comment(plan, "The gem source would have been removed.");
    return 0;
}

static const struct param source_params[] = {
    PARAM(source_args, name, P_STRING, .required = true, .doc = "The source's URL."),
    GEM_RUBY_PARAM,
    PARAM(source_args, user, P_OPTIONAL_STRING, .doc = "Whose sources."),
};

static const struct state source_states[] = {
    { "gem.sources_add", gem_sources_add, .signature = SIGNATURE(source_args, source_params), .manages = &source_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a source of gems." },
    { "gem.sources_remove", gem_sources_remove, .signature = SIGNATURE(source_args, source_params),
      .manages = &source_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a source of gems out of use." },
};
REGISTER_STATES(source_states);

static const struct param list_params[] = {
    GEM_RUBY_PARAM,
    PARAM_NAMED(source_args, user, "runas", P_OPTIONAL_STRING, .doc = "Whose sources."),
    PARAM(source_args, gem_bin, P_OPTIONAL_STRING, .doc = "The gem program."),
};

static int gem_sources_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct source_args *args = bound;
    return list_sources(call->job, call->arena, &(struct gem_tool){ args->gem_bin, args->user }, ret, err);
}

static const struct function source_functions[] = {
    { "gem.sources_list", gem_sources_list, .signature = SIGNATURE(source_args, list_params),
      .doc = "List the sources of gems." },
};
REGISTER_FUNCTIONS(source_functions);
