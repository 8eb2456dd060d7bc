/* The grains states. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/state.h"
#include "states/modules/grains/edit.h"

/* A static grain, by its key with colons. */
static const struct kind grain_kind = { .name = "grain", .inverse = INVERSE_FILES };
REGISTER_KIND(grain_kind);

struct grain_args {
    const char *name;
    const char *delimiter;
    struct value *value;
    bool force;
    bool destructive;
    bool convert;
};

/* clang-format off */
#define NAME_PARAM PARAM(grain_args, name, P_STRING, .required = true, .doc = "A key such as roles or app:port.")
#define DELIMITER_PARAM \
    PARAM(grain_args, delimiter, P_STRING, .fallback = ":", .doc = "What separates the key's parts.")
/* clang-format on */

struct grain {
    const char *key;   /* with colons */
    struct value *old; /* NULL when there is none */
};

static struct grain read_grain(struct plan *plan, const struct grain_args *args)
{
    const char *key = *args->delimiter ? text_replace(plan->arena, args->name, args->delimiter, ":") : args->name;
    dict_set_string(plan->extra, "name", key);
    return (struct grain){ key, job_grain_at(plan->job, plan->arena, value_string(plan->arena, key), NULL) };
}

/* `name` is not the key where the state has another delimiter. `wanted` may be NULL. */
static struct grain manage_grain(struct plan *plan, const struct grain_args *args, struct value *wanted)
{
    struct grain grain = read_grain(plan, args);
    plan_manages(plan, &grain_kind, grain.key, wanted);
    return grain;
}

struct saving {
    struct value *grains;
    bool destructive;
};

static int save(struct host *host, struct step *step, struct err *err)
{
    const struct saving *saving = step->data;
    return grains_save(host, saving->grains, saving->destructive, true, err);
}

/* The step's changes start as the new top-level grain. */
static struct step *plan_saving(struct plan *plan, const struct grain *grain, struct grain_change change,
                                struct err *err)
{
    struct saving *saving = ARENA_NEW(plan->arena, struct saving);
    saving->destructive = change.destructive;
    change.key = grain->key;
    change.delimiter = ":";
    if (grain_change_prepare(plan->job, plan->arena, &change, &saving->grains, err) < 0)
        return NULL;
    const char *path = grains_file_path(plan->job, plan->arena);
    struct step *step = plan_step(plan, effect_on_file(plan->arena, path, FS_FOLLOW, GATE_ENTRY), save, saving);
    struct value *before = grain->old ? grain->old : value_null();
    step_also(step, effect_new(plan->arena, &grain_kind, grain->key, before, change.value));
    step->changes = saving->grains;
    return step;
}

static struct value *dict_of(struct plan *plan, const char *key, struct value *value)
{
    struct value *dict = dict_new(plan->arena);
    dict_set(dict, key, value);
    return dict;
}

static struct value *as_list(struct plan *plan, struct value *value)
{
    struct value *list = list_new(plan->arena);
    list_extend(list, value);
    if (value->type != V_LIST)
        list_add(list, value);
    return list;
}

static const struct param exists_params[] = { NAME_PARAM, DELIMITER_PARAM };

static int plan_exists(struct plan *plan, const void *bound, struct err *err)
{
    if (!read_grain(plan, bound).old)
        return err_set(err, "Grain does not exist");
    return plan_unchanged(plan, "Grain exists");
}

static const struct param present_params[] = {
    NAME_PARAM,
    PARAM(grain_args, value, P_ANY, .required = true, .doc = "Its value."),
    DELIMITER_PARAM,
    PARAM(grain_args, force, P_BOOL, .doc = "Replace a dict or list, or a plain value with one."),
};

static int plan_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct grain_args *args = bound;
    struct grain grain = manage_grain(plan, args, args->value);
    if (grain.old && value_equal(grain.old, args->value))
        return plan_unchanged(plan, "Grain is already set");
    struct step *step =
        plan_saving(plan, &grain, (struct grain_change){ .value = args->value, .force = args->force }, err);
    if (!step)
        return -1;
    if (grain.old)
        step->dry_changes = dict_of(plan, "changed", dict_of(plan, grain.key, args->value));
    else
        step->dry_changes = dict_of(plan, "new", value_string(plan->arena, grain.key));
    plan_comment(plan, "Set grain %s to %s", grain.key, value_str(plan->arena, args->value));
    plan_dry_comment(plan, "Grain %s is set to be %s", grain.key, grain.old ? "changed" : "added");
    return 0;
}

