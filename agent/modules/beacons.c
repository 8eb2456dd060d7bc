/* The beacons.* functions and the beacon.* states. */
#include "agent/daemon/automation/beacon.h"
#include "agent/modules/entry_set.h"
#include "agent/modules/reply.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/diff.h"
#include "states/core/function.h"
#include "states/core/lookup.h"
#include "states/core/state.h"

enum {
    DISABLE,
    ENABLE
};

struct beacon_args {
    const char *name;
    struct value *beacon_data, *options;
    bool return_yaml, include_pillar, include_opts, test, save;
};

/* clang-format off */
#define NAME PARAM(beacon_args, name, P_STRING, .required = true, .doc = "The beacon's name.")
#define TEST PARAM(beacon_args, test, P_BOOL, .doc = "Only say what would change."), PARAM_IGNORED(timeout, "the daemon answers at once")
#define AS_YAML PARAM(beacon_args, return_yaml, P_BOOL, .fallback = "true", .doc = "Return YAML text, not data.")
/* clang-format on */

static const struct param list_params[] = {
    AS_YAML,
    PARAM(beacon_args, include_pillar, P_BOOL, .fallback = "true", .doc = "Also the pillar's beacons."),
    PARAM(beacon_args, include_opts, P_BOOL, .fallback = "true", .doc = "Also the minion's own."),
    PARAM_EXTRAS_IGNORED,
};
static const struct param available_params[] = { AS_YAML, PARAM_EXTRAS_IGNORED };
static const struct param whole_params[] = { TEST };
static const struct param name_params[] = { NAME, TEST };
static const struct param data_params[] = {
    NAME,
    PARAM(beacon_args, beacon_data, P_LIST, .required = true, .doc = "Its options, as a list of mappings."),
    TEST,
};
static const struct param state_params[] = {
    NAME,
    PARAM(beacon_args, save, P_BOOL, .doc = "Keep the change across restarts."),
    PARAM(beacon_args, options, P_KEYWORDS, .doc = "The beacon's options."),
};

static int open_beacons(struct job *job, struct arena *arena, struct entry_set *ret, struct err *err)
{
    return entry_set_open(job, arena, "beacons", false, ret, err);
}

static int check_own(const struct entry_set *set, const char *name, struct err *err)
{
    if (entry_set_is_from_pillar(set, name))
        return err_set(err, "Beacon %s comes from the pillar; change it there.", name);
    return 0;
}

static int check_entry(const struct entry_set *set, const char *name, const struct value *entry, struct err *err)
{
    struct arena *arena = set->arena;
    const char *module = dict_text(beacon_options(arena, entry), "beacon_module", name);
    if (check_own(set, name, err) < 0)
        return -1;
    if (!list_contains_text(beacon_builtin_names(arena), module) &&
        !lookup_exists(set->job, NAME_BEACON, arena_printf(arena, "%s.beacon", module)))
        return err_set(err, "Beacon \"%s\" is not available.", module);
    if (beacon_check(arena, name, entry, err) < 0)
        return err_set(err, "Beacon %s configuration invalid, not %s.\n%s", name,
                       entry_set_get(set, name) ? "modifying" : "adding", err->text);
    return 0;
}

static struct value *as_list(struct arena *arena, const struct value *options)
{
    struct value *entry = list_new(arena);
    DICT_EACH (pair, options) {
        list_add(entry, dict_new(arena));
        dict_put(entry->items[pair_index], pair->key, pair->value);
    }
    return entry;
}

static struct value *switched(struct arena *arena, const struct value *entry, bool enable)
{
    struct value *options = beacon_options(arena, entry);
    dict_set_bool(options, "enabled", enable);
    return as_list(arena, options);
}

static struct value *as_lines(struct arena *arena, const struct value *entry)
{
    struct buf lines = { .arena = arena };
    const struct value *options = beacon_options(arena, entry);
    DICT_EACH (pair, options)
        buf_printf(&lines, "%s:%s\n", value_str(arena, pair->key), value_str(arena, pair->value));
    return buf_value(&lines);
}

static struct value *difference(struct arena *arena, const struct value *old, const struct value *new)
{
    return diff_texts(arena, as_lines(arena, old), as_lines(arena, new), "", "");
}

