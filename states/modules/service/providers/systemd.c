/* Asking and instructing systemctl, with systemd running or not. */
#include "states/modules/service/providers/systemd.h"

#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/kit/tool.h"
#include "states/modules/service/providers/sysv.h"

static const char *const unit_folders[] = { "/etc/systemd/system", "/lib/systemd/system", "/usr/lib/systemd/system",
                                            "/usr/local/lib/systemd/system" };

const char *service_of_unit(struct arena *arena, const char *unit)
{
    static const char *const types[] = { ".socket", ".device", ".mount", ".automount",
                                         ".swap",   ".target", ".path",  ".timer" };
    for (size_t index = 0; index < ARRAY_LENGTH(types); index++) {
        if (text_ends_with(unit, types[index]))
            return unit;
    }
    if (!text_ends_with(unit, ".service"))
        return NULL;
    return arena_copy(arena, unit, strlen(unit) - strlen(".service"));
}

struct value *systemd_unit_names(struct arena *arena)
{
    struct value *names = dict_new(arena);
    if (!proc_which(arena, "systemctl"))
        return names;
    for (size_t index = 0; index < ARRAY_LENGTH(unit_folders); index++) {
        struct value *entries;
        struct err absent = { .arena = arena };
        if (fs_list_folder(arena, unit_folders[index], &entries, &absent) < 0)
            continue;
        LIST_EACH (entry, entries) {
            const char *name = service_of_unit(arena, entry->text);
            if (name)
                dict_set_bool(names, name, true);
        }
    }
    return names;
}

static bool has_unit_file(struct arena *arena, const char *unit)
{
    for (size_t index = 0; index < ARRAY_LENGTH(unit_folders); index++) {
        if (access(path_join(arena, unit_folders[index], unit), F_OK) == 0)
            return true;
    }
    return false;
}

/* An instance such as getty@tty1.service comes from the template getty@.service. */
static bool has_files(const struct service *service)
{
    struct arena *arena = service->arena;
    const char *unit = service->unit;
    const char *template = arena_printf(arena, "%.*s@%s", (int)strcspn(unit, "@"), unit, strrchr(unit, '.'));
    return has_unit_file(arena, unit) || (strchr(unit, '@') && has_unit_file(arena, template)) ||
           sysv_has_script(arena, service->name);
}

static int inspect_unit(struct service *service)
{
    const char *output;
    const struct value *argv = WORDS(service->arena, "systemctl", "show",
                                     "--property=LoadState,ActiveState,NeedDaemonReload", "--", service->unit);
    if (tool_ask(service->job, service->arena, argv, &output, service->err) < 0)
        return -1;
    const struct value *facts = text_words(service->arena, output);
    bool loaded = facts->length > 0 && !list_contains_text(facts, "LoadState=not-found");
    service->running = list_contains_text(facts, "ActiveState=active") ||
                       list_contains_text(facts, "ActiveState=reloading") ||
                       list_contains_text(facts, "ActiveState=refreshing");
    service->needs_reload = list_contains_text(facts, "NeedDaemonReload=yes") || (!loaded && has_files(service));
    service->available = loaded || service->running || has_files(service);
    return 0;
}

static int inspect_files(struct service *service)
{
    service->available = has_files(service);
    return 0;
}

/* Gives the unit itself where the name is an alias, as sshd is of ssh. Only a running systemd can tell. */
static int real_unit(const struct service *service, const char **ret)
{
    *ret = service->unit;
    if (service->provider->is_offline)
        return 0;
    const struct value *argv = WORDS(service->arena, "systemctl", "show", "--property=Id", "--value", "--", *ret);
    return tool_ask(service->job, service->arena, argv, ret, service->err);
}

static int ask_enabled(const struct service *service, const char *unit, const char **ret)
{
    const struct value *argv = WORDS(service->arena, "systemctl", "is-enabled", "--", unit);
    return tool_try(service->job, service->arena, argv, ret, service->err);
}

static int read_boot(const struct service *service, enum service_boot *ret)
{
    const char *answer;
    int status = ask_enabled(service, service->unit, &answer);
    if (status == 0 && text_equal(answer, "alias")) {
        const char *unit;
        if (real_unit(service, &unit) < 0)
            return -1;
        status = ask_enabled(service, unit, &answer);
    }
    if (status < 0)
        return -1;
    if (status != 0)
        *ret = BOOT_DISABLED;
    else if (text_equal(answer, "static"))
        *ret = BOOT_STATIC;
    else
        *ret = BOOT_ENABLED;
    return 0;
}

