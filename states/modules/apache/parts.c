/* Reading and switching Apache's modules, sites and snippets, through a2enmod and its kin. */
#include "states/modules/apache/parts.h"

#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/place.h"
#include "common/fs/read.h"
#include "common/proc/proc.h"
#include "states/facts/grains/grains.h"
#include "states/job/module.h"
#include "states/kit/tool.h"

#define CONFIGURATION "/etc/apache2"
/* Here the tools note who made a choice, so that a package's upgrade respects it. */
#define CHOICES "/var/lib/apache2"

static const struct {
    const char *noun, *folder, *suffix, *enabler, *disabler;
} sorts[] = {
    [PART_MODULE] = { "module", "mods", ".load", "a2enmod", "a2dismod" },
    [PART_SITE] = { "site", "sites", ".conf", "a2ensite", "a2dissite" },
    [PART_CONF] = { "conf", "conf", ".conf", "a2enconf", "a2disconf" },
};

static bool is_installed(struct job *job, struct arena *arena)
{
    return proc_which(arena, "apache2ctl") || proc_which(arena, "apachectl");
}

static const struct module apache_modules[] = {
    { "apache", .files = { { "deb_apache", .marker = "/etc/debian_version" } }, .has_providers = true,
      .is_installed = is_installed },
    { "apache_conf", .has_providers = true },
    { "apache_module", .has_providers = true },
    { "apache_site", .has_providers = true },
};
REGISTER_MODULES(apache_modules);

const char *part_noun(enum part_sort sort)
{
    return sorts[sort].noun;
}

/* `shelf` is "available" or "enabled". */
static const char *file_of(struct arena *arena, struct part part, const char *shelf)
{
    return arena_printf(arena, CONFIGURATION "/%s-%s/%s%s", sorts[part.sort].folder, shelf, part.name,
                        sorts[part.sort].suffix);
}

static struct part module_named(const char *name)
{
    return (struct part){ PART_MODULE, name };
}

int part_is_enabled(struct arena *arena, struct part part, struct err *err)
{
    struct stat status;
    int found = fs_exists(file_of(arena, part, "enabled"), FS_NO_FOLLOW, &status, err);
    return found > 0 ? S_ISLNK(status.st_mode) : found;
}

int part_is_available(struct arena *arena, struct part part, struct err *err)
{
    struct stat status;
    return fs_exists(file_of(arena, part, "available"), FS_FOLLOW, &status, err);
}

static bool has_file(struct arena *arena, struct part part, const char *shelf)
{
    struct stat status;
    return fs_peek(file_of(arena, part, shelf), FS_NO_FOLLOW, &status);
}