static int beacons_list(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct entry_set set;
    if (open_beacons(call->job, call->arena, &set, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_update(*ret, args->include_pillar ? set.from_pillar : NULL);
    dict_update(*ret, args->include_opts ? set.own : NULL);
    return args->return_yaml ? entry_set_as_yaml(&set, *ret, ret, err) : 0;
}

static int beacons_list_available(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    *ret = beacon_builtin_names(call->arena);
    if (!args->return_yaml)
        return 0;
    return entry_set_as_yaml(&(struct entry_set){ .arena = call->arena, .key = "beacons" }, *ret, ret, err);
}

/* The functions that change the beacons. The variant of a row is its place in the table of their planners. */
enum edit_kind {
    ADD,
    MODIFY,
    DELETE,
    ENABLE_ONE,
    DISABLE_ONE,
    ENABLE_ALL,
    DISABLE_ALL,
    SAVE,
    RESET,
};

struct edit {
    const struct beacon_args *args;
    enum edit_kind kind;
    struct entry_set set;
};

static int plan_add(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    if (entry_set_get(&edit->set, name))
        return plan_unchanged(plan, "Beacon %s is already configured.", name);
    if (check_entry(&edit->set, name, edit->args->beacon_data, err) < 0)
        return plan_decline(plan, "%s", err->text);
    entry_set_plan_change(plan, &edit->set, name, edit->args->beacon_data, false);
    plan_comment(plan, "Added beacon: %s.", name);
    plan_dry_comment(plan, "Beacon: %s would be added.", name);
    return 0;
}

static int plan_modify(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    const struct value *old = entry_set_get(&edit->set, name);
    struct value *new = edit->args->beacon_data;
    if (!old)
        return plan_unchanged(plan, "Beacon %s is not configured.", name);
    if (check_entry(&edit->set, name, new, err) < 0)
        return plan_decline(plan, "%s", err->text);
    /* Salt's dry run neither compares nor shows the difference. */
    plan_dry_comment(plan, "Beacon: %s would be modified.", name);
    plan->dry_unchanged = plan->dry_comment;
    if (value_equal(old, new))
        return plan_unchanged(plan, "Job %s in correct state", name);
    struct step *step = entry_set_plan_change(plan, &edit->set, name, new, false);
    dict_set(step->changes, "diff", difference(plan->arena, old, new));
    step->dry_changes = dict_new(plan->arena);
    plan_comment(plan, "Modified beacon: %s.", name);
    return 0;
}

static int plan_delete(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    if (check_own(&edit->set, name, err) < 0)
        return plan_decline(plan, "%s", err->text);
    entry_set_plan_change(plan, &edit->set, name, NULL, false);
    plan_comment(plan, "Deleted beacon: %s.", name);
    plan_dry_comment(plan, "Beacon: %s would be deleted.", name);
    return 0;
}

static int plan_switch_one(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    const char *name = edit->args->name;
    bool enable = edit->kind == ENABLE_ONE;
    const struct value *entry = entry_set_get(&edit->set, name);
    plan_dry_comment(plan, "Beacon %s would be %s.", name, enable ? "enabled" : "disabled");
    if (!entry)
        return plan_decline_real_run(plan, "Beacon %s is not currently configured.", name);
    if (check_own(&edit->set, name, err) < 0)
        return plan_decline_real_run(plan, "%s", err->text);
    entry_set_plan_change(plan, &edit->set, name, switched(plan->arena, entry, enable), false);
    plan_comment(plan, "%s beacon %s on minion.", enable ? "Enabled" : "Disabled", name);
    return 0;
}

static int plan_switch_all(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    bool enable = edit->kind == ENABLE_ALL;
    entry_set_plan_change(plan, &edit->set, "enabled", value_bool(enable), false);
    plan_comment(plan, "%s beacons on minion.", enable ? "Enabled" : "Disabled");
    plan_dry_comment(plan, "Beacons would be %s.", enable ? "enabled" : "disabled");
    return 0;
}

static int plan_save_all(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    entry_set_plan_save(plan, &edit->set);
    plan_comment(plan, "Beacons saved to %s.", entry_set_path(&edit->set));
    plan_dry_comment(plan, "Beacons would be saved.");
    return 0;
}

static int plan_reset(struct plan *plan, const void *data, struct err *err)
{
    const struct edit *edit = data;
    DICT_EACH (pair, edit->set.own)
        entry_set_plan_change(plan, &edit->set, value_str(plan->arena, pair->key), NULL, false);
    plan->comment = plan->unchanged_comment = "Beacon configuration reset.";
    plan->dry_comment = plan->dry_unchanged = "Beacons would be reset.";
    return 0;
}

static int beacons_edit(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = {
        [ADD] = plan_add,
        [MODIFY] = plan_modify,
        [DELETE] = plan_delete,
        [ENABLE_ONE] = plan_switch_one,
        [DISABLE_ONE] = plan_switch_one,
        [ENABLE_ALL] = plan_switch_all,
        [DISABLE_ALL] = plan_switch_all,
        [SAVE] = plan_save_all,
        [RESET] = plan_reset,
    };
    struct edit edit = { .args = bound, .kind = (enum edit_kind)call->function->variant };
    if (open_beacons(call->job, call->arena, &edit.set, err) < 0)
        return -1;
    return reply_from_plan(call, planners[edit.kind], &edit, edit.args->test, ret, err);
}

#define WITH_DATA SIGNATURE(beacon_args, data_params)
#define ONE SIGNATURE(beacon_args, name_params)
#define ALL SIGNATURE(beacon_args, whole_params)

static const struct function beacon_functions[] = {
    { "beacons.list", beacons_list, SIGNATURE(beacon_args, list_params), .doc = "List the configured beacons." },
    { "beacons.list_available", beacons_list_available, SIGNATURE(beacon_args, available_params),
      .doc = "List the built-in beacons." },
    { "beacons.add", beacons_edit, WITH_DATA, .variant = ADD, .doc = "Start a beacon." },
    { "beacons.modify", beacons_edit, WITH_DATA, .variant = MODIFY, .doc = "Replace a beacon's options." },
    { "beacons.delete", beacons_edit, ONE, .variant = DELETE, .doc = "Remove a beacon." },
    { "beacons.enable_beacon", beacons_edit, ONE, .variant = ENABLE_ONE, .doc = "Let a beacon run." },
    { "beacons.disable_beacon", beacons_edit, ONE, .variant = DISABLE_ONE, .doc = "Keep a beacon from running." },
    { "beacons.enable", beacons_edit, ALL, .variant = ENABLE_ALL, .doc = "Let the beacons run." },
    { "beacons.disable", beacons_edit, ALL, .variant = DISABLE_ALL, .doc = "Keep all beacons from running." },
    { "beacons.save", beacons_edit, ALL, .variant = SAVE, .doc = "Save the beacons that are not the pillar's." },
    { "beacons.reset", beacons_edit, ALL, .variant = RESET, .doc = "Remove the beacons that are not the pillar's." },
};
REGISTER_FUNCTIONS(beacon_functions);

/* Either may be NULL, for a beacon that is absent. */
static bool has_options(struct arena *arena, const struct value *entry, const struct value *wanted)
{
    if (!entry || !wanted)
        return entry == wanted;
    return value_equal(beacon_options(arena, entry), wanted);
}

/* With `save`, an entry is right only when the saved file has it too. */
static int is_right(const struct entry_set *set, const struct beacon_args *args, const struct value *wanted, bool *ret,
                    struct err *err)
{
    struct value *saved = NULL;
    bool saves = args->save && !entry_set_is_from_pillar(set, args->name);
    if (saves && entry_set_read_saved(set, &saved, err) < 0)
        return -1;
    *ret = has_options(set->arena, entry_set_get(set, args->name), wanted) &&
           (!saves || has_options(set->arena, dict_get(saved, args->name), wanted));
    return 0;
}

static int plan_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    struct value *new = as_list(plan->arena, args->options);
    struct entry_set set;
    bool right;
    if (open_beacons(plan->job, plan->arena, &set, err) < 0 || is_right(&set, args, args->options, &right, err) < 0)
        return -1;
    if (right)
        return plan_unchanged(plan, "Job %s in correct state", args->name);
    if (check_entry(&set, args->name, new, err) < 0)
        return -1;
    const struct value *old = entry_set_get(&set, args->name);
    dict_set(entry_set_plan_change(plan, &set, args->name, new, args->save)->changes, "diff",
             difference(plan->arena, old, new));
    plan_comment(plan, old ? "Modifying %s in beacons" : "Adding %s to beacons", args->name);
    plan_dry_comment(plan, "Beacon: %s would be %s.", args->name, old ? "modified" : "added");
    return 0;
}

static int plan_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    struct entry_set set;
    bool right;
    if (open_beacons(plan->job, plan->arena, &set, err) < 0 || is_right(&set, args, NULL, &right, err) < 0 ||
        check_own(&set, args->name, err) < 0)
        return -1;
    if (right)
        return plan_unchanged(plan, "%s not configured in beacons", args->name);
    dict_set_string(entry_set_plan_change(plan, &set, args->name, NULL, args->save)->changes, args->name, "removed");
    plan_comment(plan, "Removed %s from beacons", args->name);
    plan_dry_comment(plan, "Beacon: %s would be deleted.", args->name);
    return 0;
}