static const struct param absent_params[] = {
    NAME_PARAM,
    PARAM(grain_args, destructive, P_BOOL, .doc = "Remove the key, not only its value."),
    DELIMITER_PARAM,
    PARAM(grain_args, force, P_BOOL, .doc = "Even if it holds a dict or list."),
};

static int plan_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct grain_args *args = bound;
    struct grain grain = manage_grain(plan, args, value_null());
    if (!grain.old)
        return plan_unchanged(plan, "Grain %s does not exist", grain.key);
    if (value_is_none(grain.old) && !args->destructive)
        return plan_unchanged(plan, "Grain is already set");
    struct step *step = plan_saving(
        plan, &grain,
        (struct grain_change){ .value = value_null(), .force = args->force, .destructive = args->destructive }, err);
    if (!step)
        return -1;
    step->changes = dict_of(plan, args->destructive ? "deleted" : "grain", value_string(plan->arena, grain.key));
    if (args->destructive) {
        plan_comment(plan, "Grain %s was deleted", grain.key);
        plan_dry_comment(plan, "Grain %s is set to be deleted", grain.key);
    } else {
        dict_set(step->changes, "value", value_null());
        plan_comment(plan, "Value for grain %s was set to None", grain.key);
        plan_dry_comment(plan, "Value for grain %s is set to be deleted (None)", grain.key);
    }
    return 0;
}

static const struct param list_params[] = {
    NAME_PARAM,
    PARAM(grain_args, value, P_ANY, .required = true, .doc = "An item, or a list of items."),
    DELIMITER_PARAM,
};

static int plan_list_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct grain_args *args = bound;
    struct arena *arena = plan->arena;
    struct grain grain = manage_grain(plan, args, NULL);
    if (value_truthy(grain.old) && grain.old->type != V_LIST)
        return err_set(err, "Grain %s is not a valid list", grain.key);
    struct value *wanted = as_list(plan, args->value);
    struct value *there = list_new(arena);
    struct value *missing = list_new(arena);
    LIST_EACH (item, wanted) {
        if (list_contains(grain.old, item) || list_contains(missing, item))
            list_add(there, item);
        else
            list_add(missing, item);
    }
    if (!missing->length)
        return plan_unchanged(plan, "Value %s is already in grain %s (or pending)", value_str(arena, args->value),
                              grain.key);

    struct value *list = list_new(arena);
    list_extend(list, grain.old);
    list_extend(list, missing);
    struct step *step = plan_saving(plan, &grain, (struct grain_change){ .value = list, .force = true }, err);
    if (!step)
        return -1;
    step->changes = dict_of(plan, "new", step->changes);
    /* Salt's dry run calls the present value the new one. */
    step->dry_changes = dict_of(plan, "new", grain.old ? grain.old : value_string(arena, ""));
    const char *added = value_str(arena, args->value->type == V_LIST ? missing : args->value);
    const char *skipped = "";
    if (there->length)
        skipped = arena_printf(arena, "Removed value %s from update due to value found in \"%s\" (or pending).\n",
                               value_str(arena, there), grain.key);
    plan_comment(plan, "%sAppend value %s to grain %s", skipped, added, grain.key);
    if (value_truthy(grain.old))
        plan_dry_comment(plan, "Value %s is set to be appended to grain %s", added, grain.key);
    else
        plan_dry_comment(plan, "Grain %s is set to be added", grain.key);
    return 0;
}

