/* The cron states and functions. */
#include <inttypes.h>
#include <sodium.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/diff.h"
#include "states/kit/source/source.h"
#include "states/kit/steps.h"
#include "states/modules/cron/crontab.h"

/* A job as cron.get_entry gives it. Unless it has an identifier, its name is its command line. */
static const struct kind cron_kind = { .name = "cron", .inverse = INVERSE_NONE, .name_is_secret = true };
REGISTER_KIND(cron_kind);
static const struct kind cron_env_kind = { .name = "cron_env", .inverse = INVERSE_NONE };
REGISTER_KIND(cron_env_kind);
/* The text of a user's whole table. */
static const struct kind crontab_kind = { .name = "crontab", .inverse = INVERSE_NONE };
REGISTER_KIND(crontab_kind);

struct cron_args {
    const char *name;
    const char *user;
    const char *comment;
    const char *special;
    const char *value;
    const char *times[CRON_TIME_FIELDS];
    struct value *identifier;
    bool commented;
    bool replace;
    struct source_checks checks;
    struct source_template template;
};

#define NAME_PARAM(name_, doc_) PARAM_NAMED(cron_args, name, name_, P_STRING, .required = true, .doc = (doc_))
#define USER_PARAM PARAM(cron_args, user, P_STRING, .fallback = "root", .doc = "Whose crontab it is.")
#define TIME_PARAM(index, name_, fallback_)                                                                            \
    PARAM_NAMED(cron_args, times[index], name_, P_STRING, .fallback = (fallback_),                                     \
                .doc = "As in crontab(5), or random.")
#define TIME_PARAMS(fallback_)                                                                                         \
    TIME_PARAM(0, "minute", fallback_), TIME_PARAM(1, "hour", fallback_), TIME_PARAM(2, "daymonth", fallback_),        \
        TIME_PARAM(3, "month", fallback_), TIME_PARAM(4, "dayweek", fallback_)
#define ANY_TIME "a job goes whatever its times"
#define IGNORED_TIME_PARAMS                                                                                            \
    PARAM_IGNORED(minute, ANY_TIME), PARAM_IGNORED(hour, ANY_TIME), PARAM_IGNORED(daymonth, ANY_TIME),                 \
        PARAM_IGNORED(month, ANY_TIME), PARAM_IGNORED(dayweek, ANY_TIME)
#define COMMENT_PARAMS                                                                                                 \
    PARAM(cron_args, commented, P_BOOL, .doc = "Keep the job, but switched off."),                                     \
        PARAM(cron_args, comment, P_STRING, .doc = "Text for the line above the job.")
#define IDENTIFIER_PARAM(fallback_)                                                                                    \
    PARAM(cron_args, identifier, P_ANY, .fallback = (fallback_), .doc = "What finds the job when its command changes.")
#define SPECIAL_PARAM PARAM(cron_args, special, P_STRING, .doc = "@reboot, @daily and so on, in place of the times.")
#define VALUE_PARAM PARAM(cron_args, value, P_STRING, .doc = "Its value.")

struct job_key {
    const char *command;
    const char *identifier;
};

/* The states' default, False, makes the command its own identifier. */
static struct job_key job_key(struct arena *arena, const struct cron_args *args)
{
    struct job_key key = { .command = text_strip(arena, args->name) };
    if (value_is(args->identifier, V_BOOL) && !args->identifier->boolean)
        key.identifier = key.command;
    else if (!value_is_none(args->identifier) && !value_is_text(args->identifier, ""))
        key.identifier = value_str(arena, args->identifier);
    return key;
}

static bool has_key(const struct value *job, struct job_key key)
{
    const char *identifier = dict_text(job, "identifier", NULL);
    if (identifier)
        return text_equal(identifier, key.identifier);
    return text_equal(dict_text(job, "cmd", ""), key.command);
}

/* Takes the job out of the list, and returns it. */
static struct value *take_job(struct value *jobs, struct job_key key)
{
    LIST_EACH (job, jobs) {
        if (has_key(job, key)) {
            list_remove(jobs, job_index);
            return job;
        }
    }
    return NULL;
}

