/* Building an entry of the schedule from a call's options. */
#include "agent/modules/schedule_entry.h"

#include "agent/daemon/automation/timing.h"
#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/base/text.h"

#define OPTIONS                                                                                                        \
    "function seconds minutes hours days return_job metadata args kwargs maxrunning name enabled jid_include splay "   \
    "range when once once_fmt cron returner after return_config return_kwargs until run_on_start skip_during_range "   \
    "run_after_skip_range"

const struct param entry_params[2] = {
    PARAM(entry_args, name, P_STRING, .required = true, .doc = "The job's name."),
    PARAM(entry_args, options, P_KEYWORDS,
          .doc = "function, job_args, job_kwargs and the schedule's options; also persist and offline."),
};

struct value *schedule_entry_shown(struct arena *arena, const char *name, const struct value *entry)
{
    const struct value *options = text_words(arena, OPTIONS);
    struct value *shown = dict_new(arena);
    dict_set_int(shown, "maxrunning", 1);
    dict_set_string(shown, "name", name);
    dict_set_bool(shown, "enabled", true);
    dict_set_bool(shown, "jid_include", true);
    DICT_EACH (pair, entry) {
        if (list_contains(options, pair->key) && !value_is_none(pair->value))
            dict_put(shown, pair->key, pair->value);
    }
    return shown;
}

static int check_options(struct arena *arena, const struct entry_args *args, struct err *err)
{
    const struct value *options = args->options;
    struct value *known = text_words(arena, OPTIONS " job_args job_kwargs persist offline test");
    DICT_EACH (pair, options) {
        if (!list_contains(known, pair->key) || value_is_text(pair->key, "args") || value_is_text(pair->key, "kwargs"))
            log_warning("The scheduled job %s: ignoring the argument %s", args->name, value_repr(arena, pair->key));
    }
    bool interval = dict_get(options, "seconds") || dict_get(options, "minutes") || dict_get(options, "hours") ||
                    dict_get(options, "days");
    if (interval && (dict_get(options, "when") || dict_get(options, "cron")))
        return err_set(
            err, "Unable to use \"seconds\", \"minutes\", \"hours\", or \"days\" with \"when\" or \"cron\" options.");
    if (dict_get(options, "when") && dict_get(options, "cron"))
        return err_set(err, "Unable to use \"when\" and \"cron\" options together.  Ignoring.");
    if (dict_get(options, "job_args") && !value_is(dict_get(options, "job_args"), V_LIST))
        return err_set(err, "job_args is not a list. please correct and try again.");
    if (dict_get(options, "job_kwargs") && !value_is(dict_get(options, "job_kwargs"), V_DICT))
        return err_set(err, "job_kwargs is not a dict. please correct and try again.");
    return 0;
}

int schedule_entry_build(struct arena *arena, const struct entry_args *args, struct value **ret, struct err *err)
{
    if (check_options(arena, args, err) < 0)
        return -1;
    struct value *given = value_shallow_copy(arena, args->options);
    dict_set(given, "args", dict_get(given, "job_args") ? dict_get(given, "job_args") : value_null());
    dict_set(given, "kwargs", dict_get(given, "job_kwargs") ? dict_get(given, "job_kwargs") : value_null());
    *ret = schedule_entry_shown(arena, args->name, given);
    if (timing_is_setting(args->name))
        return err_set(err, "'%s' is a setting of the schedule, and cannot name a job", args->name);
    return timing_check(*ret, err) < 0 ? err_note(err, "Job %s is not valid", args->name) : 0;
}

struct value *schedule_entry_change(struct arena *arena, struct value *old, struct value *new)
{
    struct value *change = dict_new(arena);
    dict_set(change, "old", old);
    dict_set(change, "new", new);
    return change;
}
