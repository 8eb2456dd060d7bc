/* virtualenv.managed and virtualenv.create, which make a Python environment and fill it with pip. */
#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "common/fs/vital.h"
#include "states/modules/pip/pip.h"

struct virtualenv_args {
    const char *venv_bin;
    const char *python;
    const char *prompt;
    struct value *extra_search_dir;
    bool system_site_packages;
    bool clear;
    bool never_download;
    struct pip_args pip;
};

static const struct param managed_params[] = {
    PARAM_NAMED(virtualenv_args, pip.bin_env, "name", P_ABS_PATH, .alias = "path", .required = true,
                .doc = "The folder."),
    PARAM(virtualenv_args, venv_bin, P_STRING,
          .doc = "What makes it: virtualenv if installed, else venv; or a Python."),
    PARAM(virtualenv_args, system_site_packages, P_BOOL, .doc = "Let it see the system's packages."),
    PARAM_IGNORED(distribute, "setuptools has taken its place"),
    PARAM(virtualenv_args, clear, P_BOOL, .doc = "Make it anew on every run."),
    PARAM(virtualenv_args, python, P_STRING, .doc = "The Python to make it for."),
    PARAM(virtualenv_args, extra_search_dir, P_LIST, .doc = "virtualenv: folders with wheels of pip and setuptools."),
    PARAM(virtualenv_args, never_download, P_BOOL, .doc = "virtualenv: do not download those."),
    PARAM(virtualenv_args, prompt, P_STRING, .doc = "Its name in the shell's prompt."),
    PARAM_EXTRAS_IGNORED,
    PARAM_NAMED(virtualenv_args, pip.pkgs, "pip_pkgs", P_LIST, .doc = "Requirements to install."),
    PARAM_NAMED(virtualenv_args, pip.upgrade, "pip_upgrade", P_BOOL, .doc = "Take the newest versions that fit."),
    PARAM_NAMED(virtualenv_args, pip.ignore_installed, "pip_ignore_installed", P_BOOL,
                .doc = "Install over what is there."),
    PARAM_NAMED(virtualenv_args, pip.exists_action, "pip_exists_action", P_STRING,
                .doc = "What pip does when a path exists."),
    PARAM_NAMED(virtualenv_args, pip.cache_dir, "pip_cache_dir", P_STRING, .alias = "pip_download_cache",
                .doc = "pip's cache."),
    PARAM_NAMED(virtualenv_args, pip.no_cache_dir, "pip_no_cache_dir", P_BOOL, .doc = "Use no cache."),
    PIP_REQUIREMENTS_PARAM(virtualenv_args, pip.requirements),
    PARAM_GROUP(virtualenv_args, pip, pip_shared_params),
    PARAM_UNSUPPORTED(pip_download, PIP_GONE),
    PARAM_UNSUPPORTED(use_wheel, PIP_GONE),
    PARAM_UNSUPPORTED(no_use_wheel, PIP_GONE),
    PARAM_UNSUPPORTED(process_dependency_links, PIP_GONE),
    PARAM_IGNORED(use_vt, "pip needs no terminal"),
};

/* Its name is its folder, and its value is true. */
static const struct kind virtualenv_kind = { .name = "virtualenv", .inverse = INVERSE_NONE };
REGISTER_KIND(virtualenv_kind);

static bool virtualenv_exists(struct arena *arena, const char *folder)
{
    /* A venv that failed half-way has a Python and no pip. */
    return fs_access(path_join(arena, folder, "bin/python"), F_OK) == 0 &&
           fs_access(path_join(arena, folder, "bin/activate"), F_OK) == 0;
}

static struct effect *creation_effect(struct arena *arena, const char *folder)
{
    struct value *before = virtualenv_exists(arena, folder) ? value_bool(true) : value_null();
    return effect_writes(effect_new(arena, &virtualenv_kind, folder, before, value_bool(true)), folder);
}

static struct value *creation_command(struct arena *arena, const struct virtualenv_args *args)
{
    const char *maker = args->venv_bin;
    if (!maker)
        maker = proc_which(arena, "virtualenv") ? "virtualenv" : "venv";
    struct value *argv = WORDS(arena, maker);
    if (text_equal(maker, "venv")) {
        argv = WORDS(arena, args->python ? args->python : "python3", "-m", "venv");
    } else if (text_starts_with(path_basename(maker), "python")) {
        words_add_option(argv, "-m", "venv");
    } else {
        words_add_option(argv, "--python", args->python);
        words_add_if(argv, args->never_download, "--never-download");
        const struct value *folders = comma_items(arena, args->extra_search_dir);
        LIST_EACH (folder, folders)
            words_add_option(argv, "--extra-search-dir", folder->text);
    }
    words_add_option(argv, "--prompt", args->prompt);
    words_add_if(argv, args->clear, "--clear");
    words_add_if(argv, args->system_site_packages, "--system-site-packages");
    list_add_string(argv, args->pip.bin_env);
    return argv;
}