/* "random" and "LOW:HIGH" keep a number that is in their range, and otherwise draw one. */
static const char *choose_time(struct arena *arena, size_t field, const char *wanted, const char *current)
{
    static const int64_t ranges[][2] = { { 0, 59 }, { 0, 23 }, { 1, 28 }, { 1, 12 }, { 0, 6 } };
    int64_t low = ranges[field][0];
    int64_t high = ranges[field][1];
    int64_t number;
    const struct value *ends = text_split(arena, wanted, ":");
    if (text_equal(wanted, "random")) {
        if (current && !text_equal(current, "*"))
            return current;
    } else if (ends->length != 2 || !text_to_int(ends->items[0]->text, 10, &low) ||
               !text_to_int(ends->items[1]->text, 10, &high) || low < 0 || low > high || high > ranges[0][1]) {
        return wanted;
    }
    if (current && text_to_int(current, 10, &number) && number >= low && number <= high)
        return current;
    return arena_printf(arena, "%" PRId64, low + randombytes_uniform((uint32_t)(high - low + 1)));
}

static int set_time(struct value *job, const char *name, const char *time, struct err *err)
{
    if (!*time || strpbrk(time, TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not a valid %s for a cron job", time, name);
    dict_set_string(job, name, time);
    return 0;
}

static int set_times(struct value *job, const struct cron_args *args, const struct value *old, struct err *err)
{
    if (args->special)
        return set_time(job, "spec", args->special, err);
    for (size_t field = 0; field < CRON_TIME_FIELDS; field++) {
        const char *name = cron_time_names[field];
        const char *wanted = text_lower(job->arena, args->times[field]);
        if (set_time(job, name, choose_time(job->arena, field, wanted, dict_text(old, name, NULL)), err) < 0)
            return -1;
    }
    return 0;
}

static int make_job(struct arena *arena, const struct cron_args *args, const struct value *old, struct value **ret,
                    struct err *err)
{
    struct job_key key = job_key(arena, args);
    struct value *job = dict_new(arena);
    *ret = job;
    if (set_times(job, args, old, err) < 0)
        return -1;
    dict_set_string(job, "identifier", key.identifier);
    dict_set_string(job, "cmd", key.command);
    if (args->comment)
        dict_set_string(job, "comment", text_strip(arena, args->comment));
    else
        dict_set_string(job, "comment", dict_text(old, "comment", NULL));
    dict_set_bool(job, "commented", args->commented);
    if (check_one_line("The command of a cron job", key.command, err) < 0)
        return -1;
    return check_one_line("The identifier of a cron job", key.identifier, err);
}

/* Names the job or variable that the state looks after. */
static const struct thing *manage_entry(struct plan *plan, const struct kind *kind, const char *name, const char *user)
{
    struct thing *entry = &plan_manages(plan, kind, name, NULL)->thing;
    entry->where = dict_new(plan->arena);
    dict_set_string(entry->where, "user", user);
    return entry;
}

static const struct thing *manage_job(struct plan *plan, struct job_key key, const char *user)
{
    return manage_entry(plan, &cron_kind, key.identifier ? key.identifier : key.command, user);
}

struct entry_change {
    const struct thing *entry;
    const char *shown;    /* the command or the variable's name */
    struct value *before; /* NULL if there was none */
    struct value *after;  /* NULL for a removal */
};

/* What Salt's comments call it. */
static const char *entry_noun(const struct thing *entry)
{
    return entry->kind == &cron_env_kind ? "Cron env" : "Cron";
}

static void plan_table(struct plan *plan, const struct crontab *crontab, const struct entry_change *change)
{
    struct value *before = change->before ? change->before : value_null();
    struct value *after = change->after ? change->after : value_null();
    struct effect *effect = effect_new(plan->arena, change->entry->kind, change->entry->name, before, after);
    effect->thing.where = change->entry->where;
    struct step *step = plan_crontab(plan, crontab, effect, crontab_render(crontab));
    dict_set_string(step->changes, crontab->user, change->shown);
}

static int plan_entry(struct plan *plan, const struct crontab *crontab, const struct entry_change *change)
{
    const char *noun = entry_noun(change->entry);
    plan_table(plan, crontab, change);
    if (change->before) {
        plan_comment(plan, "%s %s updated", noun, change->shown);
        plan_dry_comment(plan, "%s %s is set to be updated", noun, change->shown);
    } else {
        plan_comment(plan, "%s %s added to %s's crontab", noun, change->shown, crontab->user);
        plan_dry_comment(plan, "%s %s is set to be added", noun, change->shown);
    }
    return 0;
}

static int plan_removal(struct plan *plan, const struct crontab *crontab, const struct entry_change *change)
{
    const char *noun = entry_noun(change->entry);
    if (change->before)
        plan_table(plan, crontab, change);
    plan_comment(plan, "%s %s removed from %s's crontab", noun, change->shown, crontab->user);
    plan_dry_comment(plan, "%s %s is set to be removed", noun, change->shown);
    plan->dry_unchanged = arena_printf(plan->arena, "%s %s is absent", noun, change->shown);
    return plan_unchanged(plan, "%s %s already absent", noun, change->shown);
}

static int job_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    struct job_key key = job_key(plan->arena, args);
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    const struct thing *entry = manage_job(plan, key, args->user);
    struct value *old = take_job(dict_get(crontab.parts, "crons"), key);
    if (!old)
        old = take_job(dict_get(crontab.parts, "special"), key);
    struct value *job;
    if (make_job(plan->arena, args, old, &job, err) < 0)
        return -1;
    if (old && value_equal(old, job))
        return plan_unchanged(plan, "Cron %s already present", key.command);
    /* A second job that answers to the same key would be the one that the next run finds. */
    while (take_job(dict_get(crontab.parts, "crons"), key) || take_job(dict_get(crontab.parts, "special"), key))
        continue;
    list_add(dict_get(crontab.parts, args->special ? "special" : "crons"), job);
    return plan_entry(plan, &crontab, &(struct entry_change){ entry, key.command, old, job });
}

/* Of the times, only those that are given count. */
static bool is_timed_as(const struct value *job, const struct cron_args *args)
{
    for (size_t field = 0; field < CRON_TIME_FIELDS; field++) {
        if (args->times[field] && !text_equal(args->times[field], dict_text(job, cron_time_names[field], NULL)))
            return false;
    }
    return !args->special || text_equal(args->special, dict_text(job, "spec", NULL));
}

static int plan_job_removal(struct plan *plan, const struct cron_args *args, const char *part, struct err *err)
{
    struct job_key key = job_key(plan->arena, args);
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    struct value *jobs = dict_get(crontab.parts, part);
    struct entry_change change = { .entry = manage_job(plan, key, args->user), .shown = key.command };
    for (size_t index = jobs->length; index-- > 0;) {
        if (has_key(jobs->items[index], key) && is_timed_as(jobs->items[index], args)) {
            change.before = jobs->items[index];
            list_remove(jobs, index);
        }
    }
    return plan_removal(plan, &crontab, &change);
}

static int job_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    return plan_job_removal(plan, args, args->special ? "special" : "crons", err);
}

