/* One step, with its effect, for each way in which the host changes a file. */
#include "states/kit/file/steps.h"

#include "common/fs/path.h"
#include "states/host/edit.h"
#include "states/host/write.h"
#include "states/kit/file/effects.h"

struct operands {
    const char *path;
    const char *target;
    const struct value *old;
    const struct value *text;
    unsigned flags;
    struct fs_attributes wanted;
    struct timespec times[2];
};

static struct operands *keep(struct plan *plan, struct operands operands, const struct fs_attributes *wanted)
{
    struct operands *kept = ARENA_NEW(plan->arena, struct operands);
    *kept = operands;
    if (wanted)
        kept->wanted = *wanted;
    return kept;
}

static struct step *add_step(struct plan *plan, enum gate_scope scope, step_action *action, struct operands operands,
                             const struct fs_attributes *wanted)
{
    struct effect *effect = effect_on_file(plan->arena, operands.path, operands.flags, scope);
    return plan_step(plan, effect, action, keep(plan, operands, wanted));
}

static int make_folders(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    return host_make_folders_as(host, with->path, &with->wanted, err);
}

struct step *plan_make_folders(struct plan *plan, const char *path, const struct fs_attributes *wanted)
{
    struct step *step = plan_file_step(plan, make_folders, keep(plan, (struct operands){ .path = path }, wanted));
    step_makes_parents(step, path);
    step_changes_file(step, path, FS_FOLLOW, GATE_ENTRY)->before = value_null();
    return step;
}

struct step *plan_make_folder(struct plan *plan, const char *path, const struct fs_attributes *wanted)
{
    struct step *step = add_step(plan, GATE_ENTRY, make_folders, (struct operands){ .path = path }, wanted);
    step->effects.first->before = value_null();
    return step;
}

static int set_attributes(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    AUTO_ARENA struct arena *scratch = arena_scratch(host->arena);
    return host_set_attributes(&(struct host){ .job = host->job, .arena = scratch }, with->path, with->flags,
                               &with->wanted, err);
}

struct step *plan_set_attributes(struct plan *plan, const char *path, unsigned flags,
                                 const struct fs_attributes *wanted)
{
    return add_step(plan, GATE_ATTRIBUTES, set_attributes, (struct operands){ .path = path, .flags = flags }, wanted);
}

struct step *plan_change_attributes(struct plan *plan, const char *path, unsigned flags, const struct stat *status,
                                    const struct fs_attributes *wanted)
{
    struct step *step = plan_set_attributes(plan, path, flags, wanted);
    step->effects.first->before = file_value_of_status(plan->arena, status);
    step->effects.first->after = file_value_of_attributes(plan->arena, wanted);
    return step;
}

static int make_symlink(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    return host_make_symlink(host, with->path, with->target, &with->wanted, err);
}

struct step *plan_make_symlink(struct plan *plan, const char *path, const char *target,
                               const struct fs_attributes *wanted)
{
    struct operands operands = { .path = path, .target = target, .flags = FS_NO_FOLLOW };
    struct step *step = add_step(plan, GATE_ENTRY, make_symlink, operands, wanted);
    step->effects.first->after = dict_new(plan->arena);
    dict_set_string(step->effects.first->after, "target", target);
    return step;
}

static int make_hardlink(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    return host_make_hardlink(host, with->path, with->target, err);
}

struct step *plan_make_hardlink(struct plan *plan, const char *path, const char *target)
{
    struct operands operands = { .path = path, .target = target, .flags = FS_NO_FOLLOW };
    struct step *step = add_step(plan, GATE_ENTRY, make_hardlink, operands, NULL);
    /* A second name is a way to change the file. */
    step_changes_file(step, target, FS_NO_FOLLOW, GATE_ENTRY);
    return step;
}

static int write_text(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    return host_write_file(host, with->path, with->text->text, with->text->length, err);
}

struct step *plan_write_text(struct plan *plan, const char *path, const struct value *text)
{
    struct step *step = add_step(plan, GATE_ENTRY, write_text, (struct operands){ .path = path, .text = text }, NULL);
    step->effects.first->after = file_value_of_contents(plan->arena, text);
    return step;
}

static int edit_file(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    if (!with->text)
        return host_edit_remove(host, with->path, with->old, err);
    return host_edit_file(host, &(struct host_edit){ .path = with->path, .old = with->old, .new = with->text }, err);
}

struct step *plan_edit_file(struct plan *plan, const char *path, const struct value *old, const struct value *text)
{
    struct operands operands = { .path = path, .old = old, .text = text };
    struct step *step = add_step(plan, GATE_ENTRY, edit_file, operands, NULL);
    step->effects.first->before = file_value_of_contents(plan->arena, old);
    step->effects.first->after = file_value_of_contents(plan->arena, text);
    return step;
}

static int set_times(struct host *host, struct step *step, struct err *err)
{
    const struct operands *with = step->data;
    return host_set_times(host, with->path, with->flags, with->times, err);
}

struct step *plan_set_times(struct plan *plan, const char *path, unsigned flags, const struct timespec times[2])
{
    struct operands operands = { .path = path, .flags = flags, .times = { times[0], times[1] } };
    return add_step(plan, GATE_ATTRIBUTES, set_times, operands, NULL);
}

static int remove_tree(struct host *host, struct step *step, struct err *err)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(host->arena);
    return host_remove_tree(&(struct host){ .job = host->job, .arena = scratch }, step->data, err);
}

struct step *plan_remove(struct plan *plan, const char *path)
{
    struct step *step = plan_file_step(plan, remove_tree, path);
    step_removes_file(step, path);
    return step;
}

static int do_nothing(struct host *host, struct step *step, struct err *err)
{
    return 0;
}

struct step *plan_report(struct plan *plan)
{
    return plan_check(plan, do_nothing, NULL);
}

void plan_parent(struct plan *plan, const struct fs_place *place, bool makedirs, const struct fs_attributes *wanted,
                 const char *complaint)
{
    if (place->blocked && makedirs)
        plan_make_folders(plan, path_dirname(plan->arena, place->real), wanted);
    else if (place->blocked)
        plan_lacks(plan, "%s", complaint);
}
