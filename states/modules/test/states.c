/* test.*: states that only pretend, for trying requisites and for placing marks in a tree. */
#include <sys/random.h>

#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/state.h"
#include "states/engine/run.h"
#include "states/facts/data.h"
#include "states/facts/pillar.h"

enum variant {
    SUCCEEDS = 1 << 0,
    CHANGES = 1 << 1,
    NOP = 1 << 2
};

struct test_args {
    const char *name;
    const char *comment;
    const char *text;
    struct value *changes;
    struct value *result;
    struct value *warnings;
    struct value *keywords;
    bool allow_test_mode_failure;
    bool verbose;
    struct value *present;
    struct value *boolean;
    struct value *integer;
    struct value *string;
    struct value *listing;
    struct value *dictionary;
};

static const struct param fixed_params[] = {
    PARAM(test_args, name, P_STRING, .required = true, .doc = "Any text."),
    PARAM(test_args, comment, P_STRING, .doc = "The result's comment."),
    PARAM(test_args, keywords, P_KEYWORDS,
          .doc = "Ignored, except that `result` and `changes` shape the reaction to a watch."),
};

static const struct param configurable_params[] = {
    PARAM(test_args, name, P_STRING, .required = true, .doc = "Any text."),
    PARAM(test_args, changes, P_ANY, .fallback = "true", .doc = "True, False or Random."),
    PARAM(test_args, result, P_ANY, .fallback = "true", .doc = "True, False or Random."),
    PARAM(test_args, comment, P_STRING, .doc = "The result's comment."),
    PARAM(test_args, warnings, P_LIST, .doc = "Warnings for the result."),
    PARAM(test_args, allow_test_mode_failure, P_BOOL, .doc = "Let a False result fail a dry run too."),
};

static const struct param notification_params[] = {
    PARAM(test_args, name, P_STRING, .required = true, .doc = "Any text."),
    PARAM(test_args, text, P_STRING, .required = true, .doc = "What to show."),
    PARAM_EXTRAS_IGNORED,
};

static const struct param pillar_params[] = {
    PARAM(test_args, name, P_STRING, .required = true, .doc = "Any text."),
    PARAM(test_args, present, P_LIST, .doc = "Keys that must exist."),
    PARAM(test_args, boolean, P_LIST, .doc = "Keys that must be True or False."),
    PARAM(test_args, integer, P_LIST, .doc = "Keys that must be whole numbers."),
    PARAM(test_args, string, P_LIST, .doc = "Keys that must be text."),
    PARAM(test_args, listing, P_LIST, .doc = "Keys that must be lists."),
    PARAM(test_args, dictionary, P_LIST, .doc = "Keys that must be mappings."),
    PARAM(test_args, verbose, P_BOOL, .doc = "Also list the keys that passed."),
};

static int succeed(struct host *host, struct step *step, struct err *err)
{
    return 0;
}

static int fail(struct host *host, struct step *step, struct err *err)
{
    return err_set(err, "%s", step->plan->comment);
}

static void pretend(struct plan *plan, bool succeeds, const char *comment, const char *dry_comment,
                    enum verdict dry_verdict)
{
    if (succeeds)
        plan_check(plan, succeed, NULL);
    else
        plan_check(plan, fail, NULL);
    plan->comment = comment;
    plan->dry_comment = dry_comment;
    plan->dry_verdict = dry_verdict;
}

static void pretend_to_change(struct plan *plan)
{
    struct value *testing = dict_child(plan->changes, "testing");
    dict_set_string(testing, "old", "Unchanged");
    dict_set_string(testing, "new", "Something pretended to change");
}

static int plan_fixed(struct plan *plan, const void *bound, struct err *err)
{
    const struct test_args *args = bound;
    int variant = plan->state->variant;
    const char *comment = variant & SUCCEEDS ? "Success!" : "Failure!";
    if (args->comment && !(variant & NOP))
        comment = args->comment;
    if (variant & CHANGES) {
        pretend_to_change(plan);
        pretend(plan, variant & SUCCEEDS, comment,
                variant & SUCCEEDS ? "If we weren't testing, this would be successful with changes"
                                   : "If we weren't testing, this would be failed with changes",
                VERDICT_PENDING);
    } else if (variant & SUCCEEDS) {
        plan_unchanged(plan, "%s", comment);
    } else {
        pretend(plan, false, comment, "If we weren't testing, this would be a failure!", VERDICT_FAILED);
    }
    return 0;
}

static int read_choice(struct arena *arena, const char *name, const struct value *given, bool *ret, struct err *err)
{
    uint8_t random;
    if (value_is(given, V_BOOL))
        *ret = given->boolean;
    else if (value_text(given) && text_equal(text_lower(arena, given->text), "random"))
        *ret = getrandom(&random, 1, 0) == 1 && random % 2 == 1;
    else
        return err_set(err,
                       "You have specified the state option '%s' with invalid arguments. It must be either True, "
                       "False, or 'Random'",
                       name);
    return 0;
}

