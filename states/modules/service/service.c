#include "states/modules/service/service.h"

#include <glob.h>
#include <limits.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "common/text/regex.h"
#include "states/kit/tool.h"

#define SCRIPT_FOLDER "/etc/init.d"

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
    return text_ends_with(unit, ".service") ? arena_copy(arena, unit, strlen(unit) - strlen(".service")) : NULL;
}

static bool has_script(struct arena *arena, const char *name)
{
    return access(path_join(arena, SCRIPT_FOLDER, name), X_OK) == 0;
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
           has_script(arena, service->name);
}

int service_open(struct service *service, struct job *job, struct arena *arena, const char *name, struct err *err)
{
    *service = (struct service){ .job = job, .arena = arena, .err = err, .name = name };
    service->unit = service_of_unit(arena, name) ? name : arena_printf(arena, "%s.service", name);
    if (!*name || strchr(name, '/'))
        return err_set_kind(err, ERR_USAGE, "'%s' is not a valid service name", name);
    if (!systemd_is_running())
        service->manager =
            has_script(arena, name) || !proc_which(arena, "systemctl") ? MANAGER_SCRIPT : MANAGER_OFFLINE;
    return 0;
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
    service->stale = list_contains_text(facts, "NeedDaemonReload=yes") || (!loaded && has_files(service));
    service->available = loaded || service->running || has_files(service);
    return 0;
}

static int find_process(const struct service *service)
{
    struct value *entries;
    struct regex *regex;
    if (regex_compile(service->arena, service->sig, 0, &regex, service->err) < 0 ||
        fs_list_folder(service->arena, "/proc", &entries, service->err) < 0)
        return -1;
    LIST_EACH (entry, entries) {
        int64_t pid;
        struct value *words;
        struct err gone = { .arena = service->arena };
        const char *path = arena_printf(service->arena, "/proc/%s/cmdline", entry->text);
        if (!text_to_int(entry->text, 10, &pid) || pid == getpid() || pid == getppid() ||
            fs_read_file(service->arena, path, FS_READ_MAX, &words, &gone) < 0)
            continue;
        char *line = arena_copy(service->arena, words->text, words->length);
        for (size_t at = 0; at + 1 < words->length; at++)
            line[at] = line[at] ? line[at] : ' ';
        int found = regex_find(regex, REGEX_SEARCH, line, strlen(line), NULL, service->err);
        if (found != 0)
            return found;
    }
    return 0;
}

int service_inspect(struct service *service)
{
    if (service->manager == MANAGER_SYSTEMD)
        return inspect_unit(service);
    service->available =
        service->manager == MANAGER_OFFLINE ? has_files(service) : has_script(service->arena, service->name);
    if (service->manager == MANAGER_OFFLINE || !service->available)
        return 0;
    const struct value *argv = WORDS(service->arena, "service", service->name, "status");
    int status =
        service->sig ? find_process(service) : tool_try(service->job, service->arena, argv, NULL, service->err);
    service->running = service->sig ? status > 0 : status == 0;
    return status < 0 ? -1 : 0;
}