static int check_clearing(struct arena *arena, const struct virtualenv_args *args, struct err *err)
{
    if (!args->clear)
        return 0;
    return fs_check_path_expendable(arena, args->pip.bin_env, "clear", err);
}

static int create(struct host *host, const struct virtualenv_args *args, struct proc_result *ret, struct err *err)
{
    struct proc_spec spec = { .argv = creation_command(host->arena, args),
                              .user = text_if_given(args->pip.user),
                              .cwd = "/" };
    if (check_clearing(host->arena, args, err) < 0 || host_run_checked(host, &spec, ret, err) < 0)
        return err_note(err, "Failed to create virtualenv");
    return 0;
}

static int create_step(struct host *host, struct step *step, struct err *err)
{
    dict_set_string(step->changes, "new", "");
    return create(host, step->data, NULL, err);
}

/* Salt gives an empty string for none. */
static struct value *only_in(const struct value *lines, const struct value *others)
{
    struct value *found = list_new(lines->arena);
    LIST_EACH (line, lines) {
        if (!list_contains(others, line))
            list_add(found, line);
    }
    if (found->length > 0)
        return found;
    return value_string(lines->arena, "");
}

static int populate_step(struct host *host, struct step *step, struct err *err)
{
    struct pip_args pip = ((const struct virtualenv_args *)step->data)->pip;
    pip.saltenv = plan_saltenv(step->plan);
    struct value *before;
    struct value *after;
    if (pip_freeze(host->job, host->arena, &pip, &before, err) < 0 ||
        pip_run_checked(host, &pip, "install", string_items(host->arena, pip.pkgs), err) < 0 ||
        pip_freeze(host->job, host->arena, &pip, &after, err) < 0)
        return -1;
    if (!value_equal(before, after)) {
        dict_set(dict_child(step->changes, "packages"), "new", only_in(after, before));
        dict_set(dict_child(step->changes, "packages"), "old", only_in(before, after));
    }
    return 0;
}

static int virtualenv_managed(struct plan *plan, const void *bound, struct err *err)
{
    const struct virtualenv_args *args = bound;
    const char *folder = args->pip.bin_env;
    if (check_clearing(plan->arena, args, err) < 0)
        return -1;
    plan_manages(plan, &virtualenv_kind, folder, value_bool(true));
    bool exists = virtualenv_exists(plan->arena, folder);
    if (!exists || args->clear) {
        plan_step(plan, creation_effect(plan->arena, folder), create_step, args)->always_acts = args->clear;
        plan->comment = exists ? "Cleared existing virtualenv" : "Created new virtualenv";
        plan_dry_comment(plan, "Virtualenv %s is set to be %s", folder, exists ? "cleared" : "created");
    } else {
        plan->comment = plan->unchanged_comment = "virtualenv exists";
        plan_dry_comment(plan, "Virtualenv %s is already created", folder);
        plan->dry_unchanged = plan->dry_comment;
        plan->dry_verdict = VERDICT_OK;
    }
    if (args->pip.requirements || list_length(args->pip.pkgs) > 0)
        plan_step(plan, pip_run_effect(plan->arena, &args->pip), populate_step, args)->always_acts = true;
    return 0;
}

static const struct state virtualenv_states[] = {
    { "virtualenv.managed", virtualenv_managed, .signature = SIGNATURE(virtualenv_args, managed_params),
      .doc = "Keep a Python virtual environment, with its packages." },
    { "virtualenv.manage", virtualenv_managed, .signature = SIGNATURE(virtualenv_args, managed_params),
      .doc = "The same as virtualenv.managed." },
};
REGISTER_STATES(virtualenv_states);

static int virtualenv_create(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct virtualenv_args *args = bound;
    struct proc_result result;
    if (host_declare(call->host, creation_effect(call->arena, args->pip.bin_env), err) < 0)
        return err_note(err, "Failed to create virtualenv");
    if (create(call->host, args, &result, err) < 0)
        return -1;
    *ret = pip_describe_process(call->arena, &result);
    return 0;
}

static const struct function virtualenv_functions[] = {
    { "virtualenv.create", virtualenv_create, SIGNATURE(virtualenv_args, managed_params),
      .doc = "Make a Python virtual environment." },
};
REGISTER_FUNCTIONS(virtualenv_functions);

static const struct module virtualenv_modules[] = {
    { "virtualenv", .files = { { .name = "virtualenv_mod" } } },
};
REGISTER_MODULES(virtualenv_modules);
