/* The beacons.* functions and the beacon.* states. */
#include "agent/daemon/duties/beacon.h"
#include "agent/modules/roster.h"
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

static int open_beacons(struct job *job, struct arena *arena, struct roster *ret, struct err *err)
{
    return roster_open(job, arena, "beacons", false, ret, err);
}

static int check_own(const struct roster *roster, const char *name, struct err *err)
{
    return roster_is_pillars(roster, name) ? err_set(err, "Beacon %s comes from the pillar; change it there.", name)
                                           : 0;
}

static int check_entry(const struct roster *roster, const char *name, const struct value *entry, struct err *err)
{
    struct arena *arena = roster->arena;
    const char *module = dict_text(beacon_options(arena, entry), "beacon_module", name);
    if (check_own(roster, name, err) < 0)
        return -1;
    if (!list_contains_text(beacon_builtin_names(arena), module) &&
        !lookup_exists(roster->job, NAME_BEACON, arena_printf(arena, "%s.beacon", module)))
        return err_set(err, "Beacon \"%s\" is not available.", module);
    if (beacon_check(arena, name, entry, err) < 0)
        return err_set(err, "Beacon %s configuration invalid, not %s.\n%s", name,
                       roster_entry(roster, name) ? "modifying" : "adding", err->text);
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
    struct roster roster;
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    dict_update(*ret, args->include_pillar ? roster.from_pillar : NULL);
    dict_update(*ret, args->include_opts ? roster.own : NULL);
    return args->return_yaml ? roster_as_yaml(&roster, *ret, ret, err) : 0;
}

static int beacons_list_available(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    *ret = beacon_builtin_names(call->arena);
    return args->return_yaml
               ? roster_as_yaml(&(struct roster){ .arena = call->arena, .kind = "beacons" }, *ret, ret, err)
               : 0;
}

