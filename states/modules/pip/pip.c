/* pip's command lines, its answers and its effects. */
#include "states/modules/pip/pip.h"

#include <sys/stat.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "states/kit/logins.h"
#include "states/kit/source/user_copy.h"
#include "states/modules/pip/logins.h"
#include "states/modules/pip/requirement.h"

const struct param pip_shared_params[] = {
    PARAM(pip_args, user, P_STRING, .doc = "Who runs pip."),
    PARAM(pip_args, cwd, P_STRING, .doc = "Where pip runs."),
    PARAM(pip_args, index_url, P_STRING, .doc = "The index."),
    PARAM(pip_args, extra_index_url, P_LIST, .doc = "Further indexes."),
    PARAM(pip_args, proxy, P_STRING, .doc = "The proxy."),
    PARAM(pip_args, pre_releases, P_BOOL, .doc = "Take pre-releases too."),
    PARAM(pip_args, no_deps, P_BOOL, .doc = "Leave dependencies out."),
    PARAM(pip_args, no_binary, P_LIST, .doc = "Packages to build from source."),
    PARAM(pip_args, env_vars, P_DICT, .doc = "Environment variables for pip."),
};

const struct param pip_params[] = {
    PARAM(pip_args, pkgs, P_LIST, .doc = "Several requirements."),
    PIP_REQUIREMENTS_PARAM(pip_args, requirements),
    PARAM(pip_args, bin_env, P_STRING, .alias = "pip_bin",
          .doc = "A virtualenv, a Python or a pip; by default python3."),
    PARAM_EXTRAS_IGNORED,
    PARAM_GROUP(pip_args, name, pip_shared_params),
    PARAM(pip_args, editable, P_LIST, .doc = "Projects to install in editable mode."),
    PARAM(pip_args, upgrade, P_BOOL, .doc = "Take the newest version that fits."),
    PARAM(pip_args, force_reinstall, P_BOOL, .doc = "Install again on every run."),
    PARAM(pip_args, ignore_installed, P_BOOL, .doc = "Install over what is there."),
    PARAM(pip_args, find_links, P_LIST, .doc = "Folders or pages with packages."),
    PARAM(pip_args, no_index, P_BOOL, .doc = "Use no index."),
    PARAM(pip_args, trusted_host, P_LIST, .doc = "Hosts to trust without a valid certificate."),
    PARAM(pip_args, cert, P_STRING, .doc = "A bundle of certificate authorities."),
    PARAM(pip_args, target, P_STRING, .doc = "The folder to install into."),
    PARAM(pip_args, exists_action, P_STRING, .doc = "What to do when a path exists: s, i, w or b."),
    PARAM(pip_args, cache_dir, P_STRING, .alias = "download_cache", .doc = "pip's cache."),
    PARAM(pip_args, no_cache_dir, P_BOOL, .doc = "Use no cache."),
    PARAM(pip_args, log, P_STRING, .doc = "A file for pip's log."),
    PARAM(pip_args, timeout, P_STRING, .doc = "Seconds to wait for a connection."),
    PARAM(pip_args, extra_args, P_LIST, .doc = "Further words for pip, each alone or as {option: value}."),
    PARAM(pip_args, saltenv, P_STRING, .doc = "The environment of salt:// sources."),
    PARAM_IGNORED(use_vt, "pip needs no terminal"),
    PARAM_UNSUPPORTED(use_wheel, PIP_GONE),
    PARAM_UNSUPPORTED(no_use_wheel, PIP_GONE),
    PARAM_UNSUPPORTED(mirrors, PIP_GONE),
    PARAM_UNSUPPORTED(build, PIP_GONE),
    PARAM_UNSUPPORTED(download, PIP_GONE),
    PARAM_UNSUPPORTED(no_install, PIP_GONE),
    PARAM_UNSUPPORTED(no_download, PIP_GONE),
    PARAM_UNSUPPORTED(install_options, PIP_GONE),
    PARAM_UNSUPPORTED(global_options, PIP_GONE),
    PARAM_UNSUPPORTED(process_dependency_links, PIP_GONE),
};

const struct param pip_python_params[] = {
    PARAM(pip_args, bin_env, P_STRING, .doc = "A virtualenv, a Python or a pip; by default python3."),
    PARAM(pip_args, user, P_STRING, .doc = "Who runs pip."),
    PARAM(pip_args, cwd, P_STRING, .doc = "Where pip runs."),
    PARAM_EXTRAS_IGNORED,
    PARAM(pip_args, env_vars, P_DICT, .doc = "Environment variables for pip."),
    PARAM_IGNORED(use_vt, "pip needs no terminal"),
};

static bool is_folder(const char *path)
{
    struct stat status;
    return path && fs_peek(path, FS_FOLLOW, &status) && S_ISDIR(status.st_mode);
}

