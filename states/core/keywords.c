/* The global arguments, which any state takes and the engine acts on. */
#include "states/core/keywords.h"

#include "common/base/log.h"
#include "common/base/text.h"

const char *const requisite_names[REQUISITE_COUNT] = {
    "onfail",        "onfail_any", "onfail_all", "require", "require_any", "onchanges",
    "onchanges_any", "watch",      "watch_any",  "prereq",  "listen",
};

static const char *const other_keywords[] = {
    "state",         "fun",           "order",        "name_order",       "names",
    "require_in",    "watch_in",      "onchanges_in", "onfail_in",        "prereq_in",
    "listen_in",     "use",           "use_in",       "onfail_stop",      "onlyif",
    "unless",        "creates",       "check_cmd",    "cmd_opts_exclude", "failhard",
    "retry",         "parallel",      "aggregate",    "reload_modules",   "force_reload_modules",
    "reload_grains", "reload_pillar", "runas",        "runas_password",   "umask",
    "sandbox",       "no_log",        "fire_event",   "saltenv",          "undo",
};

static bool is_among(const char *keyword, const char *const *names, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (*names[index] == *keyword && strcmp(names[index], keyword) == 0)
            return true;
    }
    return false;
}

bool keyword_is_requisite(const char *keyword)
{
    return is_among(keyword, requisite_names, REQUISITE_COUNT);
}

bool keyword_is_global(const char *keyword)
{
    return text_starts_with(keyword, "__") || is_among(keyword, other_keywords, ARRAY_LENGTH(other_keywords)) ||
           keyword_is_requisite(keyword);
}

struct value *keyword_names(struct arena *arena)
{
    struct value *names = list_new(arena);
    for (size_t index = 0; index < REQUISITE_COUNT; index++)
        list_add_string(names, requisite_names[index]);
    /* `use` would be offered for each `user`. */
    for (size_t index = 0; index < ARRAY_LENGTH(other_keywords); index++) {
        if (strlen(other_keywords[index]) > strlen("use"))
            list_add_string(names, other_keywords[index]);
    }
    return names;
}

bool keyword_is_disabled(const struct job *job, const char *keyword)
{
    const struct value *disabled = dict_get(job->opts, "disabled_requisites");
    if (!value_is_text(disabled, keyword) && !list_contains_text(disabled, keyword))
        return false;
    log_warning("The %s requisite has been disabled, Ignoring.", keyword);
    return true;
}