static int plan_switched(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    bool enable = plan->state->variant == ENABLE;
    const char *word = enable ? "enabled" : "disabled";
    struct entry_set set;
    if (open_beacons(plan->job, plan->arena, &set, err) < 0)
        return -1;
    const struct value *entry = entry_set_get(&set, args->name);
    if (!entry)
        return plan_unchanged(plan, "%s not a configured beacon", args->name);
    plan_comment(plan, "%s %s from beacons", enable ? "Enabled" : "Disabled", args->name);
    if (dict_flag(beacon_options(plan->arena, entry), "enabled", true) == enable)
        return plan_unchanged(plan, "%s", plan->comment);
    if (check_own(&set, args->name, err) < 0)
        return -1;
    struct step *step = entry_set_plan_change(plan, &set, args->name, switched(plan->arena, entry, enable), args->save);
    dict_set_string(step->changes, args->name, word);
    plan_dry_comment(plan, "Beacon %s would be %s.", args->name, word);
    return 0;
}

#define ONE_BEACON .signature = SIGNATURE(beacon_args, state_params), .manages = &beacon_kind

static const struct state beacon_states[] = {
    { "beacon.present", plan_present, ONE_BEACON, .doc = "Keep a beacon configured." },
    { "beacon.absent", plan_absent, ONE_BEACON, .doc = "Keep a beacon out of the configuration." },
    { "beacon.enabled", plan_switched, ONE_BEACON, .variant = ENABLE, .doc = "Keep a beacon enabled." },
    { "beacon.disabled", plan_switched, ONE_BEACON, .variant = DISABLE, .doc = "Keep a beacon disabled." },
};
REGISTER_STATES(beacon_states);