static int plan_configurable(struct plan *plan, const void *bound, struct err *err)
{
    const struct test_args *args = bound;
    bool changes;
    bool succeeds;
    if (read_choice(plan->arena, "changes", args->changes, &changes, err) < 0 ||
        read_choice(plan->arena, "result", args->result, &succeeds, err) < 0)
        return -1;
    if (changes)
        pretend_to_change(plan);
    list_extend(plan->warnings, args->warnings);
    enum verdict dry_verdict = value_truthy(args->changes) ? VERDICT_PENDING : VERDICT_OK;
    if (args->allow_test_mode_failure && !value_truthy(args->result))
        dry_verdict = VERDICT_FAILED;
    const char *comment = args->comment ? args->comment : "";
    pretend(plan, succeeds, comment, *comment ? comment : "This is a test", dry_verdict);
    return 0;
}

static int plan_notification(struct plan *plan, const void *bound, struct err *err)
{
    const struct test_args *args = bound;
    return plan_unchanged(plan, "%s", args->text);
}

static int plan_watch(struct plan *plan, const void *bound, struct err *err)
{
    const struct value *changes = dict_get(plan->low, "changes");
    const struct value *watched = run_changed_watches(plan->job, plan->arena);
    const char *comment = dict_text(plan->low, "comment", "Watch statement fired.");
    if (changes) {
        dict_update(plan->changes, changes);
    } else {
        struct value *names = dict_child_list(plan->changes, "Requisites with changes");
        LIST_EACH (low, watched)
            list_add(names,
                     value_printf(plan->arena, "%s: %s", dict_text(low, "state", ""), dict_text(low, "__id__", "")));
    }
    if (dict_flag(plan->low, "result", true))
        return plan_unchanged(plan, "%s", comment);
    return err_set(err, "%s", comment);
}

struct pillar_check {
    const struct value *keys;
    enum value_type type; /* V_NULL for any */
    const char *type_name;
};

static void check_key(const struct pillar_check *check, const char *key, const struct value *value,
                      struct value *failed, struct value *passed)
{
    struct arena *arena = failed->arena;
    if (value_is_none(value))
        dict_set(failed, key, value_printf(arena, "Pillar key \"%s\" is missing.\n", key));
    else if (check->type == V_NULL || value->type == check->type || (check->type == V_INT && value->type == V_BOOL))
        dict_set(passed, key, value_printf(arena, "- %s (%s)\n", key, check->type_name));
    else
        dict_set(failed, key, value_printf(arena, "Pillar key \"%s\" is not %s.\n", key, check->type_name));
}

static int plan_check_pillar(struct plan *plan, const void *bound, struct err *err)
{
    const struct test_args *args = bound;
    const struct pillar_check checks[] = {
        { args->present, V_NULL, "None" },           { args->boolean, V_BOOL, "<class 'bool'>" },
        { args->integer, V_INT, "<class 'int'>" },   { args->string, V_STRING, "(<class 'str'>,)" },
        { args->listing, V_LIST, "<class 'list'>" }, { args->dictionary, V_DICT, "<class 'dict'>" },
    };
    struct value *pillar;
    struct value *failed = dict_new(plan->arena);
    struct value *passed = dict_new(plan->arena);
    if (job_pillar(plan->job, &pillar, err) < 0)
        return -1;
    for (const struct pillar_check *check = checks; check < checks + ARRAY_LENGTH(checks); check++) {
        LIST_EACH (key, check->keys)
            check_key(check, value_str(plan->arena, key), data_lookup(plan->arena, pillar, key, NULL), failed, passed);
    }
    if (failed->length + passed->length == 0)
        return err_set(err, "test.check_pillar names no key to check");
    struct buf comment = { .arena = plan->arena };
    DICT_EACH (line, failed)
        buf_add_text(&comment, line->value->text);
    if (args->verbose && passed->length > 0)
        buf_add_text(&comment, "Those keys passed the check:\n");
    DICT_EACH (line, args->verbose ? passed : NULL)
        buf_add_text(&comment, line->value->text);
    if (failed->length > 0)
        return err_set(err, "%s", buf_text(&comment));
    return plan_unchanged(plan, "%s", buf_text(&comment));
}

static const struct state test_states[] = {
    { "test.nop", plan_fixed, plan_watch, SIGNATURE(test_args, fixed_params), .variant = SUCCEEDS | NOP,
      .doc = "Do nothing." },
    { "test.succeed_without_changes", plan_fixed, plan_watch, SIGNATURE(test_args, fixed_params), .variant = SUCCEEDS,
      .doc = "Succeed and report no change." },
    { "test.succeed_with_changes", plan_fixed, plan_watch, SIGNATURE(test_args, fixed_params),
      .variant = SUCCEEDS | CHANGES, .doc = "Succeed and report a change." },
    { "test.fail_without_changes", plan_fixed, plan_watch, SIGNATURE(test_args, fixed_params),
      .doc = "Fail and report no change." },
    { "test.fail_with_changes", plan_fixed, plan_watch, SIGNATURE(test_args, fixed_params), .variant = CHANGES,
      .doc = "Fail and report a change." },
    { "test.configurable_test_state", plan_configurable, plan_watch, SIGNATURE(test_args, configurable_params),
      .doc = "Report whatever is asked for." },
    { "test.show_notification", plan_notification, plan_watch, SIGNATURE(test_args, notification_params),
      .doc = "Show a text among the results." },
    { "test.check_pillar", plan_check_pillar, plan_watch, SIGNATURE(test_args, pillar_params),
      .doc = "Fail unless pillar has these keys, of these types." },
};
REGISTER_STATES(test_states);
