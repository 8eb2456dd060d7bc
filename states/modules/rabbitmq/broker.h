/* Asking and telling the RabbitMQ node of this host, through its own tools. */
#pragma once

#include "states/core/plan.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/kit/unasked.h"

#define RUNAS_PARAM(args) PARAM(args, runas, P_OPTIONAL_STRING, .doc = "Who runs RabbitMQ's tools.")

struct broker {
    struct job *job;
    struct arena *arena;
    const char *runas; /* or NULL */
};

struct broker broker_for(struct plan *plan, const char *runas);
struct broker broker_of_thing(struct job *job, struct arena *arena, const struct thing *thing);
/* An effect whose thing leads back to this broker. */
struct effect *broker_effect(const struct broker *broker, const struct kind *kind, const char *name);

/* A node that does not answer is ERR_MISSING. `argv` starts with rabbitmqctl or rabbitmq-plugins. */
int broker_ask(const struct broker *broker, const struct value *argv, const char **ret, struct err *err);
/* The same for JSON, which is kept until the job changes the host. */
int broker_ask_json(const struct broker *broker, const struct value *argv, struct value **ret, struct err *err);

/* The lists "users", "vhosts", "permissions", "policies" and "exchanges", all from one call. */
int broker_definitions(const struct broker *broker, struct value **ret, struct err *err);
/* The entries of a list whose `key` is `text`. */
struct value *definitions_with(struct arena *arena, const struct value *list, const char *key, const char *text);
/* The entry of one of those lists that has this name, or NULL. */
struct value *definition_named(struct arena *arena, const struct value *definitions, const char *list,
                               const char *name);
/* One line without spaces, as RabbitMQ writes it. */
int compact_json(struct arena *arena, const struct value *value, const char **ret, struct err *err);

/* `input` and `ret`, which gets the output, may be NULL. */
int broker_run(struct host *host, const struct broker *broker, const struct value *argv, const char *input,
               const char **ret, struct err *err);

/* Appends {argv, input} to a list of commands. */
void commands_add(struct value *commands, struct value *argv, const char *input);
/* One step that runs them in turn. Its comment is what the last one printed. */
struct step *plan_commands(struct plan *plan, const struct broker *broker, struct effect *effect,
                           const struct value *commands);
struct step *plan_command(struct plan *plan, const struct broker *broker, struct effect *effect, struct value *argv);

/* Salt's {old, new} for a thing that comes or goes. */
void report_old_and_new(struct value *changes, const char *old, const char *new);
