/* The checks that a path and a rename pass before undo touches them. */
#include "states/modules/pinch/judge.h"

#include <fcntl.h>

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/host/journal/store.h"
#include "states/host/policy/policy.h"
#include "states/modules/pinch/restore.h"

static struct judgement ruled(enum ruling ruling, const char *reason)
{
    return (struct judgement){ .ruling = ruling, .reason = reason };
}

static bool has_size(const struct value *sizes, int64_t size)
{
    return dict_lookup(sizes, &(struct value){ .type = V_INT, .integer = size });
}

/* `saved` gets the paths whose content the journal has, to its size. */
static void note_contents(struct undoing *undoing, const struct stage *stage, struct value *saved)
{
    for (const struct trace *trace = stage->first_trace; trace; trace = trace->next) {
        bool stayed = trace->left && snapshot_same_content(&trace->before, trace->left);
        if (dict_get(trace->saved, "lost") && !stayed)
            dict_put(undoing->lost_sizes, value_int(undoing->host->arena, trace->before.size), value_null());
        bool is_saved = dict_get(trace->saved, "content") || dict_get(trace->saved, "stored");
        if (is_saved && dict_get(undoing->history.sources, trace->path))
            dict_set_int(saved, trace->path, trace->before.size);
    }
}

void judge_prepare(struct undoing *undoing)
{
    struct value *saved = dict_new(undoing->host->arena);
    for (const struct stage *stage = undoing->history.first; stage; stage = stage->next)
        note_contents(undoing, stage, saved);
    DICT_EACH (source, undoing->history.sources) {
        struct stat status;
        if (dict_int(saved, source->key->text, -1) == source->value->integer)
            continue;
        if (!fs_peek(source->key->text, FS_FOLLOW, &status) || status.st_size < source->value->integer)
            dict_put(undoing->orphaned_sizes, source->value, value_null());
    }
}

/* Whether the last change to the path, or to its nearest folder if it is gone, came at most `slack` seconds later. */
static bool dates_from(struct arena *arena, const char *real, struct timespec moment, time_t slack)
{
    struct stat status;
    while (!fs_peek(real, FS_NO_FOLLOW, &status)) {
        if (text_equal(real, "/"))
            return false;
        real = path_dirname(arena, real);
    }
    moment.tv_sec += slack;
    if (status.st_ctim.tv_sec != moment.tv_sec)
        return status.st_ctim.tv_sec < moment.tv_sec;
    return status.st_ctim.tv_nsec <= moment.tv_nsec;
}

static bool has_begun_a_thing(const struct undoing *undoing)
{
    for (const struct stage *stage = undoing->history.first; stage; stage = stage->next) {
        for (const struct thing_change *change = stage->last_thing; change; change = change->previous) {
            if (progress_of(&undoing->progress, &change->origin) == MARK_BEGUN)
                return true;
        }
    }
    return false;
}

/* Of a run or an undo that was killed, the records do not say all. The time of the last one says what it can have done.
 */
static bool is_work_of_a_killed_job(const struct pass *pass, struct arena *arena, const struct origin *change,
                                    const char *path, const struct snapshot *now)
{
    const struct undoing *undoing = pass->undoing;
    const char *real = view_real_path(&pass->view, arena, path);
    /* A file of several names is written in place, perhaps through another. */
    time_t slack = now->links > 1 ? FS_STALL_SECONDS : 0;
    if (undoing->history.interrupted && dates_from(arena, real, undoing->last_written, slack))
        return true;
    if (!pass_was_checked(pass, change))
        return false;
    if (has_begun_a_thing(undoing))
        slack = FS_STALL_SECONDS;
    return now->mode == 0 || dates_from(arena, real, undoing->progress.saved_at, slack);
}

static bool is_half_restored(const struct trace *trace, const struct snapshot *now)
{
    if (!S_ISREG(now->mode) || !trace->saved || now->size == 0)
        return true;
    return snapshot_same_content(now, &trace->before) || (trace->left && snapshot_same_content(now, trace->left));
}

static bool is_as(const struct snapshot *now, const struct snapshot *recorded, bool whole, enum view_source source)
{
    if (source == VIEW_ATTRIBUTES)
        return !whole || !S_ISREG(now->mode) || snapshot_same_content(now, recorded);
    return snapshot_equal(now, recorded, whole);
}

static bool has_changed_since(const struct pass *pass, struct arena *arena, const struct trace *trace,
                              const struct snapshot *now, enum view_source source)
{
    const struct undoing *undoing = pass->undoing;
    if (source == VIEW_RESTORED)
        return false;
    if (trace->after &&
        (is_as(now, trace->left, trace->saved, source) || is_as(now, trace->after, trace->saved, source)))
        return false;
    if (!trace->after &&
        dates_from(arena, view_real_path(&pass->view, arena, trace->path), undoing->last_written, FS_STALL_SECONDS))
        return false;
    if (progress_of(&undoing->progress, &trace->origin) == MARK_BEGUN && is_half_restored(trace, now))
        return false;
    return !is_work_of_a_killed_job(pass, arena, &trace->origin, trace->path, now);
}

