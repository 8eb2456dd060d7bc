/* postgres_initdb, and the functions on a data directory. */
#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/path.h"
#include "states/job/conceal/conceal.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/postgres/psql.h"

struct initdb_args {
    const char *name, *user, *password, *auth, *encoding, *locale, *runas, *waldir;
    bool checksums;
};

/* Undo leaves a data directory alone, since it holds databases. */
static const struct kind datadir_kind = { .name = "postgres_datadir", .inverse = INVERSE_NONE };
REGISTER_KIND(datadir_kind);

/* 1, 0 or -1. Debian keeps postgresql.conf elsewhere, so only PG_VERSION tells. */
static int is_initialized(struct arena *arena, const char *folder, struct err *err)
{
    struct stat status;
    return fs_exists(path_join(arena, folder, "PG_VERSION"), 0, &status, err);
}

static struct value *initdb_command(struct arena *arena, const struct initdb_args *args, const char *program,
                                    const char *runas)
{
    struct value *argv = list_new(arena);
    /* initdb reads a password only from a path. It may open /dev/stdin only if its own user made the pipe. */
    if (args->password)
        list_extend(argv, WORDS(arena, "sh", "-c", "cat | \"$@\" --pwfile=/dev/stdin", "sh"));
    list_add_string(argv, program);
    words_add_option(argv, "--pgdata", args->name);
    words_add_option(argv, "--username", args->user ? args->user : runas);
    words_add_option(argv, "--auth", args->auth);
    words_add_option(argv, "--encoding", args->encoding);
    words_add_option(argv, "--locale", args->locale);
    words_add_option(argv, "--waldir", args->waldir);
    words_add_if(argv, args->checksums, "--data-checksums");
    return argv;
}

static int run_initdb(struct host *host, struct step *step, struct err *err)
{
    struct proc_result result;
    if (host_run(host, step->data, &result, err) < 0)
        return -1;
    if (result.status != 0 || result.timed_out)
        return err_set(err, "Postgres data directory %s initialization failed: %s", step->effects.first->thing.name,
                       tool_complaint(host->arena, &result));
    return 0;
}

static int initdb_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct initdb_args *args = bound;
    struct arena *arena = plan->arena;
    if (args->password)
        conceal_secret(plan->job, args->password);
    int exists = is_initialized(arena, args->name, err);
    if (exists != 0)
        return exists < 0 ? -1 : plan_unchanged(plan, "Postgres data directory %s is already present", args->name);

    struct proc_spec *spec = ARENA_NEW(arena, struct proc_spec);
    const char *program;
    if (check_one_line("password", args->password, err) < 0 ||
        pg_program(plan->job, arena, "initdb", &program, err) < 0 ||
        pg_timeout(plan->job, arena, &spec->timeout, err) < 0)
        return -1;
    /* In a state, runas is one of the global arguments. */
    spec->user = args->runas ? args->runas : dict_text(plan->low, "runas", "postgres");
    spec->argv = initdb_command(arena, args, program, spec->user);
    spec->input = args->password ? value_printf(arena, "%s\n", args->password) : NULL;
    spec->cwd = "/";
    spec->clean_env = true;
    spec->fixed_locale = true;
    struct effect *effect = effect_new(arena, &datadir_kind, args->name, value_null(), value_string(arena, "Present"));
    effect_writes(effect_writes(effect, args->name), args->waldir);
    step_reports_new_value(plan_step(plan, effect, run_initdb, spec));
    plan_comment(plan, "Postgres data directory %s has been initialized", args->name);
    plan_dry_comment(plan, "Postgres data directory %s is set to be initialized", args->name);
    return 0;
}

static const struct param initdb_params[] = {
    PARAM(initdb_args, name, P_ABS_PATH, .required = true, .doc = "The data directory."),
    PARAM(initdb_args, auth, P_STRING, .fallback = "password", .doc = "The method for pg_hba.conf."),
    PARAM(initdb_args, user, P_OPTIONAL_STRING, .doc = "The superuser's name; by default that of runas."),
    PARAM(initdb_args, password, P_OPTIONAL_STRING, .doc = "The superuser's password."),
    PARAM(initdb_args, encoding, P_STRING, .fallback = "UTF8", .doc = "The character set of its databases."),
    PARAM(initdb_args, locale, P_OPTIONAL_STRING, .doc = "Their locale; by default C."),
    PARAM(initdb_args, waldir, P_ABS_PATH, .doc = "Another folder for the write-ahead log."),
    PARAM(initdb_args, checksums, P_BOOL, .doc = "Keep a checksum of each page."),
    PARAM(initdb_args, runas, P_OPTIONAL_STRING, .doc = "The user who owns it; by default postgres."),
};

static const struct state initdb_states[] = {
    { "postgres_initdb.present", initdb_present, .signature = SIGNATURE(initdb_args, initdb_params),
      .doc = "Keep a data directory initialized.", .manages = &datadir_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES },
};
REGISTER_STATES(initdb_states);

static const struct param exists_params[] = {
    PARAM(initdb_args, name, P_PATH, .required = true, .doc = "The data directory."),
};

static int datadir_init(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    int changed = call_planner(call, initdb_present, bound, NULL, err);
    *ret = value_bool(changed > 0);
    return changed < 0 ? -1 : 0;
}

static int datadir_exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct initdb_args *args = bound;
    int exists = is_initialized(call->arena, args->name, err);
    *ret = value_bool(exists > 0);
    return exists < 0 ? -1 : 0;
}

static const struct function initdb_functions[] = {
    { "postgres.datadir_init", datadir_init, SIGNATURE(initdb_args, initdb_params),
      .doc = "Initialize a data directory. False if it is already." },
    { "postgres.datadir_exists", datadir_exists, SIGNATURE(initdb_args, exists_params),
      .doc = "Tell whether a data directory is initialized." },
};
REGISTER_FUNCTIONS(initdb_functions);
