/* Finding the systemd units of packages, and noticing which of them a transaction restarted. */
#include "states/modules/pkg/units.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/read.h"
#include "states/host/journal/writer.h"
#include "states/kit/tool.h"
#include "states/modules/pkg/contents.h"

struct unit_watch {
    struct value *units;
    struct value *processes; /* from ask_processes */
};

/* A template stands for no unit by itself. */
static bool is_runnable(const char *unit)
{
    return !strpbrk(unit, "@/") &&
           (text_ends_with(unit, ".service") || text_ends_with(unit, ".socket") || text_ends_with(unit, ".timer"));
}

/* A unit that cannot be enabled is started by others. */
static bool is_unit_to_watch(struct arena *arena, const char *unit)
{
    static const char *const folders[] = { "/lib/systemd/system", "/usr/lib/systemd/system" };
    if (!is_runnable(unit))
        return false;
    for (size_t index = 0; index < ARRAY_LENGTH(folders); index++) {
        struct err unreadable = { .arena = arena };
        struct value *text;
        if (fs_read_file(arena, path_join(arena, folders[index], unit), FS_READ_MAX, &text, &unreadable) == 0)
            return strstr(text->text, "[Install]");
    }
    return false;
}

/* The scripts of nginx stop a unit that nginx-common ships, so those that they name count too. */
static struct value *unit_candidates(struct arena *arena, const struct pkg_contents *contents)
{
    struct value *units = list_new(arena);
    LIST_EACH (path, contents->files) {
        if (text_ends_with(path_dirname(arena, path->text), "/systemd/system"))
            list_add_string(units, path_basename(path->text));
    }
    LIST_EACH (line, contents->scripts) {
        if (!strstr(line->text, "invoke") && !strstr(line->text, "systemctl"))
            continue;
        const struct value *words = text_words(arena, line->text);
        LIST_EACH (word, words) {
            const char *start = word->text + strspn(word->text, "'\"");
            const char *bare = arena_copy(arena, start, strcspn(start, "'\";"));
            list_add_string(units, bare);
            list_add(units, value_printf(arena, "%s.service", bare));
        }
    }
    return units;
}

/* {unit: text that changes with a restart} for those that are active. nginx changes only its main process. */
static int ask_processes(struct packages *packages, const struct value *units, struct value **ret)
{
    struct arena *arena = packages->arena;
    struct value *argv = WORDS(arena, "systemctl", "show", "--property=ActiveState,InvocationID,MainPID", "--");
    list_extend(argv, units);
    const char *output;
    if (tool_ask(packages->job, arena, argv, &output, packages->err) < 0)
        return -1;
    *ret = dict_new(arena);
    const struct value *paragraphs = text_split(arena, output, "\n\n");
    LIST_EACH (unit, units) {
        const char *paragraph = value_text(list_at(paragraphs, unit_index));
        if (paragraph && strstr(paragraph, "ActiveState=active"))
            dict_set_string(*ret, unit->text, paragraph);
    }
    return 0;
}

static struct effect *unit_effect(struct arena *arena, const char *kind, const char *unit, const char *reaction)
{
    size_t length = strlen(unit);
    if (text_ends_with(unit, ".service"))
        length -= strlen(".service");
    struct effect *effect = effect_new(arena, kind_find(kind), arena_copy(arena, unit, length), NULL, NULL);
    effect->reaction = reaction;
    return effect;
}

/* Fills `units` with {unit: whether its package is removed}. */
static int find_units(struct packages *packages, const struct value *outcome, struct value *units)
{
    DICT_EACH (package, outcome) {
        struct pkg_contents contents;
        if (!dict_lookup(packages->db->installed, package->key))
            continue;
        if (package_contents(packages, package->key->text, &contents) < 0)
            return -1;
        const struct value *candidates = unit_candidates(packages->arena, &contents);
        LIST_EACH (unit, candidates) {
            if (!dict_flag(units, unit->text, false) && is_unit_to_watch(packages->arena, unit->text))
                dict_put(units, unit, value_bool(value_is_none(package->value)));
        }
    }
    return 0;
}

static bool watches_units(const struct packages *packages)
{
    return journal_is_wanted(packages->job) && !packages->job->rehearsal && systemd_is_running();
}

int units_declare(struct packages *packages, struct host *host, const struct value *outcome, struct unit_watch **ret)
{
    struct arena *arena = packages->arena;
    struct unit_watch *watch = *ret = ARENA_NEW(arena, struct unit_watch);
    if (!watches_units(packages))
        return 0;
    struct value *units = dict_new(arena);
    if (find_units(packages, outcome, units) < 0)
        return -1;
    DICT_EACH (unit, units) {
        /* Installing the package again starts and enables its units, whatever they were before. */
        const char *reaction = value_truthy(unit->value) ? "restart" : NULL;
        if (host_declare(host, unit_effect(arena, "service", unit->key->text, reaction), packages->err) < 0 ||
            host_declare(host, unit_effect(arena, "service_boot", unit->key->text, reaction), packages->err) < 0)
            return -1;
    }
    if (units->length == 0)
        return 0;
    watch->units = dict_keys(arena, units);
    return ask_processes(packages, watch->units, &watch->processes);
}

int units_note_restarts(struct packages *packages, struct host *host, const struct unit_watch *watch)
{
    struct value *processes;
    if (!watch->units)
        return 0;
    if (ask_processes(packages, watch->units, &processes) < 0)
        return -1;
    DICT_EACH (before, watch->processes) {
        if (value_is_text(dict_lookup(processes, before->key), before->value->text))
            continue;
        struct effect *effect = unit_effect(packages->arena, "service", before->key->text, "restart");
        effect->before = value_bool(true);
        effect->has_happened = true;
        if (host_declare(host, effect, packages->err) < 0)
            return -1;
    }
    return 0;
}

/* systemd makes a unit of an init script. One of the same name that the host's owner wrote may have run before. */
static void add_shipped_units(const struct pkg_contents *contents, struct value *units)
{
    struct arena *arena = units->arena;
    LIST_EACH (path, contents->files) {
        const char *folder = path_dirname(arena, path->text);
        const char *unit = path_basename(path->text);
        if (text_equal(folder, "/etc/init.d"))
            unit = text_concat(arena, unit, ".service", NULL);
        else if (!text_ends_with(folder, "/lib/systemd/system"))
            continue;
        if (is_runnable(unit) && !fs_peek_type(path_join(arena, "/etc/systemd/system", unit), S_IFREG))
            dict_set(units, unit, value_null());
    }
}

int units_note_arrivals(struct packages *packages, struct host *host, const struct value *before)
{
    struct arena *arena = packages->arena;
    if (!watches_units(packages))
        return 0;
    struct value *units = dict_new(arena);
    DICT_EACH (package, packages->db->installed) {
        struct pkg_contents contents;
        if (dict_get(dict_lookup(before, package->key), "version"))
            continue;
        if (package_contents(packages, package->key->text, &contents) < 0)
            return -1;
        add_shipped_units(&contents, units);
    }
    struct value *active = NULL;
    if (units->length > 0 && ask_processes(packages, dict_keys(arena, units), &active) < 0)
        return -1;
    DICT_EACH (unit, active) {
        struct effect *effect = unit_effect(arena, "service", unit->key->text, NULL);
        effect->before = value_bool(false);
        effect->has_happened = true;
        if (host_declare(host, effect, packages->err) < 0)
            return -1;
    }
    return 0;
}