static bool lacks_records(const struct history *history)
{
    return history->overflowed || history->is_incomplete;
}

/* What pinch itself wrote, it can write again. */
static bool may_be_only_copy(const struct undoing *undoing, const struct trace *trace, const struct snapshot *now)
{
    if (lacks_records(&undoing->history) || has_size(undoing->orphaned_sizes, now->size))
        return true;
    if (!trace->after)
        return false;
    return !snapshot_same_content(now, trace->after) || (now->links == 1 && trace->after->links > 1);
}

/* Why the present content of a file must stay, or NULL. */
static const char *weigh_content(struct pass *pass, struct arena *arena, const struct trace *trace,
                                 const struct snapshot *now, enum view_source source)
{
    struct undoing *undoing = pass->undoing;
    if (!S_ISREG(now->mode) || !trace->saved || now->size == 0 || snapshot_same_content(now, &trace->before))
        return NULL;
    if (has_size(undoing->lost_sizes, now->size) ||
        (trace->after && has_size(undoing->lost_sizes, trace->after->size)) ||
        (lacks_records(&undoing->history) && !S_ISREG(trace->before.mode)))
        return "it may be a moved file that the journal could not save";
    if (source == VIEW_RESTORED || !may_be_only_copy(undoing, trace, now))
        return NULL;
    undoing->findings[trace->origin.index].must_save = true;
    if (pass->acts)
        return NULL;
    if (undoing->bytes_to_save + now->size > store_limits(undoing->host->job).content ||
        now->size > store_room_on_disk(undoing->history.folder))
        return "its content may exist nowhere else, and the journal has no room for it: move it away";
    undoing->bytes_to_save += now->size;
    return NULL;
}

static const char *reason_to_hold(const struct pass *pass, struct arena *arena, const char *path)
{
    if (pass->held->length == 0)
        return NULL;
    const char *real = view_real_path(&pass->view, arena, path);
    DICT_EACH (tree, pass->held_trees) {
        if (path_below(real, tree->key->text))
            return tree->value->text;
    }
    return dict_text(pass->held, real, NULL);
}

/* A later command of the run has mounted something over it. A mount that undo takes back first is no obstacle. */
static bool is_on_another_filesystem(const struct pass *pass, const struct trace *trace, const struct snapshot *now)
{
    return !pass->has_restored_things && trace->after && S_ISREG(trace->after->mode) && S_ISREG(now->mode) &&
           trace->left->filesystem != trace->after->filesystem && now->filesystem == trace->left->filesystem;
}

/* What the first pass alone asks, since nothing that the second does changes the answer. */
static const char *first_objection(struct pass *pass, struct arena *arena, const struct trace *trace,
                                   const struct snapshot *now, enum view_source source)
{
    const struct undoing *undoing = pass->undoing;
    if (pass->acts || undoing->request->force)
        return NULL;
    if (has_changed_since(pass, arena, trace, now, source))
        return UNDO_CHANGED_SINCE;
    if (source == VIEW_HOST && is_on_another_filesystem(pass, trace, now))
        return "another filesystem has been mounted over it";
    return trace->shared ? "another program wrote to it during the run" : NULL;
}

static struct judgement judge_difference(struct pass *pass, struct arena *arena, const struct trace *trace,
                                         const struct snapshot *now, enum view_source source)
{
    struct undoing *undoing = pass->undoing;
    const struct snapshot *before = &trace->before;
    if (dict_get(trace->saved, "lost") && !snapshot_same_content(now, before))
        return ruled(RULING_REFUSED,
                     arena_printf(arena, "its old content is not saved: %s", dict_text(trace->saved, "lost", "")));
    if (S_ISDIR(now->mode) && restore_needs_removal(trace, now) && !view_is_empty(&pass->view, arena, trace->path))
        return ruled(before->mode ? RULING_REFUSED : RULING_KEPT, "the folder is not empty");
    const char *reason = first_objection(pass, arena, trace, now, source);
    if (reason)
        return ruled(RULING_REFUSED, reason);
    if (!trace->saved && snapshot_type(now) != snapshot_type(before))
        return ruled(RULING_KEPT, "only its owner and mode were saved, and it has been replaced or removed");
    reason = weigh_content(pass, arena, trace, now, source);
    if (reason)
        return ruled(RULING_REFUSED, reason);
    struct err err = { .arena = arena };
    if (!pass->acts && !snapshot_same_content(now, before) &&
        restore_check_copy(arena, &undoing->history, trace, &err) < 0)
        return ruled(RULING_REFUSED, err.text);
    return ruled(RULING_DUE, NULL);
}

static int check_policy(const struct pass *pass, struct arena *arena, const char *path, enum gate_scope scope,
                        struct err *err)
{
    FS_PLACE(place);
    if (pass->acts || !policy_file())
        return 0;
    if (fs_locate(arena, path, FS_LITERAL, &place, err) < 0)
        return -1;
    return policy_check_place(pass->undoing->host->job, arena, &place, scope, err);
}