static int special_job_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_job_removal(plan, bound, "special", err);
}

/* Takes the variable out of the table, and returns its last value, which is the one that counts. */
static struct value *take_variable(const struct crontab *crontab, const char *name)
{
    struct value *variables = dict_get(crontab->parts, "env");
    struct value *value = NULL;
    for (size_t index = variables->length; index-- > 0;) {
        if (!text_equal(dict_text(variables->items[index], "name", ""), name))
            continue;
        if (!value)
            value = dict_get(variables->items[index], "value");
        list_remove(variables, index);
    }
    return value;
}

static int variable_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    const char *value = text_is_empty(args->value) ? "\"\"" : args->value;
    struct crontab crontab;
    if (check_one_line("A cron variable", arena_printf(plan->arena, "%s=%s", args->name, value), err) < 0 ||
        crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    const struct thing *entry = manage_entry(plan, &cron_env_kind, args->name, args->user);
    struct value *old = take_variable(&crontab, args->name);
    if (value_is_text(old, value))
        return plan_unchanged(plan, "Cron env %s already present", args->name);
    struct value *variable = dict_new(plan->arena);
    dict_set_string(variable, "name", args->name);
    dict_set_string(variable, "value", value);
    list_add(dict_get(crontab.parts, "env"), variable);
    return plan_entry(plan, &crontab, &(struct entry_change){ entry, args->name, old, dict_get(variable, "value") });
}

static int variable_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    struct entry_change change = { .shown = args->name, .before = take_variable(&crontab, args->name) };
    change.entry = manage_entry(plan, &cron_env_kind, args->name, args->user);
    return plan_removal(plan, &crontab, &change);
}

