/* Choosing the provider of a service, and describing the effects on it. */
#include "states/modules/service/service.h"

#include "states/modules/service/providers/systemd.h"
#include "states/modules/service/providers/sysv.h"

const struct kind service_kind = { .name = "service", .inverse = INVERSE_NONE, .is_live = true };
const struct kind service_boot_kind = { .name = "service_boot", .inverse = INVERSE_NONE };
const struct kind service_mask_kind = { .name = "service_mask", .inverse = INVERSE_NONE };
REGISTER_KIND(service_kind);
REGISTER_KIND(service_boot_kind);
REGISTER_KIND(service_mask_kind);

/* The first that serves a name has it, and the last serves all. */
static const struct service_provider *const providers[] = {
    &systemd_provider,
    &sysv_provider,
    &offline_systemd_provider,
};

int service_open(struct service *service, struct job *job, struct arena *arena, const char *name, struct err *err)
{
    *service = (struct service){ .job = job, .arena = arena, .err = err, .name = name };
    service->unit = service_of_unit(arena, name) ? name : arena_printf(arena, "%s.service", name);
    if (!*name || strchr(name, '/'))
        return err_set_kind(err, ERR_USAGE, "'%s' is not a valid service name", name);
    for (size_t index = 0; index < ARRAY_LENGTH(providers); index++) {
        service->provider = providers[index];
        if (service->provider->serves(service))
            break;
    }
    return 0;
}

const char *service_thing_name(const struct service *service)
{
    return service_of_unit(service->arena, service->unit);
}

struct effect *service_run_effect(const struct service *service, bool running)
{
    return effect_new(service->arena, &service_kind, service_thing_name(service), value_bool(service->running),
                      value_bool(running));
}

struct effect *service_boot_effect(const struct service *service, struct value *before, bool enabled)
{
    struct effect *effect =
        effect_new(service->arena, &service_boot_kind, service_thing_name(service), before, value_bool(enabled));
    service->provider->add_boot_paths(service, effect);
    return effect;
}

struct value *service_names(struct arena *arena, bool scripts_only)
{
    const struct value *units = systemd_unit_names(arena);
    struct value *names = scripts_only ? list_new(arena) : dict_keys(arena, units);
    const struct value *scripts = sysv_script_names(arena);
    LIST_EACH (script, scripts) {
        if (!dict_lookup(units, script))
            list_add(names, script);
    }
    list_sort(names);
    return names;
}