int part_named(struct job *job, struct arena *arena, enum part_sort sort, const char *name, struct part *ret,
               struct err *err)
{
    if (!value_is_text(job_grain(job, "os_family"), "Debian"))
        return err_set_kind(err, ERR_UNAVAILABLE, "pinch switches an Apache %s only on Debian and its derivatives",
                            part_noun(sort));
    if (strpbrk(name, "*?[{"))
        return err_set_kind(err, ERR_UNAVAILABLE, "'%s': pinch takes no wildcards for an Apache %s", name,
                            part_noun(sort));
    /* The tools split a name at its spaces. */
    if (!*name || *name == '-' || strpbrk(name, "/" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' cannot be the name of an Apache %s", name, part_noun(sort));
    if (text_ends_with(name, ".conf") || text_ends_with(name, sorts[sort].suffix))
        name = arena_copy(arena, name, (size_t)(strrchr(name, '.') - name));
    *ret = (struct part){ sort, name };

    if (sort == PART_SITE && text_equal(name, "default") && !has_file(arena, *ret, "available"))
        ret->name = "000-default";
    /* With threads, a2enmod enables cgid when it is asked for cgi. */
    bool has_threads =
        has_file(arena, module_named("mpm_event"), "enabled") || has_file(arena, module_named("mpm_worker"), "enabled");
    if (sort == PART_MODULE && text_equal(name, "cgi") && has_threads && !has_file(arena, *ret, "enabled"))
        ret->name = "cgid";
    return 0;
}

/* The modules that a line such as "# Depends: proxy" names in the module's file. */
static int related_modules(struct arena *arena, const char *module, const char *relation, struct value **ret,
                           struct err *err)
{
    struct value *file = value_string(arena, "");
    int available = part_is_available(arena, module_named(module), err);
    if (available < 0 || (available && fs_read_file(arena, file_of(arena, module_named(module), "available"),
                                                    FS_READ_MAX, &file, err) < 0))
        return -1;
    const struct value *fields = text_fields(arena, text_lines(arena, file->text, file->length), ':');
    *ret = text_words(arena, dict_text(fields, text_concat(arena, "# ", relation, NULL), ""));
    return 0;
}

/* The enabled modules that need this one. */
static int dependants_of(struct arena *arena, const char *module, struct value **ret, struct err *err)
{
    struct value *files;
    if (fs_list_folder(arena, CONFIGURATION "/mods-enabled", &files, err) < 0)
        return -1;
    *ret = list_new(arena);
    LIST_EACH (file, files) {
        if (!text_ends_with(file->text, ".load"))
            continue;
        const char *other = arena_copy(arena, file->text, file->length - strlen(".load"));
        struct value *needed;
        if (related_modules(arena, other, "Depends", &needed, err) < 0)
            return -1;
        if (list_contains_text(needed, module))
            list_add_string(*ret, other);
    }
    return 0;
}

static void plan_switch(struct plan *plan, struct part part, bool enabled, bool by_force)
{
    static const char *const choices[] = { "enabled_by_admin", "disabled_by_admin", "enabled_by_maint",
                                           "disabled_by_maint" };
    struct arena *arena = plan->arena;
    struct effect *effect =
        effect_new(arena, &part_kinds[part.sort], part.name, value_bool(!enabled), value_bool(enabled));
    effect_writes_link(effect, file_of(arena, part, "enabled"));
    if (part.sort == PART_MODULE)
        effect_writes_link(effect, arena_printf(arena, CONFIGURATION "/mods-enabled/%s.conf", part.name));
    for (size_t index = 0; index < ARRAY_LENGTH(choices); index++)
        effect_preserves(effect,
                         arena_printf(arena, CHOICES "/%s/%s/%s", part_noun(part.sort), choices[index], part.name));

    struct value *argv = WORDS(arena, enabled ? sorts[part.sort].enabler : sorts[part.sort].disabler);
    words_add_if(argv, by_force, "--force");
    list_add_string(argv, part.name);
    plan_tool(plan, effect, argv, NULL);
}

/* a2enmod would enable what the module needs by itself, but with a step for each, undo knows of them. */
static int plan_module_on(struct plan *plan, const char *module, struct value *visited, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *needed, *rivals;
    list_add_string(visited, module);
    if (related_modules(arena, module, "Depends", &needed, err) < 0 ||
        related_modules(arena, module, "Conflicts", &rivals, err) < 0)
        return -1;
    LIST_EACH (rival, rivals) {
        if (has_file(arena, module_named(rival->text), "enabled"))
            plan_lacks(plan, "Failed to enable %s Apache module (it conflicts with %s)", module, rival->text);
    }
    LIST_EACH (other, needed) {
        bool is_settled = list_contains(visited, other) || has_file(arena, module_named(other->text), "enabled");
        if (!is_settled && plan_module_on(plan, other->text, visited, err) < 0)
            return -1;
    }
    plan_switch(plan, module_named(module), true, false);
    return 0;
}

int plan_part(struct plan *plan, struct part part, bool enabled, struct err *err)
{
    if (part.sort == PART_MODULE && enabled)
        return plan_module_on(plan, part.name, list_new(plan->arena), err);
    struct value *dependants = NULL;
    if (part.sort == PART_MODULE && dependants_of(plan->arena, part.name, &dependants, err) < 0)
        return -1;
    if (list_length(dependants) > 0)
        plan_lacks(plan, "Failed to disable %s Apache module (it is needed by %s)", part.name,
                   text_join(plan->arena, dependants, ", "));
    plan_switch(plan, part, enabled, false);
    return 0;
}

static struct part part_of(const struct thing *thing)
{
    return (struct part){ (enum part_sort)(thing->kind - part_kinds), thing->name };
}

static int read_part(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                     struct err *err)
{
    int enabled = part_is_enabled(arena, part_of(thing), err);
    *ret = value_bool(enabled > 0);
    return enabled < 0 ? -1 : 0;
}

static int restore_part(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct part part = part_of(&restoration->thing);
    bool enabled = value_truthy(restoration->earlier);
    struct value *dependants = NULL;
    if (part.sort == PART_MODULE && !enabled && dependants_of(plan->arena, part.name, &dependants, err) < 0)
        return -1;
    /* Only force disables a module that Debian calls essential. It would also disable those that need this one. */
    plan_switch(plan, part, enabled, dependants && dependants->length == 0);
    return 0;
}

const struct kind part_kinds[] = {
    [PART_MODULE] = { "apache_module", INVERSE_RESTORE, .read = read_part, .restore = restore_part },
    [PART_SITE] = { "apache_site", INVERSE_RESTORE, .read = read_part, .restore = restore_part },
    [PART_CONF] = { "apache_conf", INVERSE_RESTORE, .read = read_part, .restore = restore_part },
};
REGISTER_TABLE("pinch_kinds", part_kinds);
