/* rabbitmq_policy.present and rabbitmq_policy.absent, and the functions that list policies. */
#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/codec/json.h"
#include "states/modules/rabbitmq/broker.h"

struct policy_args {
    const char *name, *pattern, *vhost, *runas, *apply_to;
    struct value *definition;
    int64_t priority;
};

/* Its value is the policy's entry among the broker's definitions. */
static const struct kind policy_kind;

static struct value *find_policy(struct arena *arena, const struct value *definitions, const char *vhost,
                                 const char *name)
{
    const struct value *policies = definitions_with(arena, dict_get(definitions, "policies"), "vhost", vhost);
    struct value *policy = list_at(definitions_with(arena, policies, "name", name), 0);
    return policy ? policy : value_null();
}

/* As `rabbitmqctl list_policies` prints it, all in text. */
static int describe_policy(struct arena *arena, const struct value *policy, struct value **ret, struct err *err)
{
    const char *definition;
    if (compact_json(arena, dict_get(policy, "definition"), &definition, err) < 0)
        return -1;
    *ret = dict_new(arena);
    dict_set_string(*ret, "pattern", dict_text(policy, "pattern", ""));
    dict_set_string(*ret, "apply_to", dict_text(policy, "apply-to", "all"));
    dict_set_string(*ret, "definition", definition);
    dict_set_string(*ret, "priority", value_str(arena, value_int(arena, dict_int(policy, "priority", 0))));
    return 0;
}

/* Adds one step. Null for `wanted` clears the policy. */
static int plan_policy(struct plan *plan, const struct broker *broker, const char *vhost, const char *name,
                       const struct value *wanted, struct err *err)
{
    struct arena *arena = plan->arena;
    const char *vhost_option = text_concat(arena, "--vhost=", vhost, NULL);
    struct value *argv = WORDS(arena, "rabbitmqctl", "clear_policy", vhost_option, "--", name);
    if (!value_is_none(wanted)) {
        struct value *texts;
        if (describe_policy(arena, wanted, &texts, err) < 0)
            return -1;
        argv = WORDS(arena, "rabbitmqctl", "set_policy", vhost_option,
                     text_concat(arena, "--priority=", dict_text(texts, "priority", ""), NULL),
                     text_concat(arena, "--apply-to=", dict_text(texts, "apply_to", ""), NULL), "--", name,
                     dict_text(texts, "pattern", ""), dict_text(texts, "definition", ""));
    }
    struct effect *effect = broker_effect(broker, &policy_kind, name);
    dict_set_string(effect->thing.where, "vhost", vhost);
    plan_command(plan, broker, effect, argv);
    return 0;
}

static int read_policy(struct job *job, struct arena *arena, const struct thing *policy, struct value **ret,
                       struct err *err)
{
    struct broker broker = broker_of_thing(job, arena, policy);
    struct value *definitions;
    if (broker_definitions(&broker, &definitions, err) < 0)
        return -1;
    *ret = find_policy(arena, definitions, dict_text(policy->where, "vhost", "/"), policy->name);
    return 0;
}

static int restore_policy(struct plan *plan, const struct restoration *restoration, struct err *err)
{
    const struct thing *policy = &restoration->thing;
    struct broker broker = broker_of_thing(plan->job, plan->arena, policy);
    return plan_policy(plan, &broker, dict_text(policy->where, "vhost", "/"), policy->name, restoration->earlier, err);
}

static const struct kind policy_kind = {
    .name = "rabbitmq_policy",
    .inverse = INVERSE_RESTORE,
    .is_live = true,
    .read = read_policy,
    .restore = restore_policy,
};
REGISTER_KIND(policy_kind);

static int wanted_policy(struct arena *arena, const struct policy_args *args, const struct value *current,
                         struct value **ret, struct err *err)
{
    struct value *definition = args->definition;
    if (value_text(definition) &&
        json_decode(arena, definition->text, definition->length, "definition", &definition, err) < 0)
        return -1;
    if (!value_is(definition, V_DICT))
        return err_set_kind(err, ERR_USAGE, "definition must be a mapping, or one in JSON");
    *ret = dict_new(arena);
    dict_set_string(*ret, "pattern", args->pattern);
    dict_set(*ret, "definition", definition);
    dict_set_string(*ret, "apply-to", args->apply_to ? args->apply_to : dict_text(current, "apply-to", "all"));
    dict_set_int(*ret, "priority", args->priority);
    return 0;
}

static struct value *differing_parts(struct arena *arena, const struct value *current, const struct value *wanted)
{
    static const struct {
        const char *key, *word;
    } parts[] = {
        { "pattern", "Pattern" },
        { "definition", "Definition" },
        { "apply-to", "Applyto" },
        { "priority", "Priority" },
    };
    struct value *words = list_new(arena);
    for (size_t index = 0; index < ARRAY_LENGTH(parts); index++) {
        const struct value *part = dict_get(current, parts[index].key);
        words_add_if(words, !part || !value_equal(part, dict_get(wanted, parts[index].key)), parts[index].word);
    }
    return words;
}

