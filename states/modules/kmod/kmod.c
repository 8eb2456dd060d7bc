/* The kmod states and functions. */
#include "common/base/text.h"
#include "common/fs/exists.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "states/facts/grains/grains.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/kmod/loaded.h"

/* Whether a module is listed for the next boot. */
static const struct kind kmod_boot_kind = { .name = "kmod_boot", .inverse = INVERSE_FILES };
REGISTER_KIND(kmod_boot_kind);

struct kmod_args {
    const char *name;
    struct value *mods;
    bool persist;
    bool comment;
};

static int boot_list_open(struct job *job, struct arena *arena, struct document **ret, struct err *err)
{
    const char *path = job_grain(job, "systemd") ? "/etc/modules-load.d/salt_managed.conf" : "/etc/modules";
    return document_read(arena, path, DOCUMENT_MAY_BE_MISSING, ret, err);
}

/* Each returns whether it changed the list. */
static bool add_to_boot(struct document *list, const char *module)
{
    const char *name = kmod_name(list->arena, module);
    size_t count = document_lines(list)->length;
    size_t commented = count;
    for (size_t index = 0; index < count; index++) {
        const char *line = document_line(list, index)->text;
        if (text_equal(kmod_name(list->arena, line), name))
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
        if (!text_equal(kmod_name(list->arena, line), kmod_name(list->arena, module)))
            continue;
        found = true;
        if (comment)
            document_replace_line(list, index, arena_printf(list->arena, "#%s", line));
        else
            list_remove(document_lines(list), index);
    }
    return found;
}

/* Edits one list for all modules. Notes in `persisted` those for which it changed. */
static void plan_boot_list(struct plan *plan, struct document *list, const struct kmod_args *args, bool load,
                           struct value *persisted)
{
    struct value *changes = dict_new(plan->arena);
    LIST_EACH (module, args->mods) {
        if (load ? add_to_boot(list, module->text) : remove_from_boot(list, module->text, args->comment))
            dict_set_string(changes, kmod_name(plan->arena, module->text), load ? "loaded" : "removed");
    }
    if (changes->length == 0)
        return;
    plan_folder(plan, path_dirname(plan->arena, list->path));
    struct step *step = plan_save_document(plan, list, NULL);
    step->changes = changes;
    DICT_EACH (module, changes)
        step_also(step,
                  effect_new(plan->arena, &kmod_boot_kind, module->key->text, value_bool(!load), value_bool(load)));
    dict_update(persisted, changes);
}

/* A module stays away only if none of the administrator's lists has it. One may be a link to another. */
static int plan_removal_from_boot(struct plan *plan, const struct kmod_args *args, struct value *persisted,
                                  struct err *err)
{
    struct value *paths;
    if (fs_glob(plan->arena, "/etc/modules-load.d/*.conf", 0, &paths, err) < 0)
        return -1;
    list_add_string(paths, "/etc/modules");
    struct value *edited = list_new(plan->arena);
    LIST_EACH (path, paths) {
        FS_PLACE(place);
        struct document *list;
        if (fs_locate(plan->arena, path->text, FS_FOLLOW, &place, err) < 0)
            return -1;
        if (!fs_is_file(&place) || list_contains_text(edited, place.real))
            continue;
        list_add_string(edited, place.real);
        if (document_read(plan->arena, path->text, 0, &list, err) < 0)
            return -1;
        plan_boot_list(plan, list, args, false, persisted);
    }
    return 0;
}

static int plan_boot(struct plan *plan, const struct kmod_args *args, bool load, struct value *persisted,
                     struct err *err)
{
    struct document *list;
    LIST_EACH (module, args->mods)
        plan_manages(plan, &kmod_boot_kind, kmod_name(plan->arena, module->text), value_bool(load));
    if (!load)
        return plan_removal_from_boot(plan, args, persisted, err);
    if (boot_list_open(plan->job, plan->arena, &list, err) < 0)
        return -1;
    plan_boot_list(plan, list, args, true, persisted);
    return 0;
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

static int plan_modules(struct plan *plan, const struct kmod_args *given, bool load, struct err *err)
{
    struct arena *arena = plan->arena;
    struct kmod_args args = *given;
    args.mods = given->mods ? string_items(arena, given->mods) : WORDS(arena, given->name);
    struct value *loaded;
    if (check_one_line("A module", text_join(arena, args.mods, " "), err) < 0 ||
        kmod_loaded_names(plan->job, arena, &loaded, err) < 0)
        return -1;
    struct value *touched = dict_new(arena);
    LIST_EACH (module, args.mods) {
        const char *name = kmod_name(arena, module->text);
        if (!*name)
            return err_set_kind(err, ERR_USAGE, "A module needs a name");
        int switches = dict_get(touched, name) ? 0 : plan_kmod_switch(plan, module->text, loaded, load, err);
        if (switches < 0)
            return -1;
        if (switches)
            dict_set_bool(touched, name, true);
    }
    if (args.persist && plan_boot(plan, &args, load, touched, err) < 0)
        return -1;
    struct value *settled = list_new(arena);
    struct value *due = list_new(arena);
    LIST_EACH (module, args.mods)
        list_add(dict_get(touched, kmod_name(arena, module->text)) ? due : settled, module);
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
    return kmod_list_loaded(call->job, call->arena, ret, err);
}

static int get_names(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct document *boot;
    if (!((const struct kmod_args *)bound)->persist)
        return kmod_loaded_names(call->job, call->arena, ret, err);
    if (boot_list_open(call->job, call->arena, &boot, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    for (size_t index = 0; index < document_lines(boot)->length; index++) {
        const char *name = kmod_name(call->arena, document_line(boot, index)->text);
        if (*name && *name != '#' && *name != ';')
            list_add_string(*ret, name);
    }
    list_sort(*ret);
    return 0;
}

static int is_loaded(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    if (kmod_loaded_names(call->job, call->arena, ret, err) < 0)
        return -1;
    *ret = value_bool(list_contains_text(*ret, kmod_name(call->arena, ((const struct kmod_args *)bound)->name)));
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
