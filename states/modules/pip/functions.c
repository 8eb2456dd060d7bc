/* pip.*: asking about Python packages and changing them. */
#include "common/base/text.h"
#include "states/modules/pip/pip.h"
#include "states/modules/pip/requirement.h"

static const struct param list_params[] = {
    PARAM_NAMED(pip_args, name, "prefix", P_STRING, .doc = "Only the packages whose names start with this."),
    PARAM_GROUP(pip_args, name, pip_python_params),
};

static int list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pip_args *args = bound;
    if (pip_list(call->job, call->arena, args, ret, err) < 0)
        return -1;
    if (!args->name)
        return 0;
    const struct value *names = dict_keys(call->arena, *ret);
    LIST_EACH (name, names) {
        if (!text_starts_with(name->text, python_name(call->arena, args->name)))
            dict_delete(*ret, name);
    }
    return 0;
}

static const struct param installed_params[] = {
    PARAM_NAMED(pip_args, name, "pkgname", P_STRING, .required = true, .doc = "The package."),
    PARAM_GROUP(pip_args, name, pip_python_params),
};

static int is_installed(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pip_args *args = bound;
    if (pip_list(call->job, call->arena, args, ret, err) < 0)
        return -1;
    *ret = value_bool(dict_get(*ret, python_name(call->arena, args->name)));
    return 0;
}

static int list_upgrades(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *outdated;
    if (pip_outdated(call->job, call->arena, bound, &outdated, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (package, outdated)
        dict_set(*ret, dict_text(package, "name", ""),
                 value_printf(call->arena, "%s [%s]", dict_text(package, "latest_version", ""),
                              dict_text(package, "latest_filetype", "")));
    return 0;
}

static int freeze(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return pip_freeze(call->job, call->arena, bound, ret, err);
}

static int declare_packages(struct call *call, const struct pip_args *args, const struct value *packages,
                            struct err *err)
{
    LIST_EACH (package, packages) {
        if (host_declare(call->host, pip_requirement_effect(call->arena, args, package->text, NULL), err) < 0)
            return -1;
    }
    if (packages->length > 0 && !args->requirements && !args->editable)
        return 0;
    return host_declare(call->host, pip_run_effect(call->arena, args), err);
}

/* The verb is the function's own name. */
static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct pip_args *args = bound;
    /* Salt splits a single string at its commas, but not the items of a list, such as "a>=1,<2". */
    struct value *packages = string_items(call->arena, args->pkgs);
    if (packages->length == 1)
        packages = comma_items(call->arena, args->pkgs);
    struct proc_result result;
    if (declare_packages(call, args, packages, err) < 0 ||
        pip_run(call->host, args, text_after(call->function->name, "pip."), packages, &result, err) < 0)
        return -1;
    *ret = pip_describe_process(call->arena, &result);
    if (result.status != 0 && call->origin == ORIGIN_USER)
        call->job->retcode = RETCODE_FAILED;
    return 0;
}

static const struct function pip_functions[] = {
    { "pip.list", list, SIGNATURE(pip_args, list_params), .doc = "Return the installed Python packages." },
    { "pip.is_installed", is_installed, SIGNATURE(pip_args, installed_params),
      .doc = "Return whether a Python package is installed." },
    { "pip.list_upgrades", list_upgrades, SIGNATURE(pip_args, pip_python_params),
      .doc = "Return the Python packages that have a newer version." },
    { "pip.freeze", freeze, SIGNATURE(pip_args, pip_python_params),
      .doc = "Return the installed Python packages as requirements." },
    { "pip.install", change, SIGNATURE(pip_args, pip_params), .doc = "Install Python packages." },
    { "pip.uninstall", change, SIGNATURE(pip_args, pip_params), .doc = "Remove Python packages." },
};
REGISTER_FUNCTIONS(pip_functions);
