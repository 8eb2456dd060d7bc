/* The debconf states and functions. */
#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/kit/source/source.h"
#include "states/kit/steps.h"
#include "states/kit/tool.h"
#include "states/modules/debconf/question.h"

#define HIDDEN "(password hidden)"

struct debconf_args {
    const char *name;
    const char *question;
    const char *type;
    const char *value;
    const char *source;
    const char *saltenv;
    struct value *data;
    struct value *more;
    struct source_template template;
    bool fetchempty;
};

/* Stands for the questions of a file, which only debconf parses. */
#define ANY_QUESTION "*"

static struct value *answer_value(struct arena *arena, const char *type, const char *text)
{
    if (text_equal(type, "password"))
        return NULL;
    struct value *answer = dict_new(arena);
    dict_set_string(answer, "value", text);
    return answer;
}

/* `known` is the package's part of read_selections, or NULL. */
static struct effect *answer_effect(struct arena *arena, const struct debconf_args *answer, const struct value *known)
{
    struct effect *effect = question_effect(arena, answer->question);
    effect->thing.where = dict_new(arena);
    dict_set_string(effect->thing.where, "package", answer->name);
    effect->after = answer_value(arena, answer->type, answer->value);
    effect->is_irreversible = text_equal(answer->type, "password");
    LIST_EACH (fields, known) {
        if (value_is_text(fields->items[0], answer->question))
            effect->before = answer_value(arena, fields->items[1]->text, fields->items[2]->text);
    }
    return effect;
}

/* {package: [[question, type, value]...]} */
static int read_selections(struct job *job, struct arena *arena, bool with_empty, struct value **ret, struct err *err)
{
    const char *output;
    if (!proc_which(arena, "debconf-get-selections"))
        return err_set_kind(err, ERR_MISSING, "debconf-get-selections is missing: install debconf-utils");
    if (tool_ask(job, arena, WORDS(arena, "debconf-get-selections"), &output, err) < 0)
        return -1;
    *ret = dict_new(arena);
    const struct value *lines = text_lines(arena, output, strlen(output));
    LIST_EACH (line, lines) {
        struct value *fields = text_split(arena, line->text, "\t");
        if (*line->text == '#' || fields->length < 3)
            continue;
        if (fields->length == 3)
            list_add_string(fields, "");
        const char *package = fields->items[0]->text;
        list_remove(fields, 0);
        if (with_empty || fields->items[2]->length > 0)
            list_add(dict_child_list(*ret, package), fields);
    }
    return 0;
}

/* Answers go through a pipe, since some are passwords. */
static int selection_line(struct arena *arena, const struct debconf_args *answer, const char **ret, struct err *err)
{
    *ret = arena_printf(arena, "%s %s %s %s", answer->name, answer->question, answer->type, answer->value);
    return check_one_line("A debconf answer", *ret, err);
}

static const char *answer_text(struct arena *arena, const char *type, const struct value *value)
{
    if (text_equal(type, "boolean")) {
        bool is_true = value_truthy(value) && !text_equal(text_lower(arena, value_str(arena, value)), "false");
        return is_true ? "true" : "false";
    }
    if (value_is_none(value))
        return "";
    return text_strip(arena, value_as_written(arena, value));
}

static int load_answers(struct host *host, const char *lines, struct err *err)
{
    return tool_run(host, WORDS(host->arena, "debconf-set-selections"), lines, err);
}

static int load_answers_step(struct host *host, struct step *step, struct err *err)
{
    return load_answers(host, step->data, err);
}

static int debconf_set(struct plan *plan, const void *bound, struct err *err)
{
    struct debconf_args answer = *(const struct debconf_args *)bound;
    struct value *selections;
    if (read_selections(plan->job, plan->arena, true, &selections, err) < 0)
        return -1;
    struct buf input = { .arena = plan->arena };
    struct buf unchanged = { .arena = plan->arena };
    struct value *changes = dict_new(plan->arena);
    struct value *dry_changes = dict_new(plan->arena);
    struct effect_list effects = { 0 };
    const struct value *known = dict_get(selections, answer.name);
    DICT_EACH (entry, answer.data) {
        answer.question = value_as_written(plan->arena, entry->key);
        answer.type = dict_text(entry->value, "type", NULL);
        if (!answer.type || !dict_get(entry->value, "value"))
            return err_set_kind(err, ERR_USAGE, "The answer to %s needs a type and a value", answer.question);
        answer.value = answer_text(plan->arena, answer.type, dict_get(entry->value, "value"));
        const char *line;
        if (selection_line(plan->arena, &answer, &line, err) < 0)
            return -1;
        plan_manages(plan, &debconf_kind, answer.question, answer_value(plan->arena, answer.type, answer.value));
        if (list_contains(known, WORDS(plan->arena, answer.question, answer.type, answer.value))) {
            if (unchanged.length == 0)
                buf_add_text(&unchanged, "Unchanged answers: ");
            buf_printf(&unchanged, "%s ", answer.question);
            continue;
        }
        const char *shown = text_equal(answer.type, "password") ? HIDDEN : answer.value;
        buf_printf(&input, "%s\n", line);
        effect_list_add(&effects, answer_effect(plan->arena, &answer, known));
        dict_set_string(changes, answer.question, shown);
        dict_set(dry_changes, answer.question, value_printf(plan->arena, "New value: %s", shown));
    }
    if (changes->length == 0)
        return plan_unchanged(plan, "All specified answers are already set");
    struct step *step = plan_check(plan, load_answers_step, buf_text(&input));
    step->effects = effects;
    step->changes = changes;
    step->dry_changes = dry_changes;
    plan->comment = plan->dry_comment = buf_text(&unchanged);
    return 0;
}

