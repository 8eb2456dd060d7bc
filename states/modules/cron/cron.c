/* The cron states and functions. */
#include <inttypes.h>
#include <sodium.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/text/diff.h"
#include "states/kit/source/source.h"
#include "states/kit/steps.h"
#include "states/modules/cron/effects.h"
#include "states/modules/cron/tool.h"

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
        key.identifier = text_strip(arena, value_as_written(arena, args->identifier));
    return key;
}

static bool is_known_by_command(struct job_key key)
{
    return !key.identifier || text_equal(key.identifier, key.command);
}

static bool runs_command(const struct cron_entry *entry, struct job_key key)
{
    return entry->type == CRON_JOB && text_equal(dict_text(entry->fields, "cmd", ""), key.command);
}

static bool has_key(const struct cron_entry *entry, struct job_key key)
{
    return entry->type == CRON_JOB && text_equal(entry->name, key.identifier ? key.identifier : key.command);
}

static bool has_identifier(const struct cron_entry *entry)
{
    return dict_text(entry->fields, "identifier", NULL) != NULL;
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

/* Older trees write `minute: '@reboot'`, and leave the other times empty. */
static const char *special_of(const struct cron_args *args)
{
    if (args->special || !text_starts_with(args->times[0], "@"))
        return args->special;
    for (size_t field = 1; field < CRON_TIME_FIELDS; field++) {
        if (*args->times[field] && !text_equal(args->times[field], "*"))
            return NULL;
    }
    return args->times[0];
}

/* Trees also switch a job off with a # before its minute. */
static bool is_commented(const struct cron_args *args)
{
    return args->commented || (!args->special && *args->times[0] == '#');
}

static int set_times(struct value *job, const struct cron_args *args, const struct value *old, struct err *err)
{
    if (special_of(args))
        return set_time(job, "spec", special_of(args), err);
    for (size_t field = 0; field < CRON_TIME_FIELDS; field++) {
        const char *name = cron_time_names[field];
        const char *wanted = text_lower(job->arena, args->times[field]);
        if (field == 0)
            wanted += strspn(wanted, "# ");
        if (set_time(job, name, choose_time(job->arena, field, wanted, dict_text(old, name, NULL)), err) < 0)
            return -1;
    }
    return 0;
}

/* What the arguments leave open is taken from `old`, which may be NULL. */
static int make_job(struct arena *arena, const struct cron_args *args, const struct value *old, struct value **ret,
                    struct err *err)
{
    struct job_key key = job_key(arena, args);
    struct value *job = dict_new(arena);
    if (set_times(job, args, old, err) < 0 || check_one_line("The command of a cron job", key.command, err) < 0 ||
        check_one_line("The identifier of a cron job", key.identifier, err) < 0)
        return -1;
    dict_set_string(job, "identifier", key.identifier ? key.identifier : dict_text(old, "identifier", NULL));
    dict_set_string(job, "cmd", key.command);
    if (args->comment)
        dict_set_string(job, "comment", text_strip(arena, args->comment));
    else
        dict_set_string(job, "comment", dict_text(old, "comment", NULL));
    dict_set_bool(job, "commented", is_commented(args));
    *ret = cron_job_as_read(job);
    if (!text_equal(dict_text(*ret, "cmd", NULL), key.command))
        return err_set_kind(err, ERR_USAGE, "The times and the command do not make a line of a crontab");
    return 0;
}

/* Whether the entry runs the command just when the arguments ask. */
static bool is_twin(struct arena *arena, const struct cron_entry *entry, const struct cron_args *args)
{
    struct value *job = dict_new(arena);
    if (!runs_command(entry, job_key(arena, args)) ||
        dict_flag(entry->fields, "commented", false) != is_commented(args) ||
        set_times(job, args, entry->fields, &(struct err){ .arena = arena }) < 0)
        return false;
    DICT_EACH (time, job) {
        if (strcasecmp(time->value->text, dict_text(entry->fields, time->key->text, "")) != 0)
            return false;
    }
    return true;
}

/* How surely an entry is the job of a state, in rising order. */
enum match {
    MATCH_NONE,
    MATCH_TWIN_WITH_OTHER_KEY, /* it may be another state's, so it serves as it is */
    MATCH_COMMAND,
    MATCH_TWIN, /* written by hand, or before the state had an identifier */
    MATCH_KEY,
};

static enum match match_job(struct arena *arena, const struct cron_entry *entry, const struct cron_args *args,
                            struct job_key key)
{
    if (has_key(entry, key) && (entry->is_managed || has_identifier(entry)))
        return MATCH_KEY;
    if (!runs_command(entry, key))
        return MATCH_NONE;
    if (!is_twin(arena, entry, args))
        return entry->is_managed && !has_identifier(entry) ? MATCH_COMMAND : MATCH_NONE;
    if (text_equal(entry->name, key.command))
        return MATCH_TWIN;
    return is_known_by_command(key) ? MATCH_TWIN_WITH_OTHER_KEY : MATCH_NONE;
}

static enum match find_job(struct arena *arena, const struct crontab *crontab, const struct cron_args *args,
                           struct cron_entry **ret)
{
    struct job_key key = job_key(arena, args);
    enum match best = MATCH_NONE;
    *ret = NULL;
    LIST_EACH (item, crontab->entries) {
        enum match match = match_job(arena, item->object, args, key);
        if (match > best) {
            best = match;
            *ret = item->object;
        }
    }
    return best;
}

/* Names the job or variable that the state looks after. */
static void manage_entry(struct plan *plan, const struct kind *kind, const char *name, const char *user)
{
    struct thing *entry = &plan_manages(plan, kind, name, NULL)->thing;
    entry->where = dict_new(plan->arena);
    dict_set_string(entry->where, "user", user);
}

static void manage_job(struct plan *plan, struct job_key key, const char *user)
{
    manage_entry(plan, &cron_kind, key.identifier ? key.identifier : key.command, user);
}

/* What Salt's comments call it. */
static const char *entry_noun(const struct kind *kind)
{
    return kind == &cron_env_kind ? "Cron env" : "Cron";
}

/* `shown` is the command or the variable's name. */
static void plan_edits(struct plan *plan, const struct crontab *crontab, const struct kind *kind, const char *shown)
{
    const char *text = crontab_render(crontab);
    if (!text_equal(text, crontab->text))
        dict_set_string(plan_crontab(plan, crontab, kind, text)->changes, crontab->user, shown);
}

static int plan_entry(struct plan *plan, const struct crontab *crontab, const struct kind *kind, const char *shown,
                      bool existed)
{
    const char *noun = entry_noun(kind);
    plan_edits(plan, crontab, kind, shown);
    if (existed) {
        plan_comment(plan, "%s %s updated", noun, shown);
        plan_dry_comment(plan, "%s %s is set to be updated", noun, shown);
    } else {
        plan_comment(plan, "%s %s added to %s's crontab", noun, shown, crontab->user);
        plan_dry_comment(plan, "%s %s is set to be added", noun, shown);
    }
    return plan_unchanged(plan, "%s %s already present", noun, shown);
}

static int plan_removal(struct plan *plan, const struct crontab *crontab, const struct kind *kind, const char *shown)
{
    const char *noun = entry_noun(kind);
    plan_edits(plan, crontab, kind, shown);
    plan_comment(plan, "%s %s removed from %s's crontab", noun, shown, crontab->user);
    plan_dry_comment(plan, "%s %s is set to be removed", noun, shown);
    plan->dry_unchanged = arena_printf(plan->arena, "%s %s is absent", noun, shown);
    return plan_unchanged(plan, "%s %s already absent", noun, shown);
}

static int job_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    struct job_key key = job_key(plan->arena, args);
    struct crontab crontab;
    struct cron_entry *old;
    struct value *job;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    manage_job(plan, key, args->user);
    enum match match = find_job(plan->arena, &crontab, args, &old);
    if (make_job(plan->arena, args, old ? old->fields : NULL, &job, err) < 0)
        return -1;
    if (match == MATCH_TWIN_WITH_OTHER_KEY)
        return plan_unchanged(plan, "Cron %s already present", key.command);
    LIST_EACH (item, crontab.entries) {
        if (item->object != old && match_job(plan->arena, item->object, args, key) == MATCH_KEY)
            cron_entry_remove(item->object);
    }
    if (old && !old->is_managed)
        cron_entry_remove(old);
    if (!old || !old->is_managed)
        crontab_add_job(&crontab, job);
    else if (!value_equal(old->fields, job))
        cron_entry_set_job(old, job);
    return plan_entry(plan, &crontab, &cron_kind, key.command, old != NULL);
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

static int plan_job_removal(struct plan *plan, const struct cron_args *args, bool only_special, struct err *err)
{
    struct job_key key = job_key(plan->arena, args);
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    manage_job(plan, key, args->user);
    LIST_EACH (item, crontab.entries) {
        struct cron_entry *entry = item->object;
        if (!is_timed_as(entry->fields, args) || (only_special && !dict_get(entry->fields, "spec")))
            continue;
        if (has_key(entry, key) || (runs_command(entry, key) && entry->is_managed && !has_identifier(entry)))
            cron_entry_remove(entry);
        else if (runs_command(entry, key) && is_known_by_command(key))
            plan_warn(plan, "The job with the identifier '%s' has the same command, and stays", entry->name);
    }
    return plan_removal(plan, &crontab, &cron_kind, key.command);
}

static int job_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_job_removal(plan, bound, false, err);
}

