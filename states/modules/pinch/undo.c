/* pinch.undo: deciding what of a run can be taken back, and doing that in order. */
#include "states/modules/pinch/undo.h"

#include "common/base/text.h"
#include "common/fs/path.h"
#include "common/fs/stall.h"
#include "states/engine/lock.h"
#include "states/host/journal/journal.h"
#include "states/host/journal/snapshot.h"
#include "states/host/journal/store.h"
#include "states/modules/pinch/restore.h"
#include "states/modules/pinch/things.h"

struct item {
    const struct trace *trace;
    struct value *now;
    bool due;
    bool with_times;
    const char *restored_name; /* for the first name of a hard link: one that is back */
};

struct undoing {
    struct host *host;
    const struct undo_request *request;
    struct history history;
    struct item *items;    /* one for each trace */
    struct item **by_path; /* so a folder comes before what it holds */
    struct value *lost_sizes;
    struct value *changes, *refused, *kept; /* paths, to what happens or why nothing does */
    struct value *states;                   /* keys: the tags of the states whose work is taken back */
    time_t last_written;
};

static void report(struct value *section, const struct item *item, const char *text)
{
    dict_set_string(section, item->trace->path, text);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp((*(struct item *const *)a)->trace->path, (*(struct item *const *)b)->trace->path);
}

static bool is_lost(const struct trace *trace)
{
    return dict_get(trace->saved, "lost");
}

/* Of a change that was cut short, the journal knows only when it began. */
static bool changed_since(const struct undoing *undoing, const struct item *item)
{
    const struct trace *trace = item->trace;
    struct stat status;
    if (trace->after)
        return !snapshot_equal(item->now, trace->after, trace->saved);
    return fs_peek(trace->path, FS_NO_FOLLOW, &status) && status.st_ctime > undoing->last_written + FS_STALL_SECONDS;
}

static bool will_be_empty(const struct undoing *undoing, const char *path, struct arena *scratch)
{
    FS_PLACE(folder);
    struct err unreadable = { .arena = scratch };
    struct value *names;
    if (fs_locate(scratch, path, FS_NO_FOLLOW, &folder, &unreadable) < 0 ||
        fs_list_place(scratch, &folder, &names, &unreadable) < 0)
        return false;
    LIST_EACH (name, names) {
        if (!value_is_text(dict_get(undoing->changes, path_join(scratch, path, name->text)), "removed"))
            return false;
    }
    return true;
}

/* Why undoing the path would lose something for good, or NULL. */
static const char *reason_to_keep(const struct undoing *undoing, const struct item *item, struct arena *scratch)
{
    const struct trace *trace = item->trace;
    mode_t type = snapshot_type(item->now);
    if (is_lost(trace))
        return arena_printf(scratch, "its old content is not saved: %s", dict_text(trace->saved, "lost", ""));
    if (!trace->saved && type != snapshot_type(trace->before))
        return "only its owner and mode were saved, and it has been replaced or removed";
    if (type == S_IFDIR && restore_needs_removal(trace, item->now) && !will_be_empty(undoing, trace->path, scratch))
        return "the folder is not empty";
    if (type != S_IFREG || !trace->saved || undoing->request->force)
        return NULL;
    if (undoing->history.overflowed || dict_lookup(undoing->lost_sizes, dict_get(item->now, "size")))
        return "it may be a moved file that the journal could not save";
    return NULL;
}

static void judge(struct undoing *undoing, struct item *item)
{
    const struct trace *trace = item->trace;
    struct arena *arena = undoing->host->arena;
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct err err = { .arena = scratch };
    if (snapshot_at(scratch, trace->path, trace->saved, &item->now, &err) < 0) {
        report(undoing->refused, item, err.text);
        return;
    }
    item->now = value_copy(arena, item->now);
    bool touched = !trace->saved && trace->after && snapshot_type(trace->before) != S_IFDIR &&
                   !snapshot_same_time(trace->before, trace->after) && snapshot_same_time(item->now, trace->after);
    if (!touched && snapshot_equal(item->now, trace->before, trace->saved))
        return;
    const char *reason = reason_to_keep(undoing, item, scratch);
    if (reason) {
        report(undoing->kept, item, reason);
    } else if (!undoing->request->force && changed_since(undoing, item)) {
        report(undoing->refused, item, UNDO_CHANGED_SINCE);
    } else if (!undoing->request->force && trace->shared) {
        report(undoing->refused, item, "another program wrote to it during the run");
    } else {
        item->due = true;
        item->with_times = touched || trace->saved;
        report(undoing->changes, item, snapshot_type(trace->before) ? "restored" : "removed");
    }
}

static void survey(struct undoing *undoing)
{
    struct arena *arena = undoing->host->arena;
    const struct history *history = &undoing->history;
    undoing->items = arena_array(arena, history->count, sizeof(struct item));
    undoing->by_path = (struct item **)arena_array(arena, history->count, sizeof(struct item *));
    for (size_t index = 0; index < history->count; index++) {
        const struct trace *trace = &history->traces[index];
        undoing->items[index].trace = trace;
        undoing->by_path[index] = &undoing->items[index];
        bool stayed = trace->after && snapshot_equal(trace->before, trace->after, true);
        if (is_lost(trace) && !stayed && dict_int(trace->before, "size", 0) > 0)
            dict_put(undoing->lost_sizes, dict_get(trace->before, "size"), value_null());
    }
    qsort((void *)undoing->by_path, history->count, sizeof(struct item *), compare_paths);
    for (size_t index = history->count; index > 0; index--)
        judge(undoing, undoing->by_path[index - 1]);
}

