/* Steps and checks of arguments that several modules share. */
#include "states/kit/steps.h"

#include "common/base/repr.h"
#include "common/base/text.h"
#include "common/fs/stall.h"
#include "states/kit/file/steps.h"

struct step *step_reports_old_and_new(struct step *step)
{
    const struct effect *effect = step->effects.first;
    struct value *change = dict_child(step->changes, effect->thing.name);
    dict_set(change, "old", effect->before ? effect->before : value_null());
    dict_set(change, "new", effect->after ? effect->after : value_null());
    return step;
}

struct step *step_reports_new_value(struct step *step)
{
    const struct effect *effect = step->effects.first;
    dict_set(step->changes, effect->thing.name, effect->after ? effect->after : value_null());
    return step;
}

void plan_folder(struct plan *plan, const char *path)
{
    if (fs_access(path, F_OK) < 0)
        plan_make_folders(plan, path, NULL);
}

static int failing_step(struct host *host, struct step *step, struct err *err)
{
    return err_set(err, "%s", (const char *)step->data);
}

int plan_late_failure(struct plan *plan, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    plan_check(plan, failing_step, arena_vprintf(plan->arena, format, arguments));
    va_end(arguments);
    return 0;
}

int call_planner(struct call *call, state_planner *planner, const void *args, struct value **changes, struct err *err)
{
    struct plan *plan = plan_new(call->job, call->arena, NULL);
    if (plan_make(plan, planner, args, err) < 0)
        return -1;
    struct outcome outcome = plan_apply(plan);
    if (outcome.verdict == VERDICT_FAILED)
        return err_set_kind(err, outcome.failure, "%s", outcome.comment);
    if (changes)
        *changes = outcome.changes;
    return plan->first != NULL;
}

const char *text_if_given(const char *text)
{
    return text_is_empty(text) || text_equal(text, "False") ? NULL : text;
}

int check_one_line(const char *what, const char *text, struct err *err)
{
    if (text && strpbrk(text, "\r\n"))
        return err_set_kind(err, ERR_USAGE, "%s must not hold a line break", what);
    return 0;
}

struct value *comma_items(struct arena *arena, const struct value *list)
{
    struct value *items = list_new(arena);
    const struct value *parts = text_split(arena, text_join(arena, list, ","), ",");
    LIST_EACH (part, parts) {
        const char *item = text_strip(arena, part->text);
        if (*item)
            list_add_string(items, item);
    }
    return items;
}

struct value *string_items(struct arena *arena, const struct value *list)
{
    struct value *items = list_new(arena);
    LIST_EACH (item, list)
        list_add_string(items, value_as_written(arena, item));
    return items;
}
