/* Listing, loading and removing kernel modules, and undoing that. */
#include "states/modules/kmod/loaded.h"

#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

const char *kmod_name(struct arena *arena, const char *line)
{
    line += strspn(line, " \t");
    return text_replace(arena, arena_copy(arena, line, strcspn(line, " \t")), "-", "_");
}

int kmod_list_loaded(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    const char *output;
    if (tool_ask(job, arena, WORDS(arena, "lsmod"), &output, err) < 0)
        return -1;
    *ret = list_new(arena);
    const struct value *lines = text_lines(arena, output, strlen(output));
    LIST_EACH (line, lines) {
        const struct value *words = text_words(arena, line->text);
        if (line_index == 0 || words->length < 3)
            continue;
        struct value *module = dict_new(arena);
        dict_set(module, "size", words->items[1]);
        dict_set(module, "module", words->items[0]);
        dict_set(module, "depcount", words->items[2]);
        dict_set(module, "deps", words->length > 3 ? text_split(arena, words->items[3]->text, ",") : list_new(arena));
        list_add(*ret, module);
    }
    return 0;
}

int kmod_loaded_names(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    if (kmod_list_loaded(job, arena, ret, err) < 0)
        return -1;
    LIST_EACH (module, *ret)
        list_set(*ret, module_index, dict_get(module, "module"));
    list_sort(*ret);
    return 0;
}

/* Only a module that was loaded has an initstate. */
static bool is_built_in(struct arena *arena, const char *name)
{
    return access(arena_printf(arena, "/sys/module/%s", name), F_OK) == 0 &&
           access(arena_printf(arena, "/sys/module/%s/initstate", name), F_OK) < 0;
}

/* Gives no lines for a name that modprobe does not know, and where it lacks the option or is missing. */
static int ask_modprobe(struct job *job, struct arena *arena, const char *option, const char *name, struct value **ret,
                        struct err *err)
{
    const char *output = "";
    if (proc_which(arena, "modprobe") &&
        tool_try(job, arena, WORDS(arena, "modprobe", option, "--", name), &output, err) < 0)
        return -1;
    *ret = text_lines(arena, output, strlen(output));
    return 0;
}

/* The module that a name stands for, which differs for an alias such as fs-xfs. Gives NULL for a built-in one. */
static int resolve(struct plan *plan, const struct value *loaded, const char *name, const char **ret, struct err *err)
{
    struct arena *arena = plan->arena;
    struct value *lines;
    if (ask_modprobe(plan->job, arena, "--resolve-alias", name, &lines, err) < 0)
        return -1;
    LIST_EACH (line, lines) {
        *ret = kmod_name(arena, line->text);
        if (list_contains_text(loaded, *ret))
            return 0;
    }
    if (lines->length > 0)
        name = kmod_name(arena, lines->items[0]->text);
    /* Not every built-in module has a folder in /sys. */
    if (ask_modprobe(plan->job, arena, "--show-depends", name, &lines, err) < 0)
        return -1;
    bool built_in = is_built_in(arena, name) || list_contains_text(lines, text_concat(arena, "builtin ", name, NULL));
    *ret = built_in ? NULL : name;
    return 0;
}

static struct effect *switch_effect(struct arena *arena, const char *name, bool load)
{
    return effect_new(arena, &kmod_kind, name, value_bool(!load), value_bool(load));
}

static int load_step(struct host *host, struct step *step, struct err *err)
{
    const char *module = step->data;
    struct arena *arena = step->plan->arena;
    struct value *argv = WORDS(arena, "modprobe", "--");
    list_extend(argv, text_words(arena, module));
    struct value *before;
    struct value *after;
    if (kmod_loaded_names(host->job, arena, &before, err) < 0 || tool_run(host, argv, NULL, err) < 0 ||
        kmod_loaded_names(host->job, arena, &after, err) < 0)
        return err_note(err, "Failed to load kernel module %s", module);
    /* modprobe also loads the modules that this one needs. */
    LIST_EACH (name, after) {
        if (list_contains(before, name))
            continue;
        dict_set_string(step->changes, name->text, "loaded");
        struct effect *effect = switch_effect(arena, name->text, true);
        effect->has_happened = true;
        if (!value_is_text(name, step->effects.first->thing.name) && host_declare(host, effect, err) < 0)
            return -1;
    }
    return 0;
}

static int remove_step(struct host *host, struct step *step, struct err *err)
{
    const char *name = step->data;
    if (tool_run(host, WORDS(host->arena, "rmmod", "--", name), NULL, err) < 0)
        return err_note(err, "Failed to remove kernel module %s", name);
    dict_set_string(step->changes, name, "removed");
    return 0;
}

int plan_kmod_switch(struct plan *plan, const char *module, const struct value *loaded, bool load, struct err *err)
{
    const char *name = kmod_name(plan->arena, module);
    plan_manages(plan, &kmod_kind, name, value_bool(load));
    if (!list_contains_text(loaded, name) && resolve(plan, loaded, name, &name, err) < 0)
        return -1;
    if (!name && !load) {
        plan_late_failure(plan, "Kernel module %s is built into the kernel, and cannot be removed", module);
        return 1;
    }
    if (!name || list_contains_text(loaded, name) == load)
        return 0;
    if (load)
        plan_step(plan, switch_effect(plan->arena, name, true), load_step, module);
    else
        plan_step(plan, switch_effect(plan->arena, name, false), remove_step, name);
    return 1;
}

static int read_module(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                       struct err *err)
{
    struct value *loaded;
    if (kmod_loaded_names(job, arena, &loaded, err) < 0)
        return -1;
    *ret = value_bool(list_contains_text(loaded, thing->name));
    return 0;
}

static int restore_modules(struct plan *plan, const struct restoration *all, size_t count, struct err *err)
{
    struct value *loaded;
    if (kmod_list_loaded(plan->job, plan->arena, &loaded, err) < 0)
        return -1;
    struct value *surplus = list_new(plan->arena);
    for (size_t index = 0; index < count; index++) {
        const char *name = all[index].thing.name;
        if (value_truthy(all[index].earlier))
            plan_step(plan, switch_effect(plan->arena, name, true), load_step, name);
        else
            list_add_string(surplus, name);
    }
    /* The newest first, so that each goes before those that it needs. */
    LIST_EACH (module, loaded) {
        const char *name = dict_text(module, "module", "");
        if (list_contains_text(surplus, name))
            plan_step(plan, switch_effect(plan->arena, name, false), remove_step, name);
    }
    return 0;
}

const struct kind kmod_kind = {
    .name = "kmod",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_module,
    .restore_together = restore_modules,
};
REGISTER_KIND(kmod_kind);
