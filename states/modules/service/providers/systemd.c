/* Asking and instructing systemctl, with systemd running or not. */
#include "states/modules/service/providers/systemd.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/kit/tool.h"
#include "states/modules/service/providers/sysv.h"
#include "states/modules/service/providers/unit_files.h"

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

static bool has_files(const struct service *service)
{
    return unit_file_path(service->arena, service->unit) || unit_is_masked(service, false) ||
           unit_is_masked(service, true) || sysv_has_script(service->arena, service_thing_name(service));
}

static int inspect_files(struct service *service)
{
    service->available = has_files(service);
    return 0;
}

/* The other values of ActiveState are inactive and maintenance, in which nothing of the unit runs. */
static void read_activity(struct service *service, const struct value *facts)
{
    const char *state = dict_text(facts, "ActiveState", "");
    const char *job = dict_text(facts, "Job", "");
    bool has_job = *job && !text_equal(job, "0");
    service->running = text_equal(state, "active") || text_equal(state, "reloading") || text_equal(state, "refreshing");
    service->is_stopping = text_equal(state, "deactivating");
    service->is_starting = text_equal(state, "activating") || (has_job && !service->running && !service->is_stopping);
    service->has_failed = text_equal(state, "failed");
    service->awaits_restart = text_starts_with(dict_text(facts, "SubState", ""), "auto-restart");
    service->is_oneshot = text_equal(dict_text(facts, "Type", ""), "oneshot") &&
                          !text_equal(dict_text(facts, "RemainAfterExit", ""), "yes");
}

static int inspect_unit(struct service *service)
{
    struct arena *arena = service->arena;
    /* Only its instances have a state. */
    if (unit_is_template(service->unit))
        return inspect_files(service);
    const char *properties =
        "--property=Names,LoadState,ActiveState,SubState,Job,Type,RemainAfterExit,NeedDaemonReload";
    const char *output;
    if (tool_ask(service->job, arena, WORDS(arena, "systemctl", "show", properties, "--", service->unit), &output,
                 service->err) < 0)
        return -1;
    const struct value *facts = text_fields(arena, text_lines(arena, output, strlen(output)), '=');
    read_activity(service, facts);
    struct value *names = text_words(arena, dict_text(facts, "Names", ""));
    if (!list_contains_text(names, service->unit))
        list_add_string(names, service->unit);
    service->names = names;
    bool loaded = !text_equal(dict_text(facts, "LoadState", "not-found"), "not-found");
    service->needs_reload =
        text_equal(dict_text(facts, "NeedDaemonReload", ""), "yes") || (!loaded && has_files(service));
    service->available = loaded || service_is_up(service) || service->is_stopping || has_files(service);
    return 0;
}

/* NeedDaemonReload overlooks a first drop-in, a file that takes precedence over the loaded one, and an older file. */
bool unit_is_outdated(const struct service *service)
{
    return service->needs_reload || (service->names && unit_has_unread_files(service->arena, service->names));
}

/* For a unit whose own answer does not tell, the links that enabling would make do. */
static enum service_boot boot_by_links(struct arena *arena, const char *unit, enum service_boot without_links)
{
    size_t wanted = 0;
    size_t present = 0;
    const struct value *units = unit_with_companions(arena, unit);
    LIST_EACH (member, units) {
        const struct value *paths = unit_install_links(arena, member->text);
        wanted += paths->length;
        LIST_EACH (path, paths)
            present += service_link_target(arena, path->text) != NULL;
    }
    if (wanted == 0)
        return without_links;
    return present > 0 ? BOOT_ENABLED : BOOT_DISABLED;
}

static bool has_runtime_links(struct arena *arena, const char *unit)
{
    struct value *links = dict_new(arena);
    unit_add_present_links(links, unit, true);
    return links->length > 0;
}

static bool is_among(struct arena *arena, const char *word, const char *words)
{
    return list_contains_text(text_words(arena, words), word);
}

/* Returns false for an answer that tells nothing, such as "bad". */
static bool boot_of_answer(struct arena *arena, const char *unit, const char *answer, enum service_boot *ret)
{
    if (text_equal(answer, "enabled"))
        *ret = BOOT_ENABLED;
    else if (text_equal(answer, "disabled") && unit_is_pulled_in_by_package(arena, unit))
        *ret = BOOT_BY_PACKAGE;
    else if (is_among(arena, answer, "disabled linked linked-runtime masked masked-runtime not-found"))
        *ret = BOOT_DISABLED;
    else if (is_among(arena, answer, "static generated transient"))
        *ret = unit_is_pulled_in(arena, unit) ? BOOT_ALWAYS : BOOT_ON_DEMAND;
    else if (is_among(arena, answer, "indirect alias"))
        *ret = boot_by_links(arena, unit, BOOT_ON_DEMAND);
    else if (text_equal(answer, "enabled-runtime"))
        /* Without links in /run/systemd/system it is a generator's work, which every boot repeats. */
        *ret = has_runtime_links(arena, unit) ? BOOT_UNTIL_REBOOT : BOOT_ALWAYS;
    else
        return false;
    return true;
}