static const char *link_folder(bool runtime)
{
    return runtime ? "/run/systemd/system" : "/etc/systemd/system";
}

/* The unit's file says which targets want it. multi-user.target, which nearly all name, stands for them here. */
static void add_links(struct effect *effect, const char *unit, bool runtime)
{
    const char *folder = link_folder(runtime);
    effect_writes_link(effect, arena_printf(effect->arena, "%s/%s", folder, unit));
    effect_writes_link(effect, arena_printf(effect->arena, "%s/multi-user.target.wants/%s", folder, unit));
}

static void add_boot_paths(const struct service *service, struct effect *effect)
{
    add_links(effect, service->unit, false);
}

/* The tool's message stands alone, as in Salt: it names the unit and says where to look. */
static int run_systemctl(const struct service *service, struct host *host, const struct value *argv)
{
    struct proc_result result;
    if (host_run(host, &(struct proc_spec){ .argv = argv }, &result, service->err) < 0)
        return -1;
    if (result.status != 0)
        return err_set(service->err, "%s", tool_complaint(service->arena, &result));
    return 0;
}

static int act(const struct service *service, struct host *host, const char *verb)
{
    struct value *argv = WORDS(service->arena, "systemctl", verb);
    words_add_if(argv, service->no_block, "--no-block");
    words_add_option(argv, "--", service->unit);
    return run_systemctl(service, host, argv);
}

static int refuse_to_act(const struct service *service, struct host *host, const char *verb)
{
    return err_set(service->err, "Cannot %s %s: systemd is not running, and there is no " SYSV_SCRIPT_FOLDER "/%s",
                   verb, service->name, service->name);
}

static int set_enabled(const struct service *service, struct host *host, bool enabled)
{
    struct service real = *service;
    if (real_unit(service, &real.unit) < 0)
        return -1;
    /* The effect that was declared for an alias does not name the links of its unit. */
    if (!text_equal(real.unit, service->unit) && service_of_unit(service->arena, real.unit) &&
        host_declare(host, service_boot_effect(&real, NULL, enabled), service->err) < 0)
        return -1;
    const char *verb = enabled ? "enable" : "disable";
    return run_systemctl(service, host, WORDS(service->arena, "systemctl", verb, "--", real.unit));
}

bool unit_is_masked(const struct service *service, bool runtime)
{
    char target[PATH_MAX] = "";
    const char *path = path_join(service->arena, link_folder(runtime), service->unit);
    return readlink(path, target, sizeof target - 1) > 0 && text_equal(target, "/dev/null");
}

struct value *unit_mask_place(struct arena *arena, bool runtime)
{
    if (!runtime)
        return NULL;
    struct value *where = dict_new(arena);
    dict_set_bool(where, "runtime", true);
    return where;
}

struct effect *unit_mask_effect(const struct service *service, bool masked, bool runtime)
{
    struct effect *effect = effect_new(service->arena, &service_mask_kind, service_thing_name(service),
                                       value_bool(!masked), value_bool(masked));
    effect->thing.where = unit_mask_place(service->arena, runtime);
    add_links(effect, service->unit, runtime);
    return effect;
}

int unit_set_masked(const struct service *service, struct host *host, bool masked, bool runtime)
{
    struct value *argv = WORDS(service->arena, "systemctl", masked ? "mask" : "unmask");
    words_add_if(argv, runtime, "--runtime");
    words_add_option(argv, "--", service->unit);
    return run_systemctl(service, host, argv);
}

static bool serves_when_running(const struct service *service)
{
    return systemd_is_running();
}

static bool serves_all(const struct service *service)
{
    return true;
}

const struct service_provider systemd_provider = {
    .serves = serves_when_running,
    .inspect = inspect_unit,
    .read_boot = read_boot,
    .add_boot_paths = add_boot_paths,
    .act = act,
    .set_enabled = set_enabled,
};

const struct service_provider offline_systemd_provider = {
    .is_offline = true,
    .serves = serves_all,
    .inspect = inspect_files,
    .read_boot = read_boot,
    .add_boot_paths = add_boot_paths,
    .act = refuse_to_act,
    .set_enabled = set_enabled,
};
