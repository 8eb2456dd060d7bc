/* The states apache_module, apache_site and apache_conf, and the functions that do the same. */
#include "common/base/text.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/apache/parts.h"

/* A row's variant is a part_sort, with this added where the row switches the part off. */
#define OFF 4

struct switch_args {
    const char *name;
};

struct wish {
    const char *name; /* as the user gave it */
    enum part_sort sort;
    bool enabled;
};

/* As Salt's results spell a sort. */
static const char *const titles[] = { [PART_MODULE] = "Mod", [PART_SITE] = "Site", [PART_CONF] = "Conf" };

static struct wish wish_of(const struct switch_args *args, int variant)
{
    return (struct wish){ args->name, (enum part_sort)(variant & ~OFF), !(variant & OFF) };
}

static const char *verb_of(const struct wish *wish)
{
    return wish->enabled ? "enable" : "disable";
}

static int plan_wish(struct plan *plan, const void *data, struct err *err)
{
    const struct wish *wish = data;
    struct part part;
    if (part_named(plan->job, plan->arena, wish->sort, wish->name, &part, err) < 0)
        return -1;
    plan_manages(plan, &part_kinds[part.sort], part.name, value_bool(wish->enabled));
    int enabled = part_is_enabled(plan->arena, part, err);
    int available = enabled < 0 ? -1 : part_is_available(plan->arena, part, err);
    if (available < 0)
        return -1;
    /* A link that leads nowhere enables nothing, but is still to be removed. */
    if (wish->enabled ? enabled && available : !enabled)
        return plan_unchanged(plan, "%s already %sd.", wish->name, verb_of(wish));

    const char *noun = part_noun(wish->sort);
    if (!proc_which(plan->arena, "a2enmod"))
        plan_lacks(plan, "Failed to %s %s Apache %s (Apache is not installed)", verb_of(wish), wish->name, noun);
    if (wish->enabled && !available)
        plan_lacks(plan, "Failed to enable %s Apache %s (%s %s Not found)", wish->name, noun, titles[wish->sort],
                   wish->name);
    if (plan_part(plan, part, wish->enabled, err) < 0)
        return -1;
    dict_set_string(plan->last->changes, "old", wish->enabled ? NULL : wish->name);
    dict_set_string(plan->last->changes, "new", wish->enabled ? wish->name : NULL);
    plan_dry_comment(plan, "Apache %s %s is set to be %sd.", noun, wish->name, verb_of(wish));
    return 0;
}

static int switch_state(struct plan *plan, const void *bound, struct err *err)
{
    struct wish wish = wish_of(bound, plan->state->variant);
    return plan_wish(plan, &wish, err);
}

static int switch_function(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct wish wish = wish_of(bound, call->function->variant);
    if (call_planner(call, plan_wish, &wish, NULL, err) < 0)
        return -1;
    const char *title = titles[wish.sort];
    *ret = dict_new(call->arena);
    dict_set(*ret, "Name", value_printf(call->arena, "Apache2 %s %s", wish.enabled ? "Enable" : "Disable", title));
    dict_set_string(*ret, title, wish.name);
    dict_set(*ret, "Status", value_printf(call->arena, "%s %s %sd", title, wish.name, verb_of(&wish)));
    return 0;
}

static int check_function(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct wish wish = wish_of(bound, call->function->variant);
    struct part part;
    if (part_named(call->job, call->arena, wish.sort, wish.name, &part, err) < 0)
        return -1;
    int enabled = part_is_enabled(call->arena, part, err);
    *ret = value_bool(enabled > 0);
    return enabled < 0 ? -1 : 0;
}

static const struct param state_params[] = {
    PARAM(switch_args, name, P_STRING, .required = true, .doc = "Its name, with or without the file's suffix."),
};
static const struct param module_params[] = {
    PARAM_NAMED(switch_args, name, "mod", P_STRING, .required = true, .doc = "The module."),
};
static const struct param site_params[] = {
    PARAM_NAMED(switch_args, name, "site", P_STRING, .required = true, .doc = "The site."),
};
static const struct param conf_params[] = {
    PARAM_NAMED(switch_args, name, "conf", P_STRING, .required = true, .doc = "The configuration snippet."),
};

static const struct state switch_states[] = {
    { "apache_module.enabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache module enabled.", .manages = &part_kinds[PART_MODULE], .variant = PART_MODULE },
    { "apache_module.disabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache module disabled.", .manages = &part_kinds[PART_MODULE], .variant = PART_MODULE | OFF },
    { "apache_site.enabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache site enabled.", .manages = &part_kinds[PART_SITE], .variant = PART_SITE },
    { "apache_site.disabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache site disabled.", .manages = &part_kinds[PART_SITE], .variant = PART_SITE | OFF },
    { "apache_conf.enabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache configuration snippet enabled.", .manages = &part_kinds[PART_CONF], .variant = PART_CONF },
    { "apache_conf.disabled", switch_state, .signature = SIGNATURE(switch_args, state_params),
      .doc = "Keep an Apache configuration snippet disabled.", .manages = &part_kinds[PART_CONF],
      .variant = PART_CONF | OFF },
};
REGISTER_STATES(switch_states);

static const struct function switch_functions[] = {
    { "apache.a2enmod", switch_function, .signature = SIGNATURE(switch_args, module_params),
      .doc = "Enable an Apache module.", .variant = PART_MODULE },
    { "apache.a2dismod", switch_function, .signature = SIGNATURE(switch_args, module_params),
      .doc = "Disable an Apache module.", .variant = PART_MODULE | OFF },
    { "apache.check_mod_enabled", check_function, .signature = SIGNATURE(switch_args, module_params),
      .doc = "Say whether an Apache module is enabled.", .variant = PART_MODULE },
    { "apache.a2ensite", switch_function, .signature = SIGNATURE(switch_args, site_params),
      .doc = "Enable an Apache site.", .variant = PART_SITE },
    { "apache.a2dissite", switch_function, .signature = SIGNATURE(switch_args, site_params),
      .doc = "Disable an Apache site.", .variant = PART_SITE | OFF },
    { "apache.check_site_enabled", check_function, .signature = SIGNATURE(switch_args, site_params),
      .doc = "Say whether an Apache site is enabled.", .variant = PART_SITE },
    { "apache.a2enconf", switch_function, .signature = SIGNATURE(switch_args, conf_params),
      .doc = "Enable an Apache configuration snippet.", .variant = PART_CONF },
    { "apache.a2disconf", switch_function, .signature = SIGNATURE(switch_args, conf_params),
      .doc = "Disable an Apache configuration snippet.", .variant = PART_CONF | OFF },
    { "apache.check_conf_enabled", check_function, .signature = SIGNATURE(switch_args, conf_params),
      .doc = "Say whether an Apache configuration snippet is enabled.", .variant = PART_CONF },
};
REGISTER_FUNCTIONS(switch_functions);