static struct proc_spec pip_spec(struct arena *arena, const struct pip_args *args, const struct value *words)
{
    struct value *env = dict_new(arena);
    DICT_EACH (variable, args->env_vars)
        dict_set_string(env, value_as_written(arena, variable->key), value_as_written(arena, variable->value));
    dict_set_string(env, "PIP_DISABLE_PIP_VERSION_CHECK", "1");
    dict_set_string(env, "PIP_NO_INPUT", "1");
    const char *program = text_if_given(args->bin_env) ? args->bin_env : "python3";
    if (is_folder(args->bin_env)) {
        dict_set_string(env, "VIRTUAL_ENV", args->bin_env);
        program = path_join(arena, args->bin_env, "bin/python");
    }
    struct value *argv = WORDS(arena, program);
    if (strstr(path_basename(program), "python"))
        words_add_option(argv, "-m", "pip");
    list_extend(argv, words);
    /* `python -m` imports from the working folder, which must not be one that others can write to. */
    return (struct proc_spec){
        .argv = argv, .env = env, .user = text_if_given(args->user), .cwd = args->cwd ? args->cwd : "/"
    };
}

static int ask(struct job *job, struct arena *arena, const struct pip_args *args, const struct value *words,
               struct value **ret, struct err *err)
{
    struct proc_spec spec = pip_spec(arena, args, words);
    struct proc_result result;
    AUTO_USER_COPIES struct user_copies copies = { job, arena, .user = spec.user };
    if (pip_hide_logins(&copies, &spec, err) < 0 || host_query(job, arena, &spec, &result, err) < 0)
        return -1;
    *ret = result.out;
    if (result.status == 0)
        return 0;
    bool absent = strstr(result.err->text, "No module named pip");
    return err_set_kind(err, absent ? ERR_MISSING : ERR_FAILED, "pip: %s", tool_complaint(arena, &result));
}

void pip_conceal_logins(struct job *job, struct arena *arena, const struct pip_args *args)
{
    struct value *texts = list_new(arena);
    list_extend(texts, args->pkgs);
    list_extend(texts, args->editable);
    list_extend(texts, args->requirements);
    LIST_EACH (text, texts)
        logins_take(&(struct logins){ .job = job, .arena = arena }, value_as_written(arena, text));
}

int pip_list(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret, struct err *err)
{
    struct value *words = WORDS(arena, "list", "--format=json");
    words_add_option(words, "--path", args->target);
    struct value *output;
    struct value *listed;
    if (ask(job, arena, args, words, &output, err) < 0 ||
        json_decode(arena, output->text, output->length, "pip list", &listed, err) < 0)
        return -1;
    *ret = dict_new(arena);
    LIST_EACH (package, listed)
        dict_set_string(*ret, python_name(arena, dict_text(package, "name", "")), dict_text(package, "version", ""));
    return 0;
}

int pip_outdated(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret, struct err *err)
{
    struct value *output;
    if (ask(job, arena, args, WORDS(arena, "list", "--outdated", "--format=json"), &output, err) < 0)
        return -1;
    return json_decode(arena, output->text, output->length, "pip list", ret, err);
}

int pip_freeze(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret, struct err *err)
{
    struct value *output;
    if (ask(job, arena, args, WORDS(arena, "freeze", "--all"), &output, err) < 0)
        return -1;
    *ret = text_lines(arena, output->text, output->length);
    return 0;
}

static void add_each(struct value *words, const char *option, const struct value *values)
{
    const struct value *items = comma_items(words->arena, values);
    LIST_EACH (item, items)
        words_add_option(words, option, item->text);
}

static void add_index_options(struct value *words, const struct pip_args *args)
{
    words_add_option(words, "--index-url", args->index_url);
    words_add_option(words, "--proxy", text_if_given(args->proxy));
    words_add_option(words, "--timeout", args->timeout);
    words_add_option(words, "--cert", args->cert);
    add_each(words, "--extra-index-url", args->extra_index_url);
    add_each(words, "--find-links", args->find_links);
    add_each(words, "--trusted-host", args->trusted_host);
    words_add_if(words, args->no_index, "--no-index");
    words_add_if(words, args->pre_releases, "--pre");
}

struct value *pip_versions(struct job *job, struct arena *arena, const struct pip_args *args, const char *name)
{
    static const char heading[] = "Available versions:";
    struct value *words = WORDS(arena, "index", "versions", name);
    add_index_options(words, args);
    struct value *output;
    struct err ignored = { .arena = arena };
    if (ask(job, arena, args, words, &output, &ignored) < 0)
        return list_new(arena);
    const char *line = strstr(output->text, heading);
    if (!line)
        return list_new(arena);
    line += strlen(heading);
    return comma_items(arena, WORDS(arena, arena_copy(arena, line, strcspn(line, "\n"))));
}