static int whole_table(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    plan_manages(plan, &crontab_kind, args->user, NULL);
    if (!args->replace && *crontab.text)
        return plan_unchanged(plan, "User %s already has a crontab. No changes made", args->user);
    struct source source = { value_string(plan->arena, args->name), plan_saltenv(plan), .checks = args->checks };
    struct source_file file;
    struct value *text;
    if (source_fetch(plan->job, plan->arena, &source, &file, err) < 0 ||
        source_text(plan->job, plan->arena, &file, &args->template, NULL, &text, err) < 0)
        return -1;
    /* To cron, a carriage return is part of the command, and a last line without an end is an error. */
    text = document_text(document_from_text(plan->arena, file.path, text, 0));
    if (text->length > 0 && !text_ends_with(text->text, "\n"))
        text = value_printf(plan->arena, "%s\n", text->text);
    if (text_equal(text->text, crontab.text))
        return plan_unchanged(plan, "Crontab for user %s is in the correct state", args->user);
    struct effect *effect =
        effect_new(plan->arena, &crontab_kind, args->user, value_string(plan->arena, crontab.text), text);
    struct step *step = plan_crontab(plan, &crontab, effect, text->text);
    dict_set(step->changes, "diff", diff_texts(plan->arena, effect->before, effect->after, "", ""));
    plan_comment(plan, "Crontab for user %s was updated", args->user);
    plan_dry_comment(plan, "Crontab for user %s is set to be updated", args->user);
    return 0;
}

#define TAKING(...) SIGNATURE(cron_args, ((const struct param[]){ __VA_ARGS__ }))
#define COMMAND_PARAM(name_) NAME_PARAM(name_, "The command.")
#define VARIABLE_PARAM NAME_PARAM("name", "The variable.")