static int read_boot(const struct service *service, enum service_boot *ret)
{
    struct arena *arena = service->arena;
    const char *unit = unit_real_name(arena, service->unit);
    struct proc_spec query = { .argv = WORDS(arena, "systemctl", "is-enabled", "--", unit) };
    struct proc_result result;
    if (host_query(service->job, arena, &query, &result, service->err) < 0)
        return -1;
    const char *answer = text_strip(arena, result.out->text);
    /* Before version 253, systemctl has no word for a unit that does not exist. */
    if (!*answer && result.status > 0 && !has_files(service))
        answer = "not-found";
    if (!boot_of_answer(arena, unit, answer, ret))
        return err_set(service->err, "Cannot tell whether %s starts at boot: systemctl is-enabled: %s", unit,
                       tool_complaint(arena, &result));
    return 0;
}

static void add_link_paths(struct effect *effect, const char *unit, bool enabled)
{
    struct arena *arena = effect->arena;
    struct value *present = dict_new(arena);
    unit_add_present_links(present, unit, false);
    unit_add_present_links(present, unit, true);
    const struct value *paths = enabled ? unit_install_links(arena, unit) : dict_keys(arena, present);
    LIST_EACH (path, paths)
        effect_writes_link(effect, path->text);
    /* systemctl keeps the init script of the same name in step. */
    if (sysv_has_script(arena, effect->thing.name))
        sysv_add_boot_paths(effect, effect->thing.name);
}

static void add_boot_effects(const struct service *service, bool enabled, struct effect_list *effects)
{
    struct arena *arena = service->arena;
    const struct value *units = unit_with_companions(arena, unit_real_name(arena, service->unit));
    LIST_EACH (unit, units) {
        const char *name = service_of_unit(arena, unit->text);
        if (!name)
            continue;
        struct effect *effect = effect_new(arena, &service_boot_kind, name, NULL, service_boot_value(arena, enabled));
        add_link_paths(effect, unit->text, enabled);
        effect_list_add(effects, effect);
    }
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
    if (service->awaits_restart && text_equal(verb, "start"))
        verb = "restart";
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

static int64_t moment_of(const struct value *facts, const char *property)
{
    int64_t microseconds;
    return text_to_int(dict_text(facts, property, ""), 10, &microseconds) ? microseconds : 0;
}

bool unit_was_stopped(const struct service *service)
{
    struct arena *arena = service->arena;
    const char *properties = "--property=ActiveState,ActiveExitTimestampMonotonic,ExecMainExitTimestampMonotonic";
    const struct value *argv = WORDS(arena, "systemctl", "show", properties, "--", service->unit);
    const char *output;
    if (service->provider != &systemd_provider || tool_ask(service->job, arena, argv, &output, service->err) < 0)
        return false;
    const struct value *facts = text_fields(arena, text_lines(arena, output, strlen(output)), '=');
    /* A stop deactivates the unit before its process ends. systemd forgets both times of a unit that none wants. */
    int64_t process_ended = moment_of(facts, "ExecMainExitTimestampMonotonic");
    bool ended_by_itself = process_ended > 0 && process_ended <= moment_of(facts, "ActiveExitTimestampMonotonic");
    return text_equal(dict_text(facts, "ActiveState", ""), "inactive") && !ended_by_itself;
}

int unit_forget_failures(const struct service *service, struct host *host)
{
    if (service->provider != &systemd_provider)
        return 0;
    /* Its status does not matter: it fails for a unit that is not loaded, which has no failures. */
    struct proc_spec spec = { .argv = WORDS(service->arena, "systemctl", "reset-failed", "--", service->unit) };
    struct proc_result result;
    return host_run(host, &spec, &result, service->err);
}

static int set_enabled(const struct service *service, struct host *host, bool enabled)
{
    struct arena *arena = service->arena;
    const char *unit = unit_real_name(arena, service->unit);
    if (!enabled && has_runtime_links(arena, unit) &&
        run_systemctl(service, host, WORDS(arena, "systemctl", "disable", "--runtime", "--", unit)) < 0)
        return -1;
    return run_systemctl(service, host, WORDS(arena, "systemctl", enabled ? "enable" : "disable", "--", unit));
}

static const char *mask_path(const struct service *service, bool runtime)
{
    return path_join(service->arena, unit_link_folder(runtime), service->unit);
}

bool unit_is_masked(const struct service *service, bool runtime)
{
    return unit_file_is_mask(mask_path(service, runtime));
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
    return effect_writes_link(effect, mask_path(service, runtime));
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
    .add_boot_effects = add_boot_effects,
    .act = act,
    .set_enabled = set_enabled,
};

const struct service_provider offline_systemd_provider = {
    .is_offline = true,
    .serves = serves_all,
    .inspect = inspect_files,
    .read_boot = read_boot,
    .add_boot_effects = add_boot_effects,
    .act = refuse_to_act,
    .set_enabled = set_enabled,
};
