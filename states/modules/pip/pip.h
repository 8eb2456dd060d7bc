/* Running pip for one Python. */
#pragma once

#include "states/kit/steps.h"
#include "states/kit/tool.h"

struct pip_args {
    const char *name;
    const char *bin_env;
    const char *user;
    const char *cwd;
    const char *saltenv;
    const char *log;
    const char *proxy;
    const char *timeout;
    const char *index_url;
    const char *target;
    const char *exists_action;
    const char *cert;
    const char *cache_dir;
    struct value *pkgs;
    struct value *requirements;
    struct value *editable;
    struct value *find_links;
    struct value *extra_index_url;
    struct value *trusted_host;
    struct value *no_binary;
    struct value *extra_args;
    struct value *env_vars;
    bool no_index;
    bool upgrade;
    bool force_reinstall;
    bool ignore_installed;
    bool no_deps;
    bool pre_releases;
    bool no_cache_dir;
};

extern const struct param pip_params[32];
/* Those of them that virtualenv.managed has under the same names. */
extern const struct param pip_shared_params[9];
/* Those that only choose the Python and how it runs. */
extern const struct param pip_python_params[6];

#define PIP_GONE "pip has dropped it"
#define PIP_REQUIREMENTS_PARAM(args, field)                                                                            \
    PARAM_NAMED(args, field, "requirements", P_LIST, .doc = "Requirements files: paths or salt:// sources.")

/* Masks the passwords in what a state names, also if it never runs pip with them. */
void pip_conceal_logins(struct job *job, struct arena *arena, const struct pip_args *args);

/* {normalised name: version} */
int pip_list(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret, struct err *err);
/* A list of {name, version, latest_version, latest_filetype}. */
int pip_outdated(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret,
                 struct err *err);
/* As pip freeze --all. */
int pip_freeze(struct job *job, struct arena *arena, const struct pip_args *args, struct value **ret, struct err *err);
/* The versions that the index has, newest first; none if it cannot be asked. */
struct value *pip_versions(struct job *job, struct arena *arena, const struct pip_args *args, const char *name);

enum pip_judgement {
    PIP_MET,
    PIP_UNMET,
    PIP_CANNOT_TELL,
};

/* Whether pip finds `packages`, which may be NULL, and the requirements files installed. It fetches and builds nothing.
 */
int pip_judge(struct job *job, struct arena *arena, const struct pip_args *args, const struct value *packages,
              enum pip_judgement *ret, struct err *err);

/* A Python package. Its value is the version, and `where` says in which Python it is. */
extern const struct kind pip_kind;

struct value *pip_where(struct arena *arena, const struct pip_args *args);
/* For one package. `installed` is from pip_list, or NULL where that was not asked. */
struct effect *pip_package_effect(struct arena *arena, const struct pip_args *args, const char *name,
                                  const struct value *installed);
/* For a run whose packages only pip can name, as from a requirements file or a URL. */
struct effect *pip_run_effect(struct arena *arena, const struct pip_args *args);
/* Whichever of the two fits a requirement. */
struct effect *pip_requirement_effect(struct arena *arena, const struct pip_args *args, const char *requirement,
                                      const struct value *installed);

/* `verb` is install or uninstall. pip's own failure is in `ret`. */
int pip_run(struct host *host, const struct pip_args *args, const char *verb, const struct value *packages,
            struct proc_result *ret, struct err *err);
/* The same, where pip's failure is an error. */
int pip_run_checked(struct host *host, const struct pip_args *args, const char *verb, const struct value *packages,
                    struct err *err);
/* As cmd.run_all does, which is what Salt's functions return. */
struct value *pip_describe_process(struct arena *arena, const struct proc_result *result);