static const struct state cron_states[] = {
    { "cron.present", job_present,
      .signature = TAKING(COMMAND_PARAM("name"), USER_PARAM, TIME_PARAMS("*"), COMMENT_PARAMS,
                          IDENTIFIER_PARAM("false"), SPECIAL_PARAM),
      .manages = &cron_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a job in a user's crontab." },
    { "cron.absent", job_absent,
      .signature = TAKING(COMMAND_PARAM("name"), USER_PARAM, IDENTIFIER_PARAM("false"), SPECIAL_PARAM,
                          IGNORED_TIME_PARAMS, PARAM_EXTRAS_IGNORED),
      .manages = &cron_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES,
      .doc = "Keep a job out of a user's crontab, whatever its times." },
    { "cron.env_present", variable_present, .signature = TAKING(VARIABLE_PARAM, VALUE_PARAM, USER_PARAM),
      .manages = &cron_env_kind, .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a variable in a user's crontab." },
    { "cron.env_absent", variable_absent, .signature = TAKING(VARIABLE_PARAM, USER_PARAM), .manages = &cron_env_kind,
      .traits = STATE_DRY_RUN_OMITS_CHANGES, .doc = "Keep a variable out of a user's crontab." },
    { "cron.file", whole_table,
      .signature =
          TAKING(NAME_PARAM("name", "The source."), USER_PARAM, PARAM_IGNORED(backup, "crontab keeps no old table"),
                 PARAM(cron_args, replace, P_BOOL, .fallback = "true", .doc = "Replace a table that exists."),
                 PARAM_GROUP(cron_args, checks, source_check_params),
                 PARAM_GROUP(cron_args, template, source_template_params), PARAM_EXTRAS_IGNORED),
      .manages = &crontab_kind, .doc = "Keep a user's whole crontab equal to a source." },
};
REGISTER_STATES(cron_states);

enum {
    PARTS,
    TEXT
};

static int get_table(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    struct crontab crontab;
    if (crontab_read(call->job, call->arena, ((const struct cron_args *)bound)->user, &crontab, err) < 0)
        return -1;
    *ret = call->function->variant == TEXT ? value_string(call->arena, crontab.text) : crontab.parts;
    return 0;
}

enum {
    JOB,
    SPECIAL_JOB,
    VARIABLE
};

static size_t entry_count(const struct crontab *crontab)
{
    return list_length(dict_get(crontab->parts, "crons")) + list_length(dict_get(crontab->parts, "special")) +
           list_length(dict_get(crontab->parts, "env"));
}

static int set_entry(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cron_args *args = bound;
    struct crontab before;
    struct crontab after;
    if (crontab_read(call->job, call->arena, args->user, &before, err) < 0)
        return -1;
    static state_planner *const planners[] = { [JOB] = job_present, [VARIABLE] = variable_present };
    int changed = call_planner(call, planners[call->function->variant], args, NULL, err);
    if (changed < 0 || crontab_read(call->job, call->arena, args->user, &after, err) < 0)
        return -1;
    if (!changed)
        *ret = value_string(call->arena, "present");
    else if (entry_count(&after) > entry_count(&before))
        *ret = value_string(call->arena, "new");
    else
        *ret = value_string(call->arena, "updated");
    return 0;
}

static int remove_entry(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    static state_planner *const planners[] = {
        [JOB] = job_absent, [SPECIAL_JOB] = special_job_absent, [VARIABLE] = variable_absent
    };
    int changed = call_planner(call, planners[call->function->variant], bound, NULL, err);
    *ret = value_string(call->arena, changed ? "removed" : "absent");
    return changed < 0 ? -1 : 0;
}

static int get_entry(struct call *call, const void *bound, struct value **ret, struct err *err)
{
    const struct cron_args *args = bound;
    struct crontab crontab;
    if (crontab_read(call->job, call->arena, args->user, &crontab, err) < 0)
        return -1;
    const char *field = "cmd";
    const char *wanted = args->name;
    if (value_truthy(args->identifier)) {
        field = "identifier";
        wanted = value_str(call->arena, args->identifier);
    }
    struct value *jobs = dict_get(crontab.parts, "crons");
    list_extend(jobs, dict_get(crontab.parts, "special"));
    *ret = value_bool(false);
    LIST_EACH (job, jobs) {
        if (text_equal(dict_text(job, field, ""), wanted)) {
            *ret = job;
            break;
        }
    }
    return 0;
}

static const struct function cron_functions[] = {
    { "cron.get_entry", get_entry,
      TAKING(USER_PARAM, IDENTIFIER_PARAM(NULL), PARAM_NAMED(cron_args, name, "cmd", P_STRING, .doc = "The command.")),
      .doc = "Return one job, or False." },
    { "cron.list_tab", get_table, TAKING(USER_PARAM), .doc = "Return the jobs and variables of a user's crontab." },
    { "cron.ls", get_table, TAKING(USER_PARAM), .doc = "The same as cron.list_tab." },
    { "cron.raw_cron", get_table, TAKING(USER_PARAM), .variant = TEXT, .doc = "Return a user's crontab as text." },
    { "cron.set_job", set_entry,
      TAKING(USER_PARAM, TIME_PARAMS("*"), COMMAND_PARAM("cmd"), COMMENT_PARAMS, IDENTIFIER_PARAM(NULL)),
      .doc = "Add or update a job." },
    { "cron.set_special", set_entry,
      TAKING(USER_PARAM, PARAM(cron_args, special, P_STRING, .required = true, .doc = "@reboot, @daily and so on."),
             COMMAND_PARAM("cmd"), COMMENT_PARAMS, IDENTIFIER_PARAM(NULL)),
      .doc = "Add or update a job with a special time." },
    { "cron.rm_job", remove_entry, TAKING(USER_PARAM, COMMAND_PARAM("cmd"), TIME_PARAMS(NULL), IDENTIFIER_PARAM(NULL)),
      .doc = "Remove a job, if it has the times that are given." },
    { "cron.rm_special", remove_entry, TAKING(USER_PARAM, COMMAND_PARAM("cmd"), SPECIAL_PARAM, IDENTIFIER_PARAM(NULL)),
      .variant = SPECIAL_JOB, .doc = "Remove a job with a special time." },
    { "cron.set_env", set_entry, TAKING(USER_PARAM, VARIABLE_PARAM, VALUE_PARAM), .variant = VARIABLE,
      .doc = "Set a variable." },
    { "cron.rm_env", remove_entry, TAKING(USER_PARAM, VARIABLE_PARAM), .variant = VARIABLE,
      .doc = "Remove a variable." },
};
REGISTER_FUNCTIONS(cron_functions);
