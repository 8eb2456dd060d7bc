/* Undo for the things that modules manage. */
#include "states/modules/pinch/things.h"

#include "common/base/repr.h"
#include "states/core/plan.h"

static int plan_restoration(struct plan *plan, const void *args, struct err *err)
{
    const struct restoration *restoration = args;
    const struct kind *kind = restoration->thing.kind;
    return kind->restore ? kind->restore(plan, restoration, err) : kind->restore_together(plan, restoration, 1, err);
}

/* A planned dict may hold only the keys that change. */
static bool is_as_planned(const struct value *now, const struct value *planned)
{
    if (!value_is(now, V_DICT) || !value_is(planned, V_DICT))
        return value_equal(now, planned);
    DICT_EACH (pair, planned) {
        const struct value *found = dict_lookup(now, pair->key);
        if (!found || !value_equal(found, pair->value))
            return false;
    }
    return true;
}

static int check_is_as_left(const struct value *traced, const struct value *now, struct err *err)
{
    const struct value *left = dict_get(traced, "after");
    if (left)
        return value_equal(now, left) ? 0 : err_set(err, UNDO_CHANGED_SINCE);
    const struct value *cut_short = dict_get(traced, "last_change");
    const struct value *planned = dict_get(cut_short, "planned");
    if (!planned || is_as_planned(now, planned) || value_equal(now, dict_get(cut_short, "is")))
        return 0;
    return err_set(err, "its change was cut short, and it is neither as it was nor as planned");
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
    struct value *now;
    if (kind->read(host->job, host->arena, &thing, &now, err) < 0)
        return -1;
    if (value_equal(now, earlier))
        return 0;
    if (!request->force && check_is_as_left(traced, now, err) < 0)
        return -1;

    struct plan *plan = plan_new(host->job, host->arena, NULL);
    if (plan_make(plan, plan_restoration, &(struct restoration){ .thing = thing, .now = now, .earlier = earlier },
                  err) < 0)
        return -1;
    struct outcome outcome = request->dry_run ? plan_describe(plan) : plan_apply(plan);
    if (outcome.verdict == VERDICT_FAILED)
        return err_set(err, "%s", outcome.comment);
    return 1;
}

static const char *short_label(struct arena *arena, const struct value *traced)
{
    const char *kind_name = dict_text(traced, "kind", "");
    const struct kind *kind = kind_find(kind_name);
    struct thing thing = { .kind = kind, .name = dict_text(traced, "name", "") };
    return kind ? thing_label(arena, &thing) : kind_name;
}

/* Each short label, to the number of things that have it. */
static struct value *count_labels(struct arena *arena, const struct history *history)
{
    struct value *counts = dict_new(arena);
    DICT_EACH (pair, history->things) {
        const char *label = short_label(arena, pair->value);
        dict_set_int(counts, label, dict_int(counts, label, 0) + 1);
    }
    return counts;
}

void things_restore(struct host *host, const struct history *history, const struct undo_request *request,
                    struct value *changes, struct value *refused, struct value *states)
{
    struct arena *arena = host->arena;
    const struct value *label_counts = count_labels(arena, history);
    for (size_t index = dict_length(history->things); index > 0; index--) {
        const struct value *traced = dict_at(history->things, index - 1)->value;
        const char *label = short_label(arena, traced);
        if (dict_int(label_counts, label, 0) > 1 && dict_get(traced, "where"))
            label = arena_printf(arena, "%s %s", label, value_repr(arena, dict_get(traced, "where")));
        struct err err = { .arena = arena };
        int restored = restore_thing(host, traced, request, &err);
        if (restored < 0)
            dict_set_string(refused, label, err.text);
        if (restored <= 0)
            continue;
        dict_set_string(changes, label, value_is_none(dict_get(traced, "before")) ? "removed" : "restored");
        const char *state = value_text(dict_get(traced, "state"));
        if (state)
            dict_set(states, state, value_null());
    }
}