static int special_job_absent(struct plan *plan, const void *bound, struct err *err)
{
    return plan_job_removal(plan, bound, true, err);
}

static bool is_variable(const struct cron_entry *entry, const char *name)
{
    return entry->type == CRON_VARIABLE && text_equal(entry->name, name);
}

static int variable_present(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    const char *value = text_strip(plan->arena, args->value ? args->value : "");
    if (!*value)
        value = "\"\"";
    if (!*args->name || *args->name == '#' || strpbrk(args->name, "=" TEXT_WHITESPACE))
        return err_set_kind(err, ERR_USAGE, "'%s' is not a valid name for a cron variable", args->name);
    struct crontab crontab;
    if (check_one_line("A cron variable", value, err) < 0 ||
        crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    manage_entry(plan, &cron_env_kind, args->name, args->user);
    bool exists = false;
    LIST_EACH (item, crontab.entries) {
        struct cron_entry *entry = item->object;
        if (!entry->is_managed || !is_variable(entry, args->name))
            continue;
        exists = true;
        if (!text_equal(dict_text(entry->fields, "value", ""), value))
            cron_entry_set_value(entry, value);
    }
    if (!exists)
        crontab_add_variable(&crontab, args->name, value);
    return plan_entry(plan, &crontab, &cron_env_kind, args->name, exists);
}

static int variable_absent(struct plan *plan, const void *bound, struct err *err)
{
    const struct cron_args *args = bound;
    struct crontab crontab;
    if (crontab_read(plan->job, plan->arena, args->user, &crontab, err) < 0)
        return -1;
    manage_entry(plan, &cron_env_kind, args->name, args->user);
    LIST_EACH (item, crontab.entries) {
        if (is_variable(item->object, args->name))
            cron_entry_remove(item->object);
    }
    return plan_removal(plan, &crontab, &cron_env_kind, args->name);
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
    text = value_string(plan->arena, text_replace(plan->arena, text->text, "\r\n", "\n"));
    if (text->length > 0 && !text_ends_with(text->text, "\n"))
        text = value_printf(plan->arena, "%s\n", text->text);
    if (text_equal(text->text, crontab.text))
        return plan_unchanged(plan, "Crontab for user %s is in the correct state", args->user);
    struct step *step = plan_crontab(plan, &crontab, &cron_line_kind, text->text);
    dict_set(step->changes, "diff", diff_texts(plan->arena, value_string(plan->arena, crontab.text), text, "", ""));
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
    *ret = call->function->variant == TEXT ? value_string(call->arena, crontab.text) : crontab_describe(&crontab);
    return 0;
}

enum {
    JOB,
    SPECIAL_JOB,
    VARIABLE
};

static size_t entry_count(const struct crontab *crontab)
{
    const struct value *parts = crontab_describe(crontab);
    return list_length(dict_get(parts, "crons")) + list_length(dict_get(parts, "special")) +
           list_length(dict_get(parts, "env"));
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
        wanted = value_as_written(call->arena, args->identifier);
    }
    const struct value *parts = crontab_describe(&crontab);
    struct value *jobs = dict_get(parts, "crons");
    list_extend(jobs, dict_get(parts, "special"));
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
