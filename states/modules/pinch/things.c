/* Undo for the things that modules manage. */
#include "states/modules/pinch/things.h"

#include "states/core/plan.h"

struct restoration {
    struct thing thing;
    const struct value *now, *earlier;
};

static int plan_restoration(struct plan *plan, const void *args, struct err *err)
{
    const struct restoration *restoration = args;
    const struct thing *thing = &restoration->thing;
    return thing->kind->restore(plan, thing, restoration->now, restoration->earlier, err);
}

/* Returns 1 if the thing is, or would be, restored, and 0 if it is as it was. */
static int restore_thing(struct host *host, const struct value *traced, const struct undo_request *request,
                         struct err *err)
{
    const struct kind *kind = kind_find(dict_text(traced, "kind", ""));
    if (!kind || kind->inverse != INVERSE_RESTORE)
        return err_set(err, "this pinch cannot restore a thing of that kind");
    struct thing thing = { kind, dict_text(traced, "name", ""), dict_get(traced, "where") };
    const struct value *earlier = dict_get(traced, "before");
    const struct value *left = dict_get(traced, "after");
    struct value *now;
    if (kind->read(host->job, host->arena, &thing, &now, err) < 0)
        return -1;
    if (value_equal(now, earlier))
        return 0;
    if (left && !request->force && !value_equal(now, left))
        return err_set(err, UNDO_CHANGED_SINCE);

    struct plan *plan = plan_new(host->job, host->arena, NULL);
    if (plan_make(plan, plan_restoration, &(struct restoration){ thing, now, earlier }, err) < 0)
        return -1;
    struct outcome outcome = request->dry_run ? plan_describe(plan) : plan_apply(plan);
    return outcome.verdict == VERDICT_FAILED ? err_set(err, "%s", outcome.comment) : 1;
}

void things_restore(struct host *host, const struct history *history, const struct undo_request *request,
                    struct value *changes, struct value *refused)
{
    for (size_t index = dict_length(history->things); index > 0; index--) {
        const struct value *traced = dict_at(history->things, index - 1)->value;
        const char *label =
            arena_printf(host->arena, "%s:%s", dict_text(traced, "kind", ""), dict_text(traced, "name", ""));
        struct err err = { .arena = host->arena };
        int restored = restore_thing(host, traced, request, &err);
        if (restored < 0)
            dict_set_string(refused, label, err.text);
        else if (restored)
            dict_set_string(changes, label, value_is_none(dict_get(traced, "before")) ? "removed" : "restored");
    }
}