struct judgement judge_trace(struct pass *pass, struct arena *arena, const struct trace *trace)
{
    const struct snapshot *before = &trace->before;
    struct err err = { .arena = arena };
    struct snapshot now;
    /* An earlier stage has what was there, and goes straight back to that. */
    if (dict_get(trace->saved, "passing"))
        return ruled(RULING_NOTHING, NULL);
    const char *held = reason_to_hold(pass, arena, trace->path);
    if (held)
        return ruled(RULING_REFUSED, held);
    int source = view_look(&pass->view, arena, trace->path, trace->saved, &now, &err);
    if (source < 0)
        return ruled(RULING_REFUSED, err.text);
    bool is_begun = progress_of(&pass->undoing->progress, &trace->origin) == MARK_BEGUN;
    bool touched = !trace->saved && trace->after && !S_ISDIR(before->mode) &&
                   !snapshot_same_time(before, trace->after) && snapshot_same_time(&now, trace->after);
    bool lacks_times = is_begun && trace->saved && S_ISREG(now.mode) && !snapshot_same_time(&now, before);
    if (!touched && !lacks_times && snapshot_equal(&now, before, trace->saved))
        return ruled(RULING_NOTHING, NULL);
    struct judgement judgement = judge_difference(pass, arena, trace, &now, (enum view_source)source);
    if (judgement.ruling == RULING_DUE &&
        check_policy(pass, arena, trace->path, trace->saved ? GATE_ENTRY : GATE_ATTRIBUTES, &err) < 0)
        return ruled(RULING_REFUSED, err.text);
    judgement.now = now;
    judgement.with_times = touched || trace->saved;
    return judgement;
}

static bool is_read_only(struct arena *arena, const char *real)
{
    struct stat status;
    if (!fs_peek(real, FS_NO_FOLLOW, &status) || S_ISLNK(status.st_mode))
        real = path_dirname(arena, real);
    return faccessat(AT_FDCWD, real, W_OK, 0) < 0 && errno == EROFS;
}

const char *judge_way(const struct pass *pass, struct arena *arena, const char *path, bool comes_back)
{
    /* A package that comes back may bring the folder, and a mount may become writable. */
    if (pass->acts || pass->has_restored_things)
        return NULL;
    if (is_read_only(arena, view_real_path(&pass->view, arena, path)))
        return "its filesystem is read-only";
    struct err err = { .arena = arena };
    struct snapshot folder;
    if (!comes_back)
        return NULL;
    if (view_look(&pass->view, arena, path_dirname(arena, path), false, &folder, &err) < 0)
        return err.text;
    if (folder.mode == 0)
        return "its folder is gone";
    return S_ISDIR(folder.mode) ? NULL : "a link or a file has taken the place of its folder";
}

/* A refused path must stay where the next undo will look for it. */
static const char *held_below(const struct pass *pass, struct arena *arena, const char *path)
{
    const char *real = view_real_path(&pass->view, arena, path);
    DICT_EACH (held, pass->held) {
        if (path_below(held->key->text, real))
            return arena_printf(arena, "it waits for %s", held->key->text);
    }
    return reason_to_hold(pass, arena, path);
}

static bool is_as_renamed(const struct pass *pass, struct arena *arena, const struct rename *rename,
                          const struct snapshot *now)
{
    if (S_ISDIR(now->mode) && S_ISDIR(rename->moved.mode))
        return true;
    return snapshot_equal(now, &rename->left, true) || snapshot_equal(now, &rename->moved, true) ||
           is_work_of_a_killed_job(pass, arena, &rename->origin, rename->to, now);
}

struct judgement judge_rename(struct pass *pass, struct arena *arena, const struct rename *rename)
{
    struct err err = { .arena = arena };
    struct snapshot from;
    struct snapshot to;
    const char *reason = held_below(pass, arena, rename->to);
    if (reason || (reason = held_below(pass, arena, rename->from)))
        return ruled(RULING_REFUSED, reason);
    int source = view_look(&pass->view, arena, rename->to, false, &to, &err);
    if (source < 0 || view_look(&pass->view, arena, rename->from, false, &from, &err) < 0)
        return ruled(RULING_REFUSED, err.text);
    if (from.mode && (!to.mode || rename->is_cut_short))
        return ruled(RULING_NOTHING, NULL);
    if (from.mode)
        return ruled(RULING_REFUSED, arena_printf(arena, "%s is in the way of renaming it back", rename->from));
    if (!to.mode && (rename->is_cut_short || !rename->left.mode))
        return ruled(RULING_NOTHING, NULL);
    if (!to.mode)
        return ruled(RULING_REFUSED, "it is gone, and cannot be renamed back");
    if (!pass->acts && !pass->undoing->request->force && source == VIEW_HOST &&
        !is_as_renamed(pass, arena, rename, &to))
        return ruled(RULING_REFUSED, UNDO_CHANGED_SINCE);
    if (check_policy(pass, arena, rename->to, GATE_TREE, &err) < 0 ||
        check_policy(pass, arena, rename->from, GATE_TREE, &err) < 0)
        return ruled(RULING_REFUSED, err.text);
    reason = judge_way(pass, arena, rename->from, true);
    return ruled(reason ? RULING_REFUSED : RULING_DUE, reason);
}