static void add_install_options(struct value *words, const struct pip_args *args)
{
    add_index_options(words, args);
    words_add_option(words, "--target", args->target);
    words_add_option(words, "--exists-action", args->exists_action);
    words_add_option(words, "--cache-dir", args->cache_dir);
    add_each(words, "--editable", args->editable);
    add_each(words, "--no-binary", args->no_binary);
    words_add_if(words, args->upgrade, "--upgrade");
    words_add_if(words, args->force_reinstall, "--force-reinstall");
    words_add_if(words, args->ignore_installed, "--ignore-installed");
    words_add_if(words, args->no_deps, "--no-deps");
    words_add_if(words, args->no_cache_dir, "--no-cache-dir");
}

static int add_requirements(struct user_copies *copies, struct value *words, const struct pip_args *args,
                            struct err *err)
{
    const struct value *sources = comma_items(copies->arena, args->requirements);
    LIST_EACH (source, sources) {
        const char *path;
        if (user_copy_of_source(copies, source->text, &path, err) < 0)
            return -1;
        words_add_option(words, "--requirement", path);
    }
    return 0;
}

#define INCLUDES_MAX 8
#define PIP_USAGE_STATUS 2

/* The file that a line such as "-r base.txt" or "--constraint=pins.txt" takes in, or NULL. */
static const char *included_file(struct arena *arena, const char *line)
{
    static const char *const options[] = { "--requirement", "--constraint", "-r", "-c" };
    for (size_t index = 0; index < ARRAY_LENGTH(options); index++) {
        const char *rest = text_after(line, options[index]);
        if (rest)
            return value_text(list_at(text_words(arena, rest + (*rest == '=')), 0));
    }
    return NULL;
}

/* False for a file with a project, a path or a URL, which pip fetches or builds even in a dry run of its own. */
static bool names_only_packages(struct arena *arena, const char *path, int depth)
{
    struct err unreadable = { .arena = arena };
    struct value *text;
    if (depth > INCLUDES_MAX || fs_read_file(arena, path, FS_READ_MAX, &text, &unreadable) < 0)
        return false;
    const char *start = text_after(text->text, "\xef\xbb\xbf");
    const struct value *lines = text_split(arena, start ? start : text->text, "\n");
    LIST_EACH (raw, lines) {
        const char *line = text_strip(arena, arena_copy(arena, raw->text, strcspn(raw->text, "#\\")));
        const char *included = included_file(arena, line);
        if (included && !names_only_packages(arena, path_join(arena, path_dirname(arena, path), included), depth + 1))
            return false;
        if (text_starts_with(line, "-e") || text_starts_with(line, "--editable"))
            return false;
        if (*line && *line != '-' && (strpbrk(line, "@/") || !requirement_parse(arena, line).name))
            return false;
    }
    return true;
}

int pip_judge(struct job *job, struct arena *arena, const struct pip_args *args, const struct value *packages,
              enum pip_judgement *ret, struct err *err)
{
    *ret = PIP_CANNOT_TELL;
    /* With a target, pip disregards what is installed. */
    if (args->target)
        return 0;
    struct value *words = WORDS(arena, "install", "--dry-run", "--quiet", "--report=-", "--no-index", "--no-cache-dir",
                                "--only-binary=:all:");
    words_add_if(words, args->no_deps, "--no-deps");
    AUTO_USER_COPIES struct user_copies copies = { job, arena, args->saltenv, .user = text_if_given(args->user) };
    size_t first_file = words->length + 1;
    if (add_requirements(&copies, words, args, err) < 0)
        return -1;
    for (size_t index = first_file; index < words->length; index += 2) {
        if (!names_only_packages(arena, path_join(arena, args->cwd ? args->cwd : "/", words->items[index]->text), 0))
            return 0;
    }
    list_add_string(words, "--");
    list_extend(words, packages);
    struct proc_spec spec = pip_spec(arena, args, words);
    struct proc_result result;
    if (pip_hide_logins(&copies, &spec, err) < 0 || host_query(job, arena, &spec, &result, err) < 0)
        return -1;
    /* Before version 22.2, pip has no dry run. */
    if (result.status == PIP_USAGE_STATUS)
        return 0;
    *ret = PIP_UNMET;
    /* A marker that does not apply gets a line of its own before the report. */
    const char *json = strchr(result.out->text, '{');
    struct value *report;
    if (result.status != 0 || !json)
        return 0;
    if (json_decode(arena, json, strlen(json), "pip's report", &report, err) < 0)
        return -1;
    if (list_length(dict_get(report, "install")) == 0)
        *ret = PIP_MET;
    return 0;
}

const struct kind pip_kind = { .name = "pip", .inverse = INVERSE_NONE };
static const struct kind pip_run_kind = { .name = "pip_run", .inverse = INVERSE_NONE };
REGISTER_KIND(pip_kind);
REGISTER_KIND(pip_run_kind);