static int beacons_add(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    if (roster_entry(&roster, args->name))
        return roster_reply(call->arena, ret, true, "Beacon %s is already configured.", args->name);
    if (check_entry(&roster, args->name, args->beacon_data, err) < 0)
        return roster_reply(call->arena, ret, false, "%s", err->text);
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacon: %s would be added.", args->name);
    if (roster_change(call->host, &roster, args->name, args->beacon_data, false, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "Added beacon: %s.", args->name);
}

static int beacons_modify(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    const struct value *old = roster_entry(&roster, args->name);
    if (!old)
        return roster_reply(call->arena, ret, true, "Beacon %s is not configured.", args->name);
    if (check_entry(&roster, args->name, args->beacon_data, err) < 0)
        return roster_reply(call->arena, ret, false, "%s", err->text);
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacon: %s would be modified.", args->name);
    if (value_equal(old, args->beacon_data))
        return roster_reply(call->arena, ret, true, "Job %s in correct state", args->name);
    if (roster_change(call->host, &roster, args->name, args->beacon_data, false, err) < 0)
        return -1;
    roster_reply(call->arena, ret, true, "Modified beacon: %s.", args->name);
    dict_set(dict_child(*ret, "changes"), "diff", difference(call->arena, old, args->beacon_data));
    return 0;
}

static int beacons_delete(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    if (check_own(&roster, args->name, err) < 0)
        return roster_reply(call->arena, ret, false, "%s", err->text);
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacon: %s would be deleted.", args->name);
    if (roster_change(call->host, &roster, args->name, NULL, false, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "Deleted beacon: %s.", args->name);
}

static int beacons_switch_one(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    bool enable = call->function->variant == ENABLE;
    struct roster roster;
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacon %s would be %s.", args->name,
                            enable ? "enabled" : "disabled");
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    const struct value *entry = roster_entry(&roster, args->name);
    if (!entry)
        return roster_reply(call->arena, ret, false, "Beacon %s is not currently configured.", args->name);
    if (check_own(&roster, args->name, err) < 0)
        return roster_reply(call->arena, ret, false, "%s", err->text);
    if (roster_change(call->host, &roster, args->name, switched(call->arena, entry, enable), false, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "%s beacon %s on minion.", enable ? "Enabled" : "Disabled", args->name);
}

static int beacons_switch_all(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    bool enable = call->function->variant == ENABLE;
    struct roster roster;
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacons would be %s.", enable ? "enabled" : "disabled");
    if (open_beacons(call->job, call->arena, &roster, err) < 0 ||
        roster_change(call->host, &roster, "enabled", value_bool(enable), false, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "%s beacons on minion.", enable ? "Enabled" : "Disabled");
}

static int beacons_save(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacons would be saved.");
    if (open_beacons(call->job, call->arena, &roster, err) < 0 || roster_save(call->host, &roster, err) < 0)
        return -1;
    return roster_reply(call->arena, ret, true, "Beacons saved to %s.", roster_path(&roster));
}

static int beacons_reset(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    if (args->test)
        return roster_reply(call->arena, ret, true, "Beacons would be reset.");
    if (open_beacons(call->job, call->arena, &roster, err) < 0)
        return -1;
    const struct value *names = dict_keys(call->arena, roster.own);
    LIST_EACH (name, names) {
        if (roster_change(call->host, &roster, value_str(call->arena, name), NULL, false, err) < 0)
            return -1;
    }
    return roster_reply(call->arena, ret, true, "Beacon configuration reset.");
}

#define ONE SIGNATURE(beacon_args, name_params)
#define ALL SIGNATURE(beacon_args, whole_params)

static const struct function beacon_functions[] = {
    { "beacons.list", beacons_list, SIGNATURE(beacon_args, list_params), .doc = "List the configured beacons." },
    { "beacons.list_available", beacons_list_available, SIGNATURE(beacon_args, available_params),
      .doc = "List the built-in beacons." },
    { "beacons.add", beacons_add, SIGNATURE(beacon_args, data_params), .doc = "Start a beacon." },
    { "beacons.modify", beacons_modify, SIGNATURE(beacon_args, data_params), .doc = "Replace a beacon's options." },
    { "beacons.delete", beacons_delete, ONE, .doc = "Remove a beacon." },
    { "beacons.enable_beacon", beacons_switch_one, ONE, .variant = ENABLE, .doc = "Let a beacon run." },
    { "beacons.disable_beacon", beacons_switch_one, ONE, .variant = DISABLE, .doc = "Keep a beacon from running." },
    { "beacons.enable", beacons_switch_all, ALL, .variant = ENABLE, .doc = "Let the beacons run." },
    { "beacons.disable", beacons_switch_all, ALL, .variant = DISABLE, .doc = "Keep all beacons from running." },
    { "beacons.save", beacons_save, ALL, .doc = "Save the beacons that are not the pillar's." },
    { "beacons.reset", beacons_reset, ALL, .doc = "Remove the beacons that are not the pillar's." },
};
REGISTER_FUNCTIONS(beacon_functions);

/* With `save`, an entry is right only when the saved file has it too. */
static int is_right(const struct roster *roster, const struct beacon_args *args, const struct value *wanted, bool *ret,
                    struct err *err)
{
    struct value *saved = NULL;
    bool saves = args->save && !roster_is_pillars(roster, args->name);
    if (saves && roster_read_saved(roster, &saved, err) < 0)
        return -1;
    const struct value *places[] = { roster_entry(roster, args->name), dict_get(saved, args->name) };
    *ret = true;
    for (size_t index = 0; index < (saves ? 2 : 1); index++) {
        const struct value *entry = places[index];
        *ret &= entry && wanted ? value_equal(beacon_options(roster->arena, entry), wanted) : entry == wanted;
    }
    return 0;
}

static int plan_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    struct value *new = as_list(plan->arena, args->options);
    struct roster roster;
    bool right;
    if (open_beacons(plan->job, plan->arena, &roster, err) < 0 ||
        is_right(&roster, args, args->options, &right, err) < 0)
        return -1;
    if (right)
        return plan_unchanged(plan, "Job %s in correct state", args->name);
    if (check_entry(&roster, args->name, new, err) < 0)
        return -1;
    const struct value *old = roster_entry(&roster, args->name);
    dict_set(roster_plan_change(plan, &roster, args->name, new, args->save)->changes, "diff",
             difference(plan->arena, old, new));
    plan_comment(plan, old ? "Modifying %s in beacons" : "Adding %s to beacons", args->name);
    plan_dry_comment(plan, "Beacon: %s would be %s.", args->name, old ? "modified" : "added");
    return 0;
}

static int plan_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    struct roster roster;
    bool right;
    if (open_beacons(plan->job, plan->arena, &roster, err) < 0 || is_right(&roster, args, NULL, &right, err) < 0 ||
        check_own(&roster, args->name, err) < 0)
        return -1;
    if (right)
        return plan_unchanged(plan, "%s not configured in beacons", args->name);
    dict_set_string(roster_plan_change(plan, &roster, args->name, NULL, args->save)->changes, args->name, "removed");
    plan_comment(plan, "Removed %s from beacons", args->name);
    plan_dry_comment(plan, "Beacon: %s would be deleted.", args->name);
    return 0;
}

static int plan_switched(struct plan *plan, const void *bound, struct err *err)
{
    const struct beacon_args *args = bound;
    bool enable = plan->state->variant == ENABLE;
    const char *word = enable ? "enabled" : "disabled";
    struct roster roster;
    if (open_beacons(plan->job, plan->arena, &roster, err) < 0)
        return -1;
    const struct value *entry = roster_entry(&roster, args->name);
    if (!entry)
        return plan_unchanged(plan, "%s not a configured beacon", args->name);
    plan_comment(plan, "%s %s from beacons", enable ? "Enabled" : "Disabled", args->name);
    if (dict_flag(beacon_options(plan->arena, entry), "enabled", true) == enable)
        return plan_unchanged(plan, "%s", plan->comment);
    if (check_own(&roster, args->name, err) < 0)
        return -1;
    struct step *step = roster_plan_change(plan, &roster, args->name, switched(plan->arena, entry, enable), args->save);
    dict_set_string(step->changes, args->name, word);
    plan_dry_comment(plan, "Beacon %s would be %s.", args->name, word);
    return 0;
}

#define STATE_ARGUMENTS .signature = SIGNATURE(beacon_args, state_params)

static const struct state beacon_states[] = {
    { "beacon.present", plan_present, STATE_ARGUMENTS, .doc = "Keep a beacon configured." },
    { "beacon.absent", plan_absent, STATE_ARGUMENTS, .doc = "Keep a beacon out of the configuration." },
    { "beacon.enabled", plan_switched, STATE_ARGUMENTS, .variant = ENABLE, .doc = "Keep a beacon enabled." },
    { "beacon.disabled", plan_switched, STATE_ARGUMENTS, .variant = DISABLE, .doc = "Keep a beacon disabled." },
};
REGISTER_STATES(beacon_states);
