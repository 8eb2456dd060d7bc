/* Planning a state again after its changes, and judging the work that remains. */
#include "states/core/second_look.h"

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/base/text.h"
#include "states/core/held.h"

#define THINGS_NAMED_MAX 10

struct remaining_work {
    struct value *things;  /* their labels, as keys */
    struct value *changes; /* that another run would make */
    bool is_own_doing;     /* no other program can be the reason */
    bool was_overwritten;  /* a file holds something else than the state wrote */
};

/* Whether a planner can see afterwards that the effect has happened. */
static bool settles(const struct effect *effect)
{
    const struct kind *kind = effect->thing.kind;
    /* The kernel has confirmed the removal. What lies there later is new, like a log that its program makes again. */
    if (kind == &file_kind)
        return !value_is(effect->after, V_NULL);
    if (kind == &command_kind || kind == &python_kind)
        return false;
    return kind->inverse != INVERSE_NOT_NEEDED && kind->inverse != INVERSE_OF_PARTS;
}

static bool has_work_that_settles(const struct plan *plan)
{
    for (const struct step *step = plan->first; step; step = step->next) {
        for (const struct effect *effect = step->effects.first; effect; effect = effect->next) {
            if (!step->always_acts && settles(effect))
                return true;
        }
    }
    return false;
}

/* Maps each file that the plan changed to the bytes that it wrote there, or to null where those are not known. */
static struct value *written_files(const struct plan *plan)
{
    struct value *files = dict_new(plan->arena);
    for (const struct step *step = plan->first; step; step = step->next) {
        for (const struct effect *effect = step->effects.first; effect; effect = effect->next) {
            if (effect->thing.kind != &file_kind || !settles(effect))
                continue;
            struct value *contents = dict_get(effect->after, "contents");
            if (contents)
                dict_set(files, effect->thing.name, contents);
            else if (!dict_get(files, effect->thing.name))
                dict_set(files, effect->thing.name, value_null());
        }
    }
    return files;
}

/*
 * Any program may change a file at any moment, and pinch checks each write, owner and mode as it sets them. So a file
 * counts against the state only if it still holds the very bytes that the state wrote.
 */
static bool weigh_file(struct remaining_work *work, const struct effect *effect, const struct value *written)
{
    const struct value *wrote = dict_get(written, effect->thing.name);
    const struct value *found = dict_get(effect->before, "contents");
    if (!wrote)
        return false;
    if (!value_text(wrote))
        return true;
    if (value_text(found) && found->length == wrote->length && memcmp(found->text, wrote->text, wrote->length) == 0)
        work->is_own_doing = true;
    else if (found || value_is(effect->before, V_NULL))
        work->was_overwritten = true;
    return true;
}

static void weigh_step(struct remaining_work *work, const struct step *step, const struct value *written)
{
    const struct plan *plan = step->plan;
    bool is_named = false;
    for (const struct effect *effect = step->effects.first; effect; effect = effect->next) {
        if (!settles(effect) || (plan->job->rehearsal && effect->thing.kind->is_live))
            continue;
        bool is_file = effect->thing.kind == &file_kind;
        work->is_own_doing |= !is_file;
        /* A step's further files are such as its backup. */
        if (is_file && (!weigh_file(work, effect, written) || is_named))
            continue;
        dict_set_bool(work->things, thing_label(plan->arena, &effect->thing), true);
        is_named = true;
    }
}

static struct remaining_work find_remaining_work(const struct plan *done, const struct plan *again)
{
    struct remaining_work work = { .things = dict_new(done->arena), .changes = dict_new(done->arena) };
    const struct value *written = written_files(done);
    for (const struct step *step = again->first; step; step = step->next) {
        if (step->always_acts)
            continue;
        weigh_step(&work, step, written);
        dict_merge(work.changes, dict_length(step->dry_changes) > 0 ? step->dry_changes : step->changes);
    }
    return work;
}

static const char *name_things(struct arena *arena, const struct value *things)
{
    struct value *names = dict_keys(arena, things);
    if (names->length <= THINGS_NAMED_MAX)
        return text_join(arena, names, ", ");
    names->length = THINGS_NAMED_MAX;
    return arena_printf(arena, "%s and %zu more", text_join(arena, names, ", "), things->length - THINGS_NAMED_MAX);
}

/* In the words of a dry run, because a state keeps its secrets out of those, but not out of its effects. */
static void describe_work(struct buf *out, const struct plan *again, const struct remaining_work *work)
{
    if (again->dry_comment)
        buf_printf(out, "\n%s", text_strip(out->arena, again->dry_comment));
    for (const struct step *step = again->first; step && !again->dry_comment; step = step->next) {
        if (step->dry_comment && !step->always_acts)
            buf_printf(out, "\n%s", step->dry_comment);
    }
    DICT_EACH (change, work->changes)
        buf_printf(out, "\n%s: %s", value_str(out->arena, change->key), value_str(out->arena, change->value));
}

static void judge(struct plan *done, const struct plan *again, struct outcome *outcome)
{
    struct remaining_work work = find_remaining_work(done, again);
    if (work.things->length == 0)
        return;
    const char *things = name_things(done->arena, work.things);
    if (work.was_overwritten || !work.is_own_doing) {
        plan_warn(done, "The next run would change %s again. Another program may have changed it meanwhile.", things);
    } else if (done->may_never_settle) {
        plan_warn(done, "The next run would change %s again: this state's arguments also apply to its own result.",
                  things);
    } else {
        struct buf comment = { .arena = done->arena };
        if (*outcome->comment)
            buf_printf(&comment, "%s\n", outcome->comment);
        buf_printf(&comment, "Still not as asked after these changes: %s", things);
        describe_work(&comment, again, &work);
        outcome->verdict = VERDICT_FAILED;
        outcome->failure = ERR_FAILED;
        outcome->comment = buf_text(&comment);
    }
}

struct outcome plan_apply_and_look_again(struct plan *plan, state_planner *planner, const void *args)
{
    struct outcome outcome = plan_apply(plan);
    /* A rehearsal that only predicted a step is pending. */
    if (outcome.verdict != VERDICT_OK || dict_length(outcome.changes) == 0 || !has_work_that_settles(plan))
        return outcome;
    if (plan->second_look) {
        planner = plan->second_look;
        args = plan->second_look_args;
    }
    struct err err = { .arena = plan->arena };
    struct plan *again = plan_new(plan->job, plan->arena, plan->low);
    again->state = plan->state;
    again->is_second_look = true;
    held_reuse(plan->job, plan->arena);
    if (plan_make(again, planner, args, &err) < 0)
        plan_warn(plan, "The changes were made, but checking them failed: %s", err.text);
    else if (again->first)
        judge(plan, again, &outcome);
    return outcome;
}
