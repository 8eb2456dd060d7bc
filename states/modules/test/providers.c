/* test.provider: the name of the Python module that Salt would use here. Trees ask it to learn the init system. */
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/facts/grains/grains.h"
#include "states/kit/tool.h"
#include "states/python/python.h"

/* The first row that fits counts. Any other module is named as its functions are. */
static const struct {
    const char *module, *os_family, *provider;
} providers[] = {
    { "cmd", NULL, "cmdmod" },
    { "debconf", NULL, "debconfmod" },
    { "group", NULL, "groupadd" },
    { "ini", NULL, "ini_manage" },
    { "locale", NULL, "localemod" },
    { "log", NULL, "logmod" },
    { "pkg", "Debian", "aptpkg" },
    { "pkg", "RedHat", "yumpkg" },
    { "random", NULL, "mod_random" },
    { "service", "Debian", "debian_service" },
    { "service", "RedHat", "rh_service" },
    { "service", NULL, "linux_service" },
    { "shadow", NULL, "linux_shadow" },
    { "sys", NULL, "sysmod" },
    { "sysctl", NULL, "linux_sysctl" },
    { "user", NULL, "useradd" },
    { "virtualenv", NULL, "virtualenv_mod" },
};

static const char *provider_of(struct job *job, const char *module)
{
    if (text_equal(module, "service") && systemd_is_running())
        return "systemd_service";
    for (size_t index = 0; index < ARRAY_LENGTH(providers); index++) {
        const char *family = providers[index].os_family;
        if (text_equal(module, providers[index].module) &&
            (!family || value_is_text(job_grain(job, "os_family"), family)))
            return providers[index].provider;
    }
    return module;
}

/* By module, its provider. */
static struct value *all_providers(struct call *call)
{
    const struct value *functions = python_and_builtin_names(call->job, call->arena, PYTHON_MODULES);
    struct value *all = dict_new(call->arena);
    LIST_EACH (function, functions) {
        const char *module = arena_copy(call->arena, function->text, strcspn(function->text, "."));
        if (!dict_get(all, module))
            dict_set_string(all, module, provider_of(call->job, module));
    }
    return all;
}

struct provider_args {
    const char *module;
};

static const struct param provider_params[] = {
    PARAM(provider_args, module, P_STRING, .required = true, .doc = "A module such as service."),
};

static int test_provider(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct provider_args *args = bound;
    *ret = value_string(call->arena, dict_text(all_providers(call), args->module, ""));
    return 0;
}

static int test_providers(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct value *all = all_providers(call);
    *ret = dict_new(call->arena);
    DICT_EACH (pair, all)
        dict_put(*ret, pair->value, pair->key);
    return 0;
}

static const struct function provider_functions[] = {
    { "test.provider", test_provider, SIGNATURE(provider_args, provider_params),
      .doc = "Return Salt's name for what provides a module on this host, such as systemd_service." },
    { "test.providers", test_providers, .doc = "Return all such names, each with its module." },
};
REGISTER_FUNCTIONS(provider_functions);