static int debconf_set_file(struct plan *plan, const void *bound, struct err *err)
{
    const struct debconf_args *args = bound;
    struct source_file file;
    struct value *text;
    const char *saltenv = args->saltenv ? args->saltenv : plan_saltenv(plan);
    if (source_fetch_plain(plan->job, plan->arena, args->source, saltenv, &file, err) < 0 ||
        source_text(plan->job, plan->arena, &file, &args->template, NULL, &text, err) < 0)
        return -1;
    text = document_text(document_from_text(plan->arena, file.path, text, 0));
    plan_manages(plan, &debconf_kind, ANY_QUESTION, NULL);
    struct effect *effect = question_effect(plan->arena, ANY_QUESTION);
    effect->is_irreversible = true;
    plan_step(plan, effect, load_answers_step, text->text)->always_acts = true;
    plan_comment(plan, "Debconf selections were set.");
    plan_dry_comment(plan, "Debconf selections would have been set.");
    return 0;
}

#define TAKING(...) SIGNATURE(debconf_args, ((const struct param[]){ __VA_ARGS__ }))
#define TEXT_PARAM(field, name_, doc_)                                                                                 \
    PARAM_NAMED(debconf_args, field, name_, P_STRING, .required = true, .doc = (doc_))
#define SALTENV_PARAM PARAM(debconf_args, saltenv, P_STRING, .doc = "The environment of a salt:// source.")

static const struct state debconf_states[] = {
    { "debconf.set", debconf_set,
      .signature = TAKING(TEXT_PARAM(name, "name", "The package."),
                          PARAM(debconf_args, data, P_DICT, .required = true, .doc = "{question: {type, value}}."),
                          PARAM_EXTRAS_IGNORED),
      .doc = "Keep the answers to a package's questions." },
    { "debconf.set_file", debconf_set_file,
      .signature =
          TAKING(PARAM_IGNORED(name, "it names the state only"), TEXT_PARAM(source, "source", "The answers."),
                 PARAM_GROUP(debconf_args, template, source_template_params), SALTENV_PARAM, PARAM_EXTRAS_IGNORED),
      .doc = "Load answers from a file, on every run." },
};
REGISTER_STATES(debconf_states);

static int get_selections(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct debconf_args *args = bound;
    if (read_selections(call->job, call->arena, args->fetchempty || args->name, ret, err) < 0)
        return -1;
    if (args->name) {
        struct value *answers = dict_get(*ret, args->name);
        *ret = answers ? answers : value_null();
    }
    return 0;
}

static int set_answer(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct debconf_args answer = *(const struct debconf_args *)bound;
    if (answer.more->length > 0)
        answer.value = arena_printf(call->arena, "%s %s", answer.value, text_join(call->arena, answer.more, " "));
    const char *line;
    *ret = value_bool(true);
    if (selection_line(call->arena, &answer, &line, err) < 0 ||
        host_declare(call->host, answer_effect(call->arena, &answer, NULL), err) < 0)
        return -1;
    return load_answers(call->host, line, err);
}

static int set_from_file(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    *ret = value_bool(true);
    return call_planner(call, debconf_set_file, bound, NULL, err) < 0 ? -1 : 0;
}

static const struct function debconf_functions[] = {
    { "debconf.get_selections", get_selections,
      TAKING(PARAM(debconf_args, fetchempty, P_BOOL, .fallback = "true", .doc = "Include empty answers.")),
      .doc = "Return the answers of all packages." },
    { "debconf.show", get_selections, TAKING(TEXT_PARAM(name, "name", "The package.")),
      .doc = "Return the answers of one package." },
    { "debconf.set", set_answer,
      TAKING(TEXT_PARAM(name, "package", "The package."), TEXT_PARAM(question, "question", "The question."),
             TEXT_PARAM(type, "type", "Its type."), TEXT_PARAM(value, "value", "The answer."),
             PARAM_NAMED(debconf_args, more, "extra", P_REST, .doc = "More words of the answer.")),
      .doc = "Answer a question." },
    { "debconf.set_file", set_from_file,
      TAKING(TEXT_PARAM(source, "path", "The answers."), SALTENV_PARAM, PARAM_EXTRAS_IGNORED),
      .doc = "Load answers from a file." },
};
REGISTER_FUNCTIONS(debconf_functions);

static const struct module debconf_modules[] = {
    { "debconf", .files = { { .name = "debconfmod" } } },
};
REGISTER_MODULES(debconf_modules);
