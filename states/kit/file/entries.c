/* Changing and removing many entries, with their failures gathered for one report. */
#include "states/kit/file/entries.h"

#include "states/host/write.h"
#include "states/kit/file/effects.h"

struct entry_change {
    struct fs_failures *failures;
    unsigned flags;
    struct fs_attributes wanted;
};

static int set_attributes(struct host *outer, struct step *step, struct err *err)
{
    const struct entry_change *change = step->data;
    AUTO_ARENA struct arena *scratch = arena_scratch(outer->arena);
    struct host host = { .job = outer->job, .arena = scratch };
    if (host_set_attributes(&host, step->effects.first->thing.name, change->flags, &change->wanted, err) == 0)
        return 0;
    dict_clear(step->changes);
    if (fs_is_gone(err->errnum))
        err_clear(err);
    else
        fs_failures_add(change->failures, err);
    return 0;
}

struct step *plan_set_entry_attributes(struct plan *plan, struct fs_failures *failures, const char *path,
                                       unsigned flags, const struct fs_attributes *wanted)
{
    struct entry_change *change = ARENA_NEW(plan->arena, struct entry_change);
    *change = (struct entry_change){ failures, flags, *wanted };
    return plan_step(plan, effect_on_file(plan->arena, path, flags, GATE_ATTRIBUTES), set_attributes, change);
}

struct removal {
    struct fs_failures *failures;
    struct value *paths;
};

static void drop_what_stays(struct arena *arena, struct value *changes)
{
    const struct value *keys = dict_keys(arena, changes);
    LIST_EACH (key, keys) {
        struct stat status;
        if (*key->text == '/' && fs_peek(key->text, FS_NO_FOLLOW, &status))
            dict_remove(changes, key->text);
    }
}

static int remove_entries(struct host *outer, struct step *step, struct err *err)
{
    const struct removal *removal = step->data;
    struct value *paths = removal->paths;
    size_t removed = 0;
    LIST_EACH (path, paths) {
        AUTO_ARENA struct arena *scratch = arena_scratch(outer->arena);
        if (host_remove_tree(&(struct host){ .job = outer->job, .arena = scratch }, path->text, err) < 0)
            fs_failures_add(removal->failures, err);
        else
            paths->items[removed++] = path;
    }
    if (removed == 0)
        dict_clear(step->changes);
    else if (removed < paths->length)
        drop_what_stays(outer->arena, step->changes);
    paths->length = removed;
    return 0;
}

struct step *plan_remove_entries(struct plan *plan, struct fs_failures *failures, struct value *paths)
{
    struct removal *removal = ARENA_NEW(plan->arena, struct removal);
    *removal = (struct removal){ failures, paths };
    struct step *step = plan_file_step(plan, remove_entries, removal);
    LIST_EACH (path, paths)
        step_removes_file(step, path->text);
    return step;
}

static int report_failures(struct host *host, struct step *step, struct err *err)
{
    return fs_failures_report(step->data, err);
}

void plan_report_failures(struct plan *plan, struct fs_failures *failures)
{
    if (!plan->first && failures->count == 0)
        return;
    plan_check(plan, report_failures, failures);
    if (failures->count > 0) {
        plan->dry_verdict = VERDICT_FAILED;
        plan_dry_comment(plan, "%s", failures->first.text);
    }
}