struct value *pip_where(struct arena *arena, const struct pip_args *args)
{
    struct value *where = dict_new(arena);
    if (text_if_given(args->bin_env))
        dict_set_string(where, "bin_env", args->bin_env);
    if (text_if_given(args->user))
        dict_set_string(where, "user", args->user);
    if (args->target)
        dict_set_string(where, "target", args->target);
    return where;
}

/* As pip finds it from its working folder. `path` may be NULL. */
static const char *full_path(struct arena *arena, const struct pip_args *args, const char *path)
{
    if (!path || *path == '/')
        return path;
    return path_join(arena, args->cwd ? args->cwd : "/", path);
}

/* NULL for a Python of the system, which alone knows where its packages go. */
static const char *package_folder(struct arena *arena, const struct pip_args *args)
{
    if (args->target)
        return full_path(arena, args, args->target);
    if (is_folder(args->bin_env))
        return args->bin_env;
    if (!args->bin_env || *args->bin_env != '/')
        return NULL;
    const char *environment = path_dirname(arena, path_dirname(arena, args->bin_env));
    return fs_peek_type(path_join(arena, environment, "pyvenv.cfg"), S_IFREG) ? environment : NULL;
}

static struct effect *placed_effect(struct arena *arena, const struct pip_args *args, const struct kind *kind,
                                    const char *name)
{
    struct effect *effect = effect_new(arena, kind, name, NULL, NULL);
    effect->thing.where = pip_where(arena, args);
    effect_writes(effect, package_folder(arena, args));
    return effect_writes(effect, full_path(arena, args, args->log));
}

struct effect *pip_package_effect(struct arena *arena, const struct pip_args *args, const char *name,
                                  const struct value *installed)
{
    struct effect *effect = placed_effect(arena, args, &pip_kind, python_name(arena, name));
    effect->before = dict_get(installed, effect->thing.name);
    if (installed && !effect->before)
        effect->before = value_null();
    return effect;
}

struct effect *pip_run_effect(struct arena *arena, const struct pip_args *args)
{
    return placed_effect(arena, args, &pip_run_kind, text_if_given(args->bin_env) ? args->bin_env : "python3");
}

struct effect *pip_requirement_effect(struct arena *arena, const struct pip_args *args, const char *requirement,
                                      const struct value *installed)
{
    const char *name = requirement_parse(arena, requirement).name;
    if (name)
        return pip_package_effect(arena, args, name, installed);
    return pip_run_effect(arena, args);
}

int pip_run(struct host *host, const struct pip_args *args, const char *verb, const struct value *packages,
            struct proc_result *ret, struct err *err)
{
    struct value *words = WORDS(host->arena, verb);
    if (text_equal(verb, "install"))
        add_install_options(words, args);
    else
        list_add_string(words, "--yes");
    words_add_option(words, "--log", args->log);
    LIST_EACH (extra, args->extra_args) {
        DICT_EACH (option, extra)
            words_add_option(words, value_as_written(host->arena, option->key),
                             value_as_written(host->arena, option->value));
        words_add_if(words, extra->type != V_DICT, value_as_written(host->arena, extra));
    }
    AUTO_USER_COPIES struct user_copies copies = { host->job, host->arena, args->saltenv,
                                                   .user = text_if_given(args->user) };
    if (add_requirements(&copies, words, args, err) < 0)
        return -1;
    list_add_string(words, "--");
    list_extend(words, packages);
    struct proc_spec spec = pip_spec(host->arena, args, words);
    if (pip_hide_logins(&copies, &spec, err) < 0)
        return -1;
    return host_run(host, &spec, ret, err);
}

int pip_run_checked(struct host *host, const struct pip_args *args, const char *verb, const struct value *packages,
                    struct err *err)
{
    struct proc_result result;
    if (pip_run(host, args, verb, packages, &result, err) < 0)
        return -1;
    if (result.status != 0)
        return err_set(err, "%s", tool_complaint(host->arena, &result));
    return 0;
}

struct value *pip_describe_process(struct arena *arena, const struct proc_result *result)
{
    struct value *description = dict_new(arena);
    dict_set_int(description, "pid", result->pid);
    dict_set_int(description, "retcode", result->status);
    dict_set_string(description, "stdout", text_strip_end(arena, result->out->text));
    dict_set_string(description, "stderr", text_strip_end(arena, result->err->text));
    return description;
}

static int conceal_named_logins(struct state_run *run, struct err *err)
{
    logins_conceal_state_names(run, "pip");
    return 0;
}

static const struct run_observer pip_observers[] = {
    { "pip logins", .begin = conceal_named_logins },
};
REGISTER_RUN_OBSERVERS(pip_observers);
