/* rabbitmq_plugin.enabled and rabbitmq_plugin.disabled, and the functions that list plugins. */
#include "states/modules/rabbitmq/broker.h"

#define ENABLED_PLUGINS_FILE "/etc/rabbitmq/enabled_plugins"

struct plugin_args {
    const char *name, *runas;
};

/* One thing: the list of all plugins that were enabled by name, since disabling one also disables those that need it.
 */
static const struct kind plugin_kind;

/* Those that are enabled, by name or because another needs them. rabbitmq-plugins works without the node too. */
static int list_enabled(const struct broker *broker, struct value **ret, struct err *err)
{
    struct value *answer;
    if (broker_ask_json(broker, WORDS(broker->arena, "rabbitmq-plugins", "list", "-e", "--formatter=json"), &answer,
                        err) < 0)
        return -1;
    *ret = dict_get(answer, "plugins");
    return value_is(*ret, V_LIST) ? 0 : err_set(err, "rabbitmq-plugins list gave no list of plugins");
}

static struct value *names_of(struct arena *arena, const struct value *plugins)
{
    struct value *names = list_new(arena);
    LIST_EACH (plugin, plugins)
        list_add_string(names, dict_text(plugin, "name", ""));
    list_sort(names);
    return names;
}

static struct step *plan_plugins(struct plan *plan, const struct broker *broker, struct value *argv)
{
    struct effect *effect = broker_effect(broker, &plugin_kind, "enabled");
    return plan_command(plan, broker, effect_writes(effect, ENABLED_PLUGINS_FILE), argv);
}

static int read_plugins(struct job *job, struct arena *arena, const struct thing *thing, struct value **ret,
                        struct err *err)
{
    struct broker broker = broker_of_thing(job, arena, thing);
    struct value *plugins;
    if (list_enabled(&broker, &plugins, err) < 0)
        return -1;
    *ret = names_of(arena, definitions_with(arena, plugins, "enabled", "enabled"));
    return 0;
}

static int restore_plugins(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    struct broker broker = broker_of_thing(plan->job, plan->arena, &restoration->thing);
    struct value *argv = WORDS(plan->arena, "rabbitmq-plugins", "set", "--");
    list_extend(argv, restoration->earlier);
    plan_plugins(plan, &broker, argv);
    return 0;
}

static const struct kind plugin_kind = {
    .name = "rabbitmq_plugins",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_plugins,
    .restore = restore_plugins,
};
REGISTER_KIND(plugin_kind);

static int plan_plugin(struct plan *plan, const void *bound, struct err *err)
{
    const struct plugin_args *args = bound;
    bool enable = plan->state->variant;
    const char *wanted = enable ? "enabled" : "disabled";
    if (plan->job->rehearsal)
        return plan_unasked(plan, &plugin_kind, args->name, "RabbitMQ");
    struct broker broker = broker_for(plan, args->runas);
    struct value *plugins;
    if (list_enabled(&broker, &plugins, err) < 0)
        return -1;
    if (list_contains_text(names_of(plan->arena, plugins), args->name) == enable)
        return plan_unchanged(plan, "Plugin '%s' is already %s.", args->name, wanted);

    struct value *argv = WORDS(plan->arena, "rabbitmq-plugins", enable ? "enable" : "disable", "--", args->name);
    report_old_and_new(plan_plugins(plan, &broker, argv)->changes, enable ? "" : args->name, enable ? args->name : "");
    plan_comment(plan, "Plugin '%s' was %s.", args->name, wanted);
    plan_dry_comment(plan, "Plugin '%s' is set to be %s.", args->name, wanted);
    return 0;
}

static const struct param plugin_params[] = {
    PARAM(plugin_args, name, P_STRING, .required = true, .doc = "The plugin."),
    RUNAS_PARAM(plugin_args),
};

static const struct state plugin_states[] = {
    { "rabbitmq_plugin.enabled", plan_plugin, .signature = SIGNATURE(plugin_args, plugin_params), .variant = true,
      .manages = &plugin_kind, .doc = "Keep a plugin of RabbitMQ enabled." },
    { "rabbitmq_plugin.disabled", plan_plugin, .signature = SIGNATURE(plugin_args, plugin_params), .variant = false,
      .manages = &plugin_kind, .doc = "Keep a plugin of RabbitMQ disabled, with those that need it." },
};
REGISTER_STATES(plugin_states);

static int list_enabled_plugins(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct plugin_args *args = bound;
    struct value *plugins;
    if (list_enabled(&(struct broker){ call->job, call->arena, args->runas }, &plugins, err) < 0)
        return -1;
    *ret = names_of(call->arena, plugins);
    return 0;
}

static int plugin_is_enabled(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct plugin_args *args = bound;
    struct value *names;
    if (list_enabled_plugins(call, args, &names, err) < 0)
        return -1;
    *ret = value_bool(list_contains_text(names, args->name));
    return 0;
}

static const struct param list_params[] = {
    RUNAS_PARAM(plugin_args),
};

static const struct function plugin_functions[] = {
    { "rabbitmq.list_enabled_plugins", list_enabled_plugins, .signature = SIGNATURE(plugin_args, list_params),
      .doc = "List the enabled plugins of RabbitMQ." },
    { "rabbitmq.plugin_is_enabled", plugin_is_enabled, .signature = SIGNATURE(plugin_args, plugin_params),
      .doc = "Tell whether a plugin of RabbitMQ is enabled." },
};
REGISTER_FUNCTIONS(plugin_functions);