static int policy_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct policy_args *args = bound;
    struct arena *arena = plan->arena;
    if (plan->job->rehearsal)
        return plan_unasked(plan, &policy_kind, args->name, "RabbitMQ");
    struct broker broker = broker_for(plan, args->runas);
    struct value *definitions;
    if (broker_definitions(&broker, &definitions, err) < 0)
        return -1;
    if (!definition_named(arena, definitions, "vhosts", args->vhost))
        plan_lacks(plan, "Virtual host '%s' does not exist", args->vhost);
    const struct value *current = find_policy(arena, definitions, args->vhost, args->name);
    struct value *wanted;
    if (wanted_policy(arena, args, current, &wanted, err) < 0)
        return -1;
    struct value *parts = differing_parts(arena, current, wanted);
    if (parts->length == 0)
        return plan_unchanged(plan, "Policy %s %s is already present", args->vhost, args->name);

    bool is_new = value_is_none(current);
    struct value *old = dict_new(arena);
    if (plan_policy(plan, &broker, args->vhost, args->name, wanted, err) < 0 ||
        (!is_new && describe_policy(arena, current, &old, err) < 0))
        return -1;
    dict_set(plan->last->changes, "old", old);
    dict_set(plan->last->changes, "new", is_new ? value_string(arena, args->name) : parts);
    plan_dry_comment(plan, "Policy %s %s is set to be %s", args->vhost, args->name, is_new ? "created" : "updated");
    return 0;
}

static int policy_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct policy_args *args = bound;
    if (plan->job->rehearsal)
        return plan_unasked(plan, &policy_kind, args->name, "RabbitMQ");
    struct broker broker = broker_for(plan, args->runas);
    struct value *definitions;
    if (broker_definitions(&broker, &definitions, err) < 0)
        return -1;
    if (value_is_none(find_policy(plan->arena, definitions, args->vhost, args->name)))
        return plan_unchanged(plan, "Policy '%s %s' is not present.", args->vhost, args->name);

    if (plan_policy(plan, &broker, args->vhost, args->name, value_null(), err) < 0)
        return -1;
    report_old_and_new(plan->last->changes, args->name, "");
    plan_comment(plan, "Deleted");
    plan_dry_comment(plan, "Policy '%s %s' will be removed.", args->vhost, args->name);
    return 0;
}

static const struct param present_params[] = {
    PARAM(policy_args, name, P_STRING, .required = true, .doc = "The policy."),
    PARAM(policy_args, pattern, P_STRING, .required = true, .doc = "The names of the queues or exchanges."),
    PARAM(policy_args, definition, P_ANY, .required = true, .doc = "Its keys and values, as a mapping or in JSON."),
    PARAM(policy_args, priority, P_INT, .fallback = "0", .doc = "Of several policies that match, the highest wins."),
    PARAM(policy_args, vhost, P_STRING, .fallback = "/", .doc = "The virtual host."),
    RUNAS_PARAM(policy_args),
    PARAM(policy_args, apply_to, P_OPTIONAL_STRING, .doc = "queues, exchanges or all."),
};

static const struct param absent_params[] = {
    PARAM(policy_args, name, P_STRING, .required = true, .doc = "The policy."),
    PARAM(policy_args, vhost, P_STRING, .fallback = "/", .doc = "The virtual host."),
    RUNAS_PARAM(policy_args),
};

static const struct state policy_states[] = {
    { "rabbitmq_policy.present", policy_present, .signature = SIGNATURE(policy_args, present_params),
      .manages = &policy_kind, .doc = "Keep a policy of RabbitMQ." },
    { "rabbitmq_policy.absent", policy_absent, .signature = SIGNATURE(policy_args, absent_params),
      .manages = &policy_kind, .doc = "Keep a policy of RabbitMQ cleared." },
};
REGISTER_STATES(policy_states);

static int list_policies(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct policy_args *args = bound;
    struct value *definitions;
    if (broker_definitions(&(struct broker){ call->job, call->arena, args->runas }, &definitions, err) < 0)
        return -1;
    if (!definition_named(call->arena, definitions, "vhosts", args->vhost))
        return err_set(err, "Virtual host '%s' does not exist", args->vhost);
    *ret = dict_new(call->arena);
    const struct value *policies =
        definitions_with(call->arena, dict_get(definitions, "policies"), "vhost", args->vhost);
    LIST_EACH (policy, policies) {
        struct value *description;
        if (describe_policy(call->arena, policy, &description, err) < 0)
            return -1;
        dict_set(dict_child(*ret, args->vhost), dict_text(policy, "name", ""), description);
    }
    return 0;
}

static int policy_exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct policy_args *args = bound;
    struct value *definitions;
    if (broker_definitions(&(struct broker){ call->job, call->arena, args->runas }, &definitions, err) < 0)
        return -1;
    *ret = value_bool(!value_is_none(find_policy(call->arena, definitions, args->vhost, args->name)));
    return 0;
}

static const struct param list_params[] = {
    PARAM(policy_args, vhost, P_STRING, .fallback = "/", .doc = "The virtual host."),
    RUNAS_PARAM(policy_args),
};

static const struct param exists_params[] = {
    PARAM(policy_args, vhost, P_STRING, .required = true, .doc = "The virtual host."),
    PARAM(policy_args, name, P_STRING, .required = true, .doc = "The policy."),
    RUNAS_PARAM(policy_args),
};

static const struct function policy_functions[] = {
    { "rabbitmq.list_policies", list_policies, .signature = SIGNATURE(policy_args, list_params),
      .doc = "List the policies of a virtual host." },
    { "rabbitmq.policy_exists", policy_exists, .signature = SIGNATURE(policy_args, exists_params),
      .doc = "Tell whether a policy exists." },
};
REGISTER_FUNCTIONS(policy_functions);
