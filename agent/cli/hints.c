/* Finding the likely slip behind a failed command. */
#include "agent/cli/hints.h"

#include <stdio.h>

#include "common/base/text.h"
#include "states/core/lookup.h"
#include "states/core/state.h"
#include "states/job/opts.h"
#include "states/job/upstream.h"

static bool is_in_roots(struct job *job, const char *saltenv, const char *path)
{
    struct err err = { .arena = job->arena };
    const char *found;
    return job->upstream->get_file(job->upstream, job->arena, saltenv, path, &found, &err) == 0 ||
           err.kind != ERR_MISSING;
}

static const char *roots_of(struct job *job, const char *saltenv)
{
    const struct value *roots = dict_get(dict_get(job->opts, "file_roots"), saltenv);
    return list_length(roots) ? text_join(job->arena, roots, " or ") : "any file root";
}

static void hint_at_top_file(struct job *job)
{
    const char *top = opts_text(job->opts, "state_top");
    DICT_EACH (environment, dict_get(job->opts, "file_roots")) {
        if (is_in_roots(job, value_text(environment->key), top))
            return;
    }
    fprintf(stderr, "Hint: there is no %s in %s. Name an .sls file, or a folder with a top.sls.\n", top,
            roots_of(job, "base"));
}

static void hint_at_name(struct job *job, const char *name)
{
    const char *saltenv = dict_text(job->opts, "saltenv", "base"), *path = text_replace(job->arena, name, ".", "/");
    if (strpbrk(name, "*?[,") || is_in_roots(job, saltenv, arena_printf(job->arena, "%s.sls", path)) ||
        is_in_roots(job, saltenv, arena_printf(job->arena, "%s/init.sls", path)))
        return;
    fprintf(stderr, "Hint: '%s' was taken for the name of an SLS in %s.", name, roots_of(job, saltenv));
    if (access(arena_printf(job->arena, "%s.sls", path), F_OK) == 0)
        fprintf(stderr, " For the file here, write %s.sls.", path);
    else if (access(name, F_OK) == 0)
        fputs(" A file of states must end in .sls, and a folder needs a top.sls or an init.sls.", stderr);
    fputc('\n', stderr);
}

/* A result's key is MODULE_|-ID_|-NAME_|-FUNCTION. */
static void hint_at_function(struct job *job, const char *key)
{
    const struct value *parts = text_split(job->arena, key, "_|-");
    const char *name = arena_printf(job->arena, "%s.%s", parts->items[0]->text, parts->items[parts->length - 1]->text);
    const char *nearest = text_nearest(name, state_names(job->arena));
    if (nearest && !lookup_salt_knows(NAME_STATE, name) && !lookup_exists(job, NAME_STATE, name))
        fprintf(stderr, "Hint: there is no state %s. Did you mean %s?\n", name, nearest);
}

void hints_print(const struct local_job *local, const struct value *names)
{
    if (!list_length(names))
        hint_at_top_file(local->job);
    LIST_EACH (name, names)
        hint_at_name(local->job, name->text);
    if (!value_is(local->result, V_DICT))
        return;
    DICT_EACH (state, local->result) {
        if (!dict_flag(state->value, "result", true))
            hint_at_function(local->job, value_text(state->key));
    }
}
