/* The functions that list RabbitMQ's users, virtual hosts and permissions, and give its status. */
#include "common/base/text.h"
#include "states/modules/rabbitmq/account.h"

struct query_args {
    const char *name, *runas;
};

enum subject {
    OF_USER,
    OF_VHOST,
};

static int definitions_for(struct call *call, const struct query_args *args, struct value **ret, struct err *err)
{
    return broker_definitions(&(struct broker){ call->job, call->arena, args->runas }, ret, err);
}

static int list_users(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *definitions;
    if (definitions_for(call, bound, &definitions, err) < 0)
        return -1;
    *ret = dict_new(call->arena);
    LIST_EACH (user, dict_get(definitions, "users"))
        dict_set(*ret, dict_text(user, "name", ""), account_tags(call->arena, user));
    return 0;
}

static int list_vhosts(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct value *definitions;
    if (definitions_for(call, bound, &definitions, err) < 0)
        return -1;
    *ret = list_new(call->arena);
    LIST_EACH (vhost, dict_get(definitions, "vhosts"))
        list_add_string(*ret, dict_text(vhost, "name", ""));
    list_sort(*ret);
    return 0;
}

static bool has_subject(struct call *call, const struct value *definitions, const char *name)
{
    const char *list = call->function->variant == OF_USER ? "users" : "vhosts";
    return definition_named(call->arena, definitions, list, name) != NULL;
}

static int exists(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    struct value *definitions;
    if (definitions_for(call, args, &definitions, err) < 0)
        return -1;
    *ret = value_bool(has_subject(call, definitions, args->name));
    return 0;
}

static int list_permissions(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    bool of_user = call->function->variant == OF_USER;
    struct value *definitions;
    if (definitions_for(call, args, &definitions, err) < 0)
        return -1;
    if (!has_subject(call, definitions, args->name))
        return err_set(err, "%s '%s' does not exist", of_user ? "User" : "Virtual host", args->name);
    const struct value *entries =
        definitions_with(call->arena, dict_get(definitions, "permissions"), of_user ? "user" : "vhost", args->name);
    *ret = permissions_by(call->arena, entries, of_user ? "vhost" : "user");
    return 0;
}

/* The function's own name is rabbitmqctl's command. */
static int status(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct query_args *args = bound;
    struct value *argv = WORDS(call->arena, "rabbitmqctl", text_after(call->function->name, "rabbitmq."));
    const char *output;
    if (broker_ask(&(struct broker){ call->job, call->arena, args->runas }, argv, &output, err) < 0)
        return -1;
    *ret = value_string(call->arena, output);
    return 0;
}

static const struct param plain_params[] = {
    RUNAS_PARAM(query_args),
};

static const struct param named_params[] = {
    PARAM(query_args, name, P_STRING, .required = true, .doc = "The name."),
    RUNAS_PARAM(query_args),
};

static const struct param vhost_params[] = {
    PARAM_NAMED(query_args, name, "vhost", P_STRING, .required = true, .doc = "The virtual host."),
    RUNAS_PARAM(query_args),
};

static const struct function rabbitmq_functions[] = {
    { "rabbitmq.list_users", list_users, .signature = SIGNATURE(query_args, plain_params),
      .doc = "List RabbitMQ's users with their tags." },
    { "rabbitmq.list_vhosts", list_vhosts, .signature = SIGNATURE(query_args, plain_params),
      .doc = "List RabbitMQ's virtual hosts." },
    { "rabbitmq.user_exists", exists, .signature = SIGNATURE(query_args, named_params), .variant = OF_USER,
      .doc = "Tell whether a RabbitMQ user exists." },
    { "rabbitmq.vhost_exists", exists, .signature = SIGNATURE(query_args, named_params), .variant = OF_VHOST,
      .doc = "Tell whether a virtual host exists." },
    { "rabbitmq.list_user_permissions", list_permissions, .signature = SIGNATURE(query_args, named_params),
      .variant = OF_USER, .doc = "List a user's permissions by virtual host." },
    { "rabbitmq.list_permissions", list_permissions, .signature = SIGNATURE(query_args, vhost_params),
      .variant = OF_VHOST, .doc = "List a virtual host's permissions by user." },
    { "rabbitmq.status", status, .signature = SIGNATURE(query_args, plain_params),
      .doc = "Give the status of the RabbitMQ node as text." },
    { "rabbitmq.cluster_status", status, .signature = SIGNATURE(query_args, plain_params),
      .doc = "Give the status of the RabbitMQ cluster as text." },
};
REGISTER_FUNCTIONS(rabbitmq_functions);
