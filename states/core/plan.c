#include "states/core/plan.h"

#include "common/base/buf.h"

struct plan *plan_new(struct job *job, struct arena *arena, const struct value *low)
{
    struct plan *plan = ARENA_NEW(arena, struct plan);
    plan->job = job;
    plan->arena = arena;
    plan->low = low;
    plan->changes = dict_new(arena);
    plan->warnings = list_new(arena);
    plan->extra = dict_new(arena);
    return plan;
}

struct step *plan_step(struct plan *plan, step_action *action, const void *data)
{
    struct step *step = ARENA_NEW(plan->arena, struct step);
    step->plan = plan;
    step->action = action;
    step->data = (void *)data;
    step->changes = dict_new(plan->arena);
    if (plan->last)
        plan->last->next = step;
    else
        plan->first = step;
    plan->last = step;
    return step;
}

int plan_unchanged(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan->unchanged_comment = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
    return 0;
}

void plan_comment(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan->comment = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
}

void plan_dry_comment(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan->dry_comment = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
}

void plan_warn(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    list_add_string(plan->warnings, arena_vprintf(plan->arena, format, arguments));
    va_end(arguments);
}

void plan_lacks(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!plan->lacking)
        plan->lacking = arena_vprintf(plan->arena, format, arguments);
    va_end(arguments);
}

const char *plan_saltenv(const struct plan *plan)
{
    return dict_text(plan->low, "__env__", "base");
}

static struct outcome conclude(const struct plan *plan, enum verdict verdict, const char *comment)
{
    return (struct outcome){
        .verdict = verdict,
        .comment = comment ? comment : "",
        .changes = plan->changes,
        .warnings = plan->warnings,
        .extra = plan->extra,
    };
}

static void add_comment(struct buf *comments, const char *comment)
{
    if (comment)
        buf_printf(comments, "%s%s", comments->length > 0 ? "\n" : "", comment);
}

struct outcome plan_failure(struct plan *plan, const struct err *err)
{
    struct outcome outcome = conclude(plan, VERDICT_FAILED, err->text);
    outcome.failure = err->kind;
    return outcome;
}

static struct outcome describe_steps(struct plan *plan)
{
    if (!plan->first)
        return conclude(plan, VERDICT_OK, plan->dry_unchanged ? plan->dry_unchanged : plan->unchanged_comment);
    struct buf comments = { .arena = plan->arena };
    struct host host = { .job = plan->job, .arena = plan->arena };
    struct err err = { .arena = plan->arena };
    for (struct step *step = plan->first; step; step = step->next) {
        if (step->dry_action && step->dry_action(&host, step, &err) < 0)
            return plan_failure(plan, &err);
        dict_merge(plan->changes, step->dry_changes ? step->dry_changes : step->changes);
        add_comment(&comments, step->dry_comment);
    }
    return conclude(plan, plan->dry_verdict, plan->dry_comment ? plan->dry_comment : buf_text(&comments));
}

static struct outcome fail_for_lack(struct plan *plan)
{
    plan->changes = dict_new(plan->arena);
    return plan_failure(plan, &(struct err){ .text = plan->lacking, .kind = ERR_MISSING });
}

struct outcome plan_describe(struct plan *plan)
{
    if (!plan->lacking)
        return describe_steps(plan);
    struct outcome *if_provided = ARENA_NEW(plan->arena, struct outcome);
    *if_provided = describe_steps(plan);
    struct outcome outcome = fail_for_lack(plan);
    outcome.if_provided = if_provided;
    return outcome;
}

struct outcome plan_apply(struct plan *plan)
{
    if (plan->lacking)
        return fail_for_lack(plan);
    if (!plan->first)
        return conclude(plan, VERDICT_OK, plan->unchanged_comment);
    struct host host = { .job = plan->job, .arena = plan->arena };
    struct err err = { .arena = plan->arena };
    struct buf comments = { .arena = plan->arena };
    for (struct step *step = plan->first; step; step = step->next) {
        bool only_predicted = step->live && plan->job->rehearsal;
        if (!only_predicted && step->action(&host, step, &err) < 0)
            return plan_failure(plan, &err);
        dict_merge(plan->changes, only_predicted && step->dry_changes ? step->dry_changes : step->changes);
        add_comment(&comments, only_predicted ? step->dry_comment : step->comment);
        if (only_predicted)
            dict_set_string(plan->extra, "rehearsal", "predicted");
    }
    if (dict_get(plan->extra, "rehearsal"))
        return conclude(plan, VERDICT_PENDING, plan->dry_comment ? plan->dry_comment : buf_text(&comments));
    return conclude(plan, VERDICT_OK, plan->comment ? plan->comment : buf_text(&comments));
}
