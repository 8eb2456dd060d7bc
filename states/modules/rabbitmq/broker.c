/* Running RabbitMQ's tools. Each call starts an Erlang VM, so one answer serves all states. */
#include "states/modules/rabbitmq/broker.h"

#include <unistd.h>

#include "common/base/text.h"
#include "common/codec/json.h"
#include "common/os/environment.h"
#include "common/proc/proc.h"
#include "states/facts/accounts.h"
#include "states/job/module.h"
#include "states/kit/cached_query.h"

struct broker broker_for(struct plan *plan, const char *runas)
{
    return (struct broker){ plan->job, plan->arena, runas ? runas : spawn_scope(plan->job)->user };
}

struct broker broker_of_thing(struct job *job, struct arena *arena, const struct thing *thing)
{
    return (struct broker){ job, arena, dict_text(thing->where, "runas", NULL) };
}

struct effect *broker_effect(const struct broker *broker, const struct kind *kind, const char *name)
{
    struct effect *effect = effect_new(broker->arena, kind, name, NULL, NULL);
    effect->thing.where = dict_new(broker->arena);
    dict_set_string(effect->thing.where, "runas", broker->runas);
    return effect;
}

/*
 * The rabbitmqctl of a package is a script that makes root the user rabbitmq. Debian's passes the arguments through a
 * shell for that, which would expand a $ or a backtick in them. So pinch starts it as that user.
 */
static bool would_switch_user(const struct broker *broker, const char *program)
{
    bool is_root = broker->runas ? text_equal(broker->runas, "root") : geteuid() == 0;
    if (!is_root || !text_equal(program, "rabbitmqctl"))
        return false;
    const struct value *packaged = WORDS(broker->arena, "/usr/sbin/rabbitmqctl", "/sbin/rabbitmqctl");
    const char *path = proc_which(broker->arena, program);
    return path && list_contains_text(packaged, path) && value_truthy(user_info(broker->arena, "rabbitmq"));
}

static struct proc_spec tool_spec(const struct broker *broker, const struct value *argv)
{
    struct value *env = dict_new(broker->arena);
    /* In any other locale, Erlang takes the arguments for Latin-1. */
    dict_set_string(env, "LC_ALL", "C.UTF-8");
    const struct value *inherited = environment_all(broker->arena);
    DICT_EACH (variable, inherited) {
        if (text_starts_with(variable->key->text, "RABBITMQ_"))
            dict_put(env, variable->key, variable->value);
    }
    const char *user = would_switch_user(broker, list_at(argv, 0)->text) ? "rabbitmq" : broker->runas;
    return (struct proc_spec){ .argv = argv, .env = env, .user = user, .cwd = "/" };
}

static int check_answer(const struct broker *broker, const struct value *argv, const struct proc_result *result,
                        struct err *err)
{
    if (result->status == 0)
        return 0;
    return err_set_kind(err, ERR_MISSING, "%s %s: %s", list_at(argv, 0)->text, list_at(argv, 1)->text,
                        tool_complaint(broker->arena, result));
}

int broker_ask(const struct broker *broker, const struct value *argv, const char **ret, struct err *err)
{
    struct proc_spec spec = tool_spec(broker, argv);
    struct proc_result result;
    if (host_query(broker->job, broker->arena, &spec, &result, err) < 0 || check_answer(broker, argv, &result, err) < 0)
        return -1;
    *ret = text_strip_end(broker->arena, result.out->text);
    return 0;
}

int broker_ask_json(const struct broker *broker, const struct value *argv, struct value **ret, struct err *err)
{
    struct proc_spec spec = tool_spec(broker, argv);
    struct proc_result result;
    if (cached_query(broker->job, broker->arena, &spec, 0, &result, err) < 0 ||
        check_answer(broker, argv, &result, err) < 0)
        return -1;
    return json_decode(broker->arena, result.out->text, result.out->length, list_at(argv, 0)->text, ret, err);
}

int broker_definitions(const struct broker *broker, struct value **ret, struct err *err)
{
    if (broker_ask_json(broker, WORDS(broker->arena, "rabbitmqctl", "export_definitions", "-"), ret, err) < 0)
        return -1;
    if (!value_is(dict_get(*ret, "users"), V_LIST) || !value_is(dict_get(*ret, "vhosts"), V_LIST))
        return err_set(err, "rabbitmqctl export_definitions gave no users and virtual hosts");
    return 0;
}

struct value *definitions_with(struct arena *arena, const struct value *list, const char *key, const char *text)
{
    struct value *entries = list_new(arena);
    LIST_EACH (entry, list) {
        if (value_is_text(dict_get(entry, key), text))
            list_add(entries, entry);
    }
    return entries;
}

struct value *definition_named(struct arena *arena, const struct value *definitions, const char *list, const char *name)
{
    return list_at(definitions_with(arena, dict_get(definitions, list), "name", name), 0);
}

int compact_json(struct arena *arena, const struct value *value, const char **ret, struct err *err)
{
    struct buf text = { .arena = arena };
    if (json_encode(&text, value, &(struct json_format){ .item_separator = ",", .key_separator = ":" }, err) < 0)
        return -1;
    *ret = buf_text(&text);
    return 0;
}

int broker_run(struct host *host, const struct broker *broker, const struct value *argv, const char *input,
               const char **ret, struct err *err)
{
    struct proc_spec spec = tool_spec(broker, argv);
    spec.input = input ? value_string(host->arena, input) : NULL;
    struct proc_result result;
    if (host_run_checked(host, &spec, &result, err) < 0)
        return err_note(err, "%s", list_at(argv, 1)->text);
    if (ret)
        *ret = text_strip_end(host->arena, result.out->text);
    return 0;
}

void commands_add(struct value *commands, struct value *argv, const char *input)
{
    struct value *command = dict_new(commands->arena);
    dict_set(command, "argv", argv);
    dict_set_string(command, "input", input);
    list_add(commands, command);
}

struct script {
    struct broker broker;
    const struct value *commands;
};

static int run_commands(struct host *host, struct step *step, struct err *err)
{
    const struct script *script = step->data;
    LIST_EACH (command, script->commands) {
        const char *input = dict_text(command, "input", NULL);
        if (broker_run(host, &script->broker, dict_get(command, "argv"), input, &step->comment, err) < 0)
            return -1;
    }
    return 0;
}

struct step *plan_commands(struct plan *plan, const struct broker *broker, struct effect *effect,
                           const struct value *commands)
{
    struct script *script = ARENA_NEW(plan->arena, struct script);
    *script = (struct script){ *broker, commands };
    return plan_step(plan, effect, run_commands, script);
}

struct step *plan_command(struct plan *plan, const struct broker *broker, struct effect *effect, struct value *argv)
{
    struct value *commands = list_new(plan->arena);
    commands_add(commands, argv, NULL);
    return plan_commands(plan, broker, effect, commands);
}

void report_old_and_new(struct value *changes, const char *old, const char *new)
{
    dict_set_string(changes, "old", old);
    dict_set_string(changes, "new", new);
}

static bool is_installed(struct job *job, struct arena *arena)
{
    return proc_which(arena, "rabbitmqctl") != NULL;
}

static const struct module rabbitmq_modules[] = {
    { "rabbitmq", .is_installed = is_installed },
};
REGISTER_MODULES(rabbitmq_modules);
