/* The kmod states and functions. */
#include "common/base/buf.h"
#include "common/base/text.h"
#include "common/fs/path.h"
#include "states/facts/grains/grains.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"

/* Whether a module is loaded, and whether it is listed for the next boot. */
static const struct kind kmod_kind = { .name = "kmod", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(kmod_kind);
static const struct kind kmod_boot_kind = { .name = "kmod_boot", .inverse = INVERSE_FILES };
REGISTER_KIND(kmod_boot_kind);

struct kmod_args {
    const char *name;
    struct value *mods;
    bool persist;
    bool comment;
};

/* To the kernel, a dash in a module's name is an underscore. */
static const char *module_name(struct arena *arena, const char *line)
{
    line += strspn(line, " \t");
    return text_replace(arena, arena_copy(arena, line, strcspn(line, " \t")), "-", "_");
}

/* As kmod.lsmod. */
static int list_loaded(struct job *job, struct arena *arena, struct value **ret, struct err *err)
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

static int loaded_names(struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    if (list_loaded(job, arena, ret, err) < 0)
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

static int boot_list_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    const char *path = job_grain(job, "systemd") ? "/etc/modules-load.d/salt_managed.conf" : "/etc/modules";
    return document_read(arena, path, DOCUMENT_MAY_BE_MISSING, ret, err);
}

/* Each returns whether it changed the list. */
static bool add_to_boot(struct document *list, const char *module)
{
    const char *name = module_name(list->arena, module);
    size_t count = document_lines(list)->length;
    size_t commented = count;
    for (size_t index = 0; index < count; index++) {
        const char *line = document_line(list, index)->text;
        if (text_equal(module_name(list->arena, line), name))
            return false;
        if (*line == '#' && text_equal(text_strip(list->arena, line + 1), module))
            commented = index;
    }
    if (commented < count)
        document_replace_line(list, commented, module);
    else
        document_append_line(list, module);
    return true;
}

static bool remove_from_boot(struct document *list, const char *module, bool comment)
{
    bool found = false;
    for (size_t index = document_lines(list)->length; index-- > 0;) {
        const char *line = document_line(list, index)->text;
        if (!text_equal(module_name(list->arena, line), module_name(list->arena, module)))
            continue;
        found = true;
        if (comment)
            document_replace_line(list, index, arena_printf(list->arena, "#%s", line));
        else
            list_remove(document_lines(list), index);
    }
    return found;
}

struct switching {
    const char *module;
    bool load;
};

/* Reports each of `names` that `others` lacks. */
static void report_missing(struct value *changes, const struct value *names, const struct value *others,
                           const char *word)
{
    LIST_EACH (name, names) {
        if (!list_contains(others, name))
            dict_set_string(changes, name->text, word);
    }
}

static int switch_step(struct host *host, struct step *step, struct err *err)
{
    const struct switching *work = step->data;
    struct value *argv = WORDS(host->arena, work->load ? "modprobe" : "rmmod", "--");
    list_extend(argv, text_words(host->arena, work->module));
    struct value *before;
    struct value *after;
    if (loaded_names(host->job, host->arena, &before, err) < 0 || tool_run(host, argv, NULL, err) < 0 ||
        loaded_names(host->job, host->arena, &after, err) < 0)
        return err_note(err, "Failed to %s kernel module %s", work->load ? "load" : "remove", work->module);
    /* modprobe also loads the modules that this one needs. */
    if (work->load)
        report_missing(step->changes, after, before, "loaded");
    else
        report_missing(step->changes, before, after, "removed");
    return 0;
}

static struct effect *switch_effect(struct arena *arena, const struct kind *kind, const char *name, bool load)
{
    return effect_new(arena, kind, name, value_bool(!load), value_bool(load));
}

/* Returns whether there is work to do. */
static bool plan_switch(struct plan *plan, const char *module, const struct value *loaded, bool load)
{
    const char *name = module_name(plan->arena, module);
    plan_manages(plan, &kmod_kind, name, value_bool(load));
    /* A module that is built into the kernel needs no loading, and cannot be removed. */
    bool present = list_contains_text(loaded, name) || (load && is_built_in(plan->arena, name));
    if (present == load)
        return false;
    struct switching *work = ARENA_NEW(plan->arena, struct switching);
    *work = (struct switching){ module, load };
    plan_step(plan, switch_effect(plan->arena, &kmod_kind, name, load), switch_step, work);
    return true;
}

/* Returns whether it changed the list. */
static bool edit_boot_list(struct plan *plan, struct document *list, const char *module, bool load, bool comment)
{
    const char *name = module_name(plan->arena, module);
    plan_manages(plan, &kmod_boot_kind, name, value_bool(load));
    if (load)
        return add_to_boot(list, module);
    return remove_from_boot(list, name, comment);
}

/* "module a" or "modules a, b". */
static const char *listing(const struct value *modules)
{
    const char *noun = modules->length > 1 ? "modules" : "module";
    return arena_printf(modules->arena, "%s %s", noun, text_join(modules->arena, modules, ", "));
}

static const char *is_or_are(const struct value *modules)
{
    return modules->length > 1 ? "are" : "is";
}

static void describe(struct plan *plan, bool load, const struct value *settled, const struct value *due)
{
    if (!load) {
        plan_unchanged(plan, "Kernel %s %s already removed", listing(settled), is_or_are(settled));
        plan_comment(plan, "Removed kernel %s", listing(due));
        plan_dry_comment(plan, "Kernel %s %s set to be removed", listing(due), is_or_are(due));
        return;
    }
    plan_unchanged(plan, "Kernel %s %s already present", listing(settled), is_or_are(settled));
    /* Only when loading does Salt also mention the modules that needed nothing. */
    const char *others = "";
    if (settled->length > 0)
        others = arena_printf(plan->arena, "%s\n", plan->unchanged_comment);
    plan_comment(plan, "%sLoaded kernel %s", others, listing(due));
    plan_dry_comment(plan, "%sKernel %s %s set to be loaded", others, listing(due), is_or_are(due));
}

static int plan_modules(struct plan *plan, const struct kmod_args *args, bool load, struct err *err)
{
    struct arena *arena = plan->arena;
    const struct value *modules = args->mods ? string_items(arena, args->mods) : WORDS(arena, args->name);
    struct value *loaded;
    struct document *boot;
    if (check_one_line("A module", text_join(arena, modules, " "), err) < 0 ||
        loaded_names(plan->job, arena, &loaded, err) < 0 || boot_list_open(plan->job, arena, &boot, err) < 0)
        return -1;
    struct value *settled = list_new(arena);
    struct value *due = list_new(arena);
    struct value *persisted = dict_new(arena);
    LIST_EACH (module, modules) {
        const char *name = module_name(arena, module->text);
        bool switches = plan_switch(plan, module->text, loaded, load);
        if (args->persist && edit_boot_list(plan, boot, module->text, load, args->comment))
            dict_set_string(persisted, name, load ? "loaded" : "removed");
        if (switches || dict_get(persisted, name))
            list_add(due, module);
        else
            list_add(settled, module);
    }
    if (persisted->length > 0) {
        plan_folder(plan, path_dirname(arena, boot->path));
        struct step *step = plan_save_document(plan, boot, NULL);
        step->changes = persisted;
        DICT_EACH (module, persisted)
            step_also(step, switch_effect(arena, &kmod_boot_kind, module->key->text, load));
    }
    describe(plan, load, settled, due);
    return 0;
}

static int kmod_present(struct plan *plan, const void *bound, struct err *err)
{
    return plan_modules(plan, bound, true, err);
}

static int kmod_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_modules(plan, bound, false, err);
}

