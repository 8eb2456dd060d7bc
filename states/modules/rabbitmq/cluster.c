/* rabbitmq_cluster.joined. */
#include "common/base/text.h"
#include "states/modules/rabbitmq/broker.h"

struct cluster_args {
    const char *name, *host, *user, *runas;
    bool ram_node;
};

struct joining {
    struct broker broker;
    struct value *argv;
};

/* A node loses its own data when it joins. */
static const struct kind cluster_kind = { .name = "rabbitmq_cluster", .inverse = INVERSE_NONE, .is_live = true };
REGISTER_KIND(cluster_kind);

static int join(struct host *host, struct step *step, struct err *err)
{
    const struct joining *joining = step->data;
    const struct broker *broker = &joining->broker;
    if (broker_run(host, broker, WORDS(host->arena, "rabbitmqctl", "stop_app"), NULL, NULL, err) < 0)
        return -1;
    int joined = broker_run(host, broker, joining->argv, NULL, &step->comment, err);
    /* The node serves again also when it could not join. */
    struct err starting = { .arena = host->arena };
    if (broker_run(host, broker, WORDS(host->arena, "rabbitmqctl", "start_app"), NULL, NULL, &starting) == 0)
        return joined;
    if (joined < 0)
        return err_set(err, "%s\n%s", err->text, starting.text);
    return err_set(err, "%s", starting.text);
}

/* Where nodes have short names, RabbitMQ lists a host without its domain. */
static bool lists_node(const struct value *nodes, const char *node)
{
    LIST_EACH (member, nodes) {
        const char *rest = value_text(member) ? text_after(node, member->text) : NULL;
        if (rest && (!*rest || (*rest == '.' && !strchr(member->text, '.'))))
            return true;
    }
    return false;
}

static int cluster_joined(struct plan *plan, const void *bound, struct err *err)
{
    const struct cluster_args *args = bound;
    struct arena *arena = plan->arena;
    const char *node = text_concat(arena, args->user, "@", args->host, NULL);
    if (plan->job->rehearsal)
        return plan_unasked(plan, &cluster_kind, args->name, "RabbitMQ");
    struct joining *joining = ARENA_NEW(arena, struct joining);
    joining->broker = broker_for(plan, args->runas);
    struct value *argv = WORDS(arena, "rabbitmqctl", "cluster_status", "--formatter=json");
    struct value *status;
    if (broker_ask_json(&joining->broker, argv, &status, err) < 0)
        return -1;
    if (list_length(dict_get(status, "disk_nodes")) == 0)
        return err_set(err, "rabbitmqctl cluster_status names no nodes");
    if (lists_node(dict_get(status, "disk_nodes"), node) || lists_node(dict_get(status, "ram_nodes"), node))
        return plan_unchanged(plan, "Already in cluster");

    joining->argv = WORDS(arena, "rabbitmqctl", "join_cluster");
    words_add_if(joining->argv, args->ram_node, "--ram");
    words_add_option(joining->argv, "--", node);
    struct step *step = plan_step(plan, broker_effect(&joining->broker, &cluster_kind, node), join, joining);
    report_old_and_new(step->changes, "", node);
    plan_dry_comment(plan, "Node is set to join cluster %s", node);
    return 0;
}

static const struct param cluster_params[] = {
    PARAM(cluster_args, name, P_STRING, .required = true, .doc = "Any name."),
    PARAM(cluster_args, host, P_STRING, .required = true, .doc = "The host of a node of the cluster."),
    PARAM(cluster_args, user, P_STRING, .fallback = "rabbit", .doc = "That node's name, before the @."),
    PARAM(cluster_args, ram_node, P_BOOL, .doc = "Join as a RAM node."),
    RUNAS_PARAM(cluster_args),
};

static const struct state cluster_states[] = {
    { "rabbitmq_cluster.joined", cluster_joined, .signature = SIGNATURE(cluster_args, cluster_params),
      .manages = &cluster_kind, .doc = "Keep this RabbitMQ node in a cluster. It loses its own data when it joins." },
    { "rabbitmq_cluster.join", cluster_joined, .signature = SIGNATURE(cluster_args, cluster_params),
      .manages = &cluster_kind, .doc = "Another name of rabbitmq_cluster.joined." },
};
REGISTER_STATES(cluster_states);