static int plan_list_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct grain_args *args = bound;
    struct arena *arena = plan->arena;
    struct grain grain = manage_grain(plan, args, NULL);
    if (!value_truthy(grain.old))
        return plan_unchanged(plan, "Grain %s does not exist", grain.key);
    if (grain.old->type != V_LIST)
        return err_set(err, "Grain %s is not a valid list", grain.key);
    struct value *unwanted = as_list(plan, args->value);
    struct value *deleted = list_new(arena);
    struct value *kept = list_new(arena);
    struct value *done = list_new(arena);
    struct value *planned = list_new(arena);
    LIST_EACH (item, unwanted) {
        const char *text = value_str(arena, item);
        if (list_contains(grain.old, item)) {
            list_add(deleted, item);
            list_add(done, value_printf(arena, "Value %s was deleted from grain %s", text, grain.key));
            list_add(planned, value_printf(arena, "Value %s in grain %s is set to be deleted", text, grain.key));
        } else {
            list_add(done, value_printf(arena, "Value %s is absent from grain %s", text, grain.key));
            list_add(planned, done->items[item_index]);
        }
    }
    if (!deleted->length)
        return plan_unchanged(plan, "%s", text_join(arena, done, "\n"));
    LIST_EACH (item, grain.old) {
        if (!list_contains(deleted, item))
            list_add(kept, item);
    }
    struct step *step = plan_saving(plan, &grain, (struct grain_change){ .value = kept, .force = true }, err);
    if (!step)
        return -1;
    step->changes = dict_of(plan, "deleted", deleted);
    plan->comment = text_join(arena, done, "\n");
    plan->dry_comment = text_join(arena, planned, "\n");
    return 0;
}

static const struct param append_params[] = {
    NAME_PARAM,
    PARAM(grain_args, value, P_ANY, .required = true, .doc = "The item."),
    PARAM(grain_args, convert, P_BOOL, .doc = "First make a list of a grain that is none."),
    DELIMITER_PARAM,
};

static int plan_append(struct plan *plan, const void *bound, struct err *err)
{
    const struct grain_args *args = bound;
    struct grain grain = manage_grain(plan, args, NULL);
    const char *text = value_str(plan->arena, args->value);
    if (!grain.old)
        return err_set(err, "Grain %s does not exist", grain.key);
    bool is_list = grain.old->type == V_LIST;
    if (!is_list && !args->convert)
        return err_set(err, "Grain %s is not a valid list", grain.key);
    struct value *list = value_is_none(grain.old) ? list_new(plan->arena) : as_list(plan, grain.old);
    const struct value *items = as_list(plan, args->value);
    LIST_EACH (item, items) {
        if (!list_contains(list, item))
            list_add(list, item);
    }
    if (value_equal(list, grain.old))
        return plan_unchanged(plan, "Value %s is already in the list for grain %s", text, grain.key);
    struct step *step = plan_saving(plan, &grain, (struct grain_change){ .value = list, .force = true }, err);
    if (!step)
        return -1;
    step->changes = dict_of(plan, "added", args->value);
    plan_comment(plan, "Value %s was added to grain %s", text, grain.key);
    if (is_list)
        plan_dry_comment(plan, "Value %s in grain %s is set to be added", text, grain.key);
    else
        plan_dry_comment(plan, "Grain %s is set to be converted to list and value %s will be added", grain.key, text);
    return 0;
}

static const struct state grains_states[] = {
    { "grains.exists", plan_exists, .signature = SIGNATURE(grain_args, exists_params),
      .doc = "Fail unless a grain exists." },
    { "grains.present", plan_present, .signature = SIGNATURE(grain_args, present_params),
      .doc = "Keep a static grain at a value.", .manages = &grain_kind },
    { "grains.absent", plan_absent, .signature = SIGNATURE(grain_args, absent_params),
      .doc = "Keep a static grain at None, or away.", .manages = &grain_kind },
    { "grains.list_present", plan_list_present, .signature = SIGNATURE(grain_args, list_params),
      .doc = "Keep items in a grain that is a list.", .manages = &grain_kind },
    { "grains.list_absent", plan_list_absent, .signature = SIGNATURE(grain_args, list_params),
      .doc = "Keep items out of a grain that is a list.", .manages = &grain_kind },
    { "grains.append", plan_append, .signature = SIGNATURE(grain_args, append_params),
      .doc = "Keep an item in a list that exists.", .manages = &grain_kind },
};
REGISTER_STATES(grains_states);