enum stage {
    STAGE_CLEAR,
    STAGE_FOLDERS,
    STAGE_ENTRIES,
    STAGE_ATTRIBUTES,
};

static int restore_other_entry(const struct undoing *undoing, struct host *host, const struct item *item,
                               struct err *err)
{
    const struct trace *trace = item->trace;
    struct item *first = trace->first_name ? &undoing->items[trace->first_name - undoing->history.traces] : NULL;
    bool still_linked = dict_int(item->now, "inode", 0) == dict_int(trace->before, "inode", 0);
    if (restore_entry(host, &undoing->history, trace, first && !still_linked ? first->restored_name : NULL, err) < 0)
        return -1;
    if (first && trace->saved)
        first->restored_name = trace->path;
    return 0;
}

static void carry_out(struct undoing *undoing, struct item *item, enum stage stage)
{
    bool is_folder = snapshot_type(item->trace->before) == S_IFDIR;
    if (!item->due || (stage == STAGE_FOLDERS && !is_folder) || (stage == STAGE_ENTRIES && is_folder))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(undoing->host->arena);
    struct host host = { .job = undoing->host->job, .arena = scratch };
    struct err err = { .arena = scratch };
    int status;
    if (stage == STAGE_CLEAR)
        status = restore_clear(&host, item->trace, item->now, &err);
    else if (stage == STAGE_ATTRIBUTES)
        status = restore_attributes(&host, item->trace, item->with_times, &err);
    else
        status = restore_other_entry(undoing, &host, item, &err);
    if (status == 0)
        return;
    item->due = false;
    dict_remove(undoing->changes, item->trace->path);
    report(undoing->refused, item, err.text);
}

static void restore_all(struct undoing *undoing)
{
    size_t count = undoing->history.count;
    for (size_t index = count; index > 0; index--)
        carry_out(undoing, undoing->by_path[index - 1], STAGE_CLEAR);
    for (size_t index = 0; index < count; index++)
        carry_out(undoing, undoing->by_path[index], STAGE_FOLDERS);
    for (size_t index = 0; index < count; index++)
        carry_out(undoing, undoing->by_path[index], STAGE_ENTRIES);
    for (size_t index = count; index > 0; index--)
        carry_out(undoing, undoing->by_path[index - 1], STAGE_ATTRIBUTES);
}

static struct value *sorted(struct arena *arena, const struct value *section)
{
    struct value *paths = dict_keys(arena, section);
    struct value *ordered = dict_new(arena);
    list_sort(paths);
    LIST_EACH (path, paths)
        dict_put(ordered, path, dict_lookup(section, path));
    return ordered;
}

static struct value *conclude(const struct undoing *undoing)
{
    struct arena *arena = undoing->host->arena;
    const struct history *history = &undoing->history;
    struct value *states = undoing->states;
    for (size_t index = 0; index < history->count; index++) {
        if (undoing->items[index].due && history->traces[index].state)
            dict_set(states, history->traces[index].state, value_null());
    }
    struct value *summary = dict_new(arena);
    dict_set_string(summary, "jid", history->jid);
    dict_set_bool(summary, "result", undoing->refused->length == 0);
    dict_set_bool(summary, "dry_run", undoing->request->dry_run);
    dict_set(summary, "changes", sorted(arena, undoing->changes));
    dict_set(summary, "refused", sorted(arena, undoing->refused));
    dict_set(summary, "kept", sorted(arena, undoing->kept));
    dict_set(summary, "irreversible", history->irreversible);
    dict_set_bool(summary, "journal_full", history->overflowed);
    dict_set(summary, "states", dict_keys(arena, states));
    return summary;
}

static int undo_locked(struct undoing *undoing, struct value **ret, struct err *err)
{
    struct job *job = undoing->host->job;
    struct arena *arena = undoing->host->arena;
    struct history *history = &undoing->history;
    journal_close(job);
    if (history_find(job, arena, undoing->request->jid, history, err) < 0)
        return -1;
    if (store_is_in_use(arena, history->folder))
        return err_set(err, "Job %s is still running", history->jid);
    struct stat log;
    undoing->last_written = fs_peek(path_join(arena, history->folder, "log"), FS_FOLLOW, &log) ? log.st_mtime : 0;
    survey(undoing);
    if (undoing->request->dry_run) {
        things_restore(undoing->host, history, undoing->request, undoing->changes, undoing->refused, undoing->states);
    } else {
        /* Holding its log keeps the journal from being pruned to make room for our own. */
        AUTO_CLOSE int held = store_open_log(arena, history->folder, err);
        journal_begin_undo(job, history->jid);
        restore_all(undoing);
        things_restore(undoing->host, history, undoing->request, undoing->changes, undoing->refused, undoing->states);
        journal_begin_undo(job, NULL);
        if (undoing->refused->length == 0 && history_mark_undone(arena, history, err) < 0)
            return -1;
    }
    *ret = conclude(undoing);
    return 0;
}

int undo_run(struct host *host, const struct undo_request *request, struct value **ret, struct err *err)
{
    struct arena *arena = host->arena;
    struct undoing undoing = {
        .host = host,
        .request = request,
        .lost_sizes = dict_new(arena),
        .changes = dict_new(arena),
        .refused = dict_new(arena),
        .kept = dict_new(arena),
        .states = dict_new(arena),
    };
    bool locks = !host->job->run && !request->dry_run;
    if (locks && run_lock_take(host->job, "pinch.undo", 0, err) < 0)
        return -1;
    int status = undo_locked(&undoing, ret, err);
    if (locks)
        run_lock_release(host->job);
    return status;
}
