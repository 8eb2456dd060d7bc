/* file.cached and file.not_cached. */
#include "common/base/text.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "common/net/http.h"
#include "states/core/state.h"
#include "states/job/opts.h"
#include "states/kit/file/steps.h"
#include "states/kit/source/source.h"

struct cached_args {
    const char *name;
    const char *saltenv;
    struct source_checks checks;
};

static const struct param cached_params[] = {
    PARAM(cached_args, name, P_STRING, .required = true, .doc = "The source."),
    PARAM_GROUP(cached_args, checks, source_check_params),
    PARAM(cached_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment of a salt:// source."),
};

static int fetch(struct job *job, struct arena *arena, const struct cached_args *args, struct source_file *ret,
                 struct err *err)
{
    struct source source = {
        .url = value_string(arena, args->name), .saltenv = args->saltenv, .checks = args->checks, .refresh = true
    };
    return source_fetch(job, arena, &source, ret, err);
}

static const char *cached_comment(struct arena *arena, const struct source_file *file)
{
    if (file->hash)
        return arena_printf(arena, "File is already cached to %s with hash %s", file->path, file->hash);
    return arena_printf(arena, "File is cached to %s", file->path);
}

static int download_step(struct host *host, struct step *step, struct err *err)
{
    const struct cached_args *args = step->data;
    struct arena *arena = host->arena;
    struct source_file file;
    if (source_parse(host->job, arena, args->name, args->saltenv, &file, err) < 0 ||
        (!text_is_empty(args->checks.hash) &&
         source_expect_hash(host->job, arena, &args->checks, NULL, &file, err) < 0))
        return -1;
    const char *type;
    if (file.hash_type)
        type = file.hash_type;
    else
        type = opts_text(host->job->opts, "hash_type");
    const char *path = source_cache_path(host->job, arena, &file);
    const char *before = NULL;
    const char *after;
    if ((fs_peek_type(path, S_IFREG) && fs_digest_file(arena, type, path, &before, err) < 0) ||
        fetch(host->job, arena, args, &file, err) < 0 || fs_digest_file(arena, type, file.path, &after, err) < 0)
        return -1;
    if (!text_equal(before, after)) {
        dict_set_string(dict_child(step->changes, "hash"), "old", before);
        dict_set_string(dict_child(step->changes, "hash"), "new", after);
    }
    step->comment = cached_comment(arena, &file);
    return 0;
}

static int plan_download(struct plan *plan, const struct cached_args *args, struct source_file *file, struct err *err)
{
    const struct source_checks *checks = &args->checks;
    const char *shown = http_redact(plan->arena, args->name);
    if (text_is_empty(checks->hash) && !checks->skip_verify && !checks->use_etag)
        return err_set(err,
                       "Unable to verify upstream hash of source file %s, please set source_hash or set skip_verify "
                       "or use_etag to True",
                       shown);
    file->path = source_cache_path(plan->job, plan->arena, file);
    if (!text_is_empty(checks->hash) && source_expect_hash(plan->job, plan->arena, checks, NULL, file, err) < 0)
        return -1;
    if (file->hash && source_verify_hash(plan->arena, file, &(struct err){ .arena = plan->arena }) == 0)
        return plan_unchanged(plan, "%s", cached_comment(plan->arena, file));
    plan_step(plan, effect_new(plan->arena, &cache_kind, shown, NULL, NULL), download_step, args);
    plan_dry_comment(plan, "File will be cached: %s", shown);
    return 0;
}

/* `name` may hold a password. */
static void manage_copy(struct plan *plan, const struct cached_args *args)
{
    plan_manages(plan, &cache_kind, http_redact(plan->arena, args->name), NULL);
}

static int cached_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct cached_args *args = bound;
    struct source_file file;
    manage_copy(plan, args);
    if (source_parse(plan->job, plan->arena, args->name, args->saltenv, &file, err) < 0)
        return -1;
    if (file.kind == SOURCE_REMOTE)
        return plan_download(plan, args, &file, err);
    if (fetch(plan->job, plan->arena, args, &file, err) < 0)
        return -1;
    if (file.kind == SOURCE_SALT)
        return plan_unchanged(plan, "%s", cached_comment(plan->arena, &file));
    if (file.hash)
        return plan_unchanged(plan, "File %s is present on the minion and has hash %s", file.path, file.hash);
    return plan_unchanged(plan, "File %s is present on the minion", file.path);
}

static const struct param not_cached_params[] = {
    PARAM(cached_args, name, P_STRING, .required = true, .doc = "The source."),
    PARAM(cached_args, saltenv, P_STRING, .fallback = "base", .doc = "The environment that it was cached for."),
};

static int not_cached_state(struct plan *plan, const void *bound, struct err *err)
{
    const struct cached_args *args = bound;
    struct source_file file;
    manage_copy(plan, args);
    if (source_parse(plan->job, plan->arena, args->name, args->saltenv, &file, err) < 0)
        return -1;
    if (file.kind == SOURCE_LOCAL)
        return plan_unchanged(plan, "File %s is a local path, no action taken", file.path);
    if (file.kind == SOURCE_SALT)
        return plan_unchanged(plan, "%s is checked against its origin whenever it is used, no action taken", file.url);
    const char *path = source_cache_path(plan->job, plan->arena, &file);
    if (!fs_peek_type(path, S_IFREG))
        return plan_unchanged(plan, "%s is not cached", http_redact(plan->arena, args->name));
    dict_set_bool(plan_remove(plan, path)->changes, "deleted", true);
    plan_comment(plan, "%s was deleted", path);
    plan_dry_comment(plan, "%s is set to be deleted", path);
    return 0;
}

static const struct state cache_states[] = {
    { "file.cached", cached_state, .signature = SIGNATURE(cached_args, cached_params),
      .doc = "Keep a download in the cache.", .manages = &cache_kind },
    { "file.not_cached", not_cached_state, .signature = SIGNATURE(cached_args, not_cached_params),
      .doc = "Drop a download from the cache.", .manages = &cache_kind },
};
REGISTER_STATES(cache_states);