#define TAKING(...) SIGNATURE(kmod_args, ((const struct param[]){ __VA_ARGS__ }))
#define NAME_PARAM(name_) PARAM_NAMED(kmod_args, name, name_, P_STRING, .required = true, .doc = "The module.")
#define PERSIST_PARAM(name_)                                                                                           \
    PARAM_NAMED(kmod_args, persist, name_, P_BOOL, .doc = "Go by the list for the next boot too.")
#define COMMENT_PARAM                                                                                                  \
    PARAM(kmod_args, comment, P_BOOL, .fallback = "true", .doc = "Comment its line out, not delete it.")
#define MODS_PARAM PARAM(kmod_args, mods, P_LIST, .doc = "Several modules, in place of the name.")

static const struct state kmod_states[] = {
    { "kmod.present", kmod_present, .signature = TAKING(NAME_PARAM("name"), PERSIST_PARAM("persist"), MODS_PARAM),
      .manages = &kmod_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep kernel modules loaded." },
    { "kmod.absent", kmod_absent,
      .signature = TAKING(NAME_PARAM("name"), PERSIST_PARAM("persist"), COMMENT_PARAM, MODS_PARAM),
      .manages = &kmod_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep kernel modules unloaded." },
};
REGISTER_STATES(kmod_states);

static int get_loaded(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    return list_loaded(call->job, call->arena, ret, err);
}

static int get_names(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct document *boot;
    if (!((const struct kmod_args *)bound)->persist)
        return loaded_names(call->job, call->arena, ret, err);
    if (boot_list_open(call->job, call->arena, &boot, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    for (size_t index = 0; index < document_lines(boot)->length; index++) {
        const char *name = module_name(call->arena, document_line(boot, index)->text);
        if (*name && *name != '#')
            list_add_string(*ret, name);
    }
    list_sort(*ret);
    return 0;
}

static int is_loaded(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (loaded_names(call->job, call->arena, ret, err) < 0)
        return -1;
    *ret = value_bool(list_contains_text(*ret, module_name(call->arena, ((const struct kmod_args *)bound)->name)));
    return 0;
}

enum {
    LOAD,
    REMOVE
};

static int change(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = { [LOAD] = kmod_present, [REMOVE] = kmod_absent };
    if (call_planner(call, planners[call->function->variant], bound, ret, err) < 0)
        return -1;
    *ret = dict_keys(call->arena, *ret);
    list_sort(*ret);
    return 0;
}

static const struct function kmod_functions[] = {
    { "kmod.lsmod", get_loaded, .doc = "Return the loaded modules with their sizes and users." },
    { "kmod.mod_list", get_names, TAKING(PERSIST_PARAM("only_persist")),
      .doc = "Return the names of the loaded modules, or of those for the next boot." },
    { "kmod.is_loaded", is_loaded, TAKING(NAME_PARAM("mod")), .doc = "Return whether a module is loaded." },
    { "kmod.load", change, TAKING(NAME_PARAM("mod"), PERSIST_PARAM("persist")), .variant = LOAD,
      .doc = "Load a module; return those that were loaded." },
    { "kmod.remove", change, TAKING(NAME_PARAM("mod"), PERSIST_PARAM("persist"), COMMENT_PARAM), .variant = REMOVE,
      .doc = "Unload a module; return those that were unloaded." },
};
REGISTER_FUNCTIONS(kmod_functions);
