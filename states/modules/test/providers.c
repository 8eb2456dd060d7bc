/* test.provider: the name of the Python module that Salt would use here. Trees ask it to learn the init system. */
#include "common/base/text.h"
#include "states/core/function.h"
#include "states/core/lookup.h"
#include "states/facts/grains/grains.h"

static bool fits_host(struct job *job, const struct module_file *file)
{
    if (file->os_family)
        return value_is_text(job_grain(job, "os_family"), file->os_family);
    return module_file_has_marker(file);
}

static const char *provider_of(struct job *job, const char *name)
{
    const struct module *module = module_of_name(name);
    if (!module)
        return name;
    MODULE_EACH_FILE (file, module) {
        if (!file->is_of_states && fits_host(job, file))
            return file->name;
    }
    return name;
}

/* By module, its provider. */
static struct value *all_providers(struct call *call)
{
    const struct value *functions = lookup_names(call->job, call->arena, NAME_FUNCTION);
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