bool service_script_is_enabled(struct arena *arena, const char *name)
{
    glob_t found = { 0 };
    const char *levels = systemd_is_running() ? "2-5" : "S2-5";
    int status = glob(arena_printf(arena, "/etc/rc[%s].d/S[0-9][0-9]%s", levels, name), GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return status == 0;
}

/* Of the unit itself where the name is an alias, as sshd is of ssh. */
static int real_unit(const struct service *service, const char **ret)
{
    *ret = service->unit;
    if (service->manager != MANAGER_SYSTEMD)
        return 0;
    const struct value *argv = WORDS(service->arena, "systemctl", "show", "--property=Id", "--value", "--", *ret);
    return tool_ask(service->job, service->arena, argv, ret, service->err);
}

static int ask_enabled(const struct service *service, const char *unit, const char **ret)
{
    const struct value *argv = WORDS(service->arena, "systemctl", "is-enabled", "--", unit);
    return tool_try(service->job, service->arena, argv, ret, service->err);
}

int service_boot(const struct service *service, enum service_boot *ret)
{
    if (service->manager == MANAGER_SCRIPT) {
        *ret = service_script_is_enabled(service->arena, service->name) ? BOOT_ENABLED : BOOT_DISABLED;
        return 0;
    }
    const char *answer;
    const char *unit;
    int status = ask_enabled(service, service->unit, &answer);
    if (status == 0 && text_equal(answer, "alias"))
        status = real_unit(service, &unit) < 0 ? -1 : ask_enabled(service, unit, &answer);
    *ret = status != 0 ? BOOT_DISABLED : text_equal(answer, "static") ? BOOT_STATIC : BOOT_ENABLED;
    return status < 0 ? -1 : 0;
}

bool service_is_masked(const struct service *service, bool runtime)
{
    char target[PATH_MAX] = "";
    const char *path = arena_printf(service->arena, "/%s/systemd/system/%s", runtime ? "run" : "etc", service->unit);
    return readlink(path, target, sizeof target - 1) > 0 && text_equal(target, "/dev/null");
}

/* The tool's message stands alone, as in Salt: it names the unit and says where to look. */
static int run(const struct service *service, struct host *host, const struct value *argv)
{
    struct proc_result result;
    if (host_run(host, &(struct proc_spec){ .argv = argv }, &result, service->err) < 0)
        return -1;
    if (result.status == 0)
        return 0;
    if (service->manager == MANAGER_SCRIPT)
        return err_set(service->err, "%s: %s", text_join(service->arena, argv, " "),
                       tool_complaint(service->arena, &result));
    return err_set(service->err, "%s", tool_complaint(service->arena, &result));
}

int service_act(const struct service *service, struct host *host, const char *verb)
{
    if (service->manager == MANAGER_OFFLINE)
        return err_set(service->err, "Cannot %s %s: systemd is not running, and there is no " SCRIPT_FOLDER "/%s", verb,
                       service->name, service->name);
    if (service->manager == MANAGER_SCRIPT)
        return run(service, host, WORDS(service->arena, "service", service->name, verb));
    struct value *argv = WORDS(service->arena, "systemctl", verb);
    words_add_if(argv, service->no_block, "--no-block");
    words_add_option(argv, "--", service->unit);
    return run(service, host, argv);
}

int service_set_enabled(const struct service *service, struct host *host, bool enabled)
{
    struct arena *arena = service->arena;
    const char *verb = enabled ? "enable" : "disable";
    const char *unit;
    if (service->manager != MANAGER_SCRIPT)
        return real_unit(service, &unit) < 0 ? -1 : run(service, host, WORDS(arena, "systemctl", verb, "--", unit));
    if (!proc_which(arena, "update-rc.d"))
        return run(service, host, WORDS(arena, "chkconfig", service->name, enabled ? "on" : "off"));
    if (enabled && run(service, host, WORDS(arena, "update-rc.d", service->name, "defaults")) < 0)
        return -1;
    return run(service, host, WORDS(arena, "update-rc.d", service->name, verb));
}

int service_set_masked(const struct service *service, struct host *host, bool masked, bool runtime)
{
    if (service_is_masked(service, runtime) == masked)
        return 0;
    struct value *argv = WORDS(service->arena, "systemctl", masked ? "mask" : "unmask");
    words_add_if(argv, runtime, "--runtime");
    words_add_option(argv, "--", service->unit);
    return run(service, host, argv);
}

static struct value *folder_entries(struct arena *arena, const char *path)
{
    struct value *entries;
    struct err absent = { .arena = arena };
    return fs_list_folder(arena, path, &entries, &absent) < 0 ? NULL : entries;
}

struct value *service_names(struct arena *arena, bool scripts_only)
{
    struct value *units = dict_new(arena);
    for (size_t index = 0; proc_which(arena, "systemctl") && index < ARRAY_LENGTH(unit_folders); index++) {
        const struct value *entries = folder_entries(arena, unit_folders[index]);
        LIST_EACH (entry, entries) {
            const char *name = service_of_unit(arena, entry->text);
            if (name)
                dict_set_bool(units, name, true);
        }
    }
    struct value *names = scripts_only ? list_new(arena) : dict_keys(arena, units);
    const struct value *scripts = folder_entries(arena, SCRIPT_FOLDER);
    LIST_EACH (script, scripts) {
        if (has_script(arena, script->text) && !dict_lookup(units, script))
            list_add(names, script);
    }
    list_sort(names);
    return names;
}
