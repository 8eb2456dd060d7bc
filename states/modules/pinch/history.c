/* Choosing among the journals, and pinch.history's account of them. */
#include "states/modules/pinch/history.h"

#include <time.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "states/host/journal/gap.h"
#include "states/host/journal/store.h"
#include "states/modules/pinch/progress.h"

static const char *time_text(struct arena *arena, double time)
{
    time_t seconds = (time_t)time;
    struct tm local;
    char text[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S%z", &local);
    return arena_strdup(arena, text);
}

static int find_by_id(const struct job *job, struct arena *arena, const char *jid, struct history *ret, struct err *err)
{
    if (history_read(job, arena, store_folder(job, arena, jid), ret, err) == 0)
        return 0;
    if (err->kind != ERR_MISSING)
        return -1;
    if (text_equal(gap_latest(job, arena).jid, jid))
        return err_set(err, "Job %s changed this host, but has no journal", jid);
    return err_set_kind(err, ERR_MISSING, "There is no journal of job %s", jid);
}

static int check_nothing_follows(const struct job *job, struct arena *arena, const struct history *history,
                                 struct err *err)
{
    struct gap gap = gap_latest(job, arena);
    if (gap.time <= history->time || text_equal(gap.jid, history->jid))
        return 0;
    return err_set(err,
                   "The run of %s has no journal, so it cannot be undone. To take back the run before it, name its "
                   "job id, %s",
                   time_text(arena, gap.time), history->jid);
}

int history_find(const struct job *job, struct arena *arena, const char *jid, struct history *ret, struct err *err)
{
    if (jid)
        return find_by_id(job, arena, jid, ret, err);
    struct value *folders;
    if (store_list(job, arena, &folders, err) < 0)
        return -1;
    LIST_EACH (folder, folders) {
        if (progress_is_finished(arena, folder->text))
            continue;
        int status = history_read(job, arena, folder->text, ret, err);
        if (status < 0 && err->kind != ERR_MISSING)
            return -1;
        if (status == 0 && !ret->undoes)
            return check_nothing_follows(job, arena, ret, err);
    }
    return err_set_kind(err, ERR_MISSING, "There is no run to undo");
}

static const char *status_of(struct arena *arena, const struct history *history)
{
    if (progress_is_finished(arena, history->folder))
        return "undone";
    if (progress_has_begun(arena, history->folder))
        return "partial";
    if (history->is_incomplete || history->overflowed || history->unread->length > 0)
        return "incomplete";
    if (!history->interrupted)
        return "finished";
    return store_is_in_use(arena, history->folder) ? "running" : "interrupted";
}

struct account {
    struct value *names;   /* kinds, to the set of their things */
    struct value *changes; /* NULL when only the counts are wanted */
};

static struct value *add_change(struct account *account, const char *kind, const char *name, const char *what,
                                const struct origin *origin)
{
    dict_set(dict_child(account->names, kind), name, value_null());
    if (!account->changes)
        return NULL;
    struct value *change = dict_new(account->changes->arena);
    dict_set_string(change, "kind", kind);
    dict_set_string(change, "name", name);
    dict_set_string(change, "change", what);
    dict_set_string(change, "state", origin->state);
    list_add(account->changes, change);
    return change;
}

/* NULL for no change. */
static const char *describe_trace(const struct trace *trace)
{
    const struct snapshot *before = &trace->before;
    const struct snapshot *after = trace->after;
    if (!after)
        return "cut short";
    if (snapshot_equal(before, after, trace->saved) && (trace->saved || snapshot_same_time(before, after)))
        return NULL;
    if (before->mode == 0)
        return "created";
    if (after->mode == 0)
        return "removed";
    return trace->saved ? "changed" : "attributes";
}

static const char *describe_thing(const struct thing_change *change)
{
    if (!change->after)
        return "cut short";
    if (value_equal(change->before, change->after))
        return change->reaction;
    if (value_is_none(change->before))
        return "created";
    return value_is_none(change->after) ? "removed" : "changed";
}

static void add_things(struct account *account, struct arena *arena, const struct stage *stage)
{
    struct account own = { account->names, account->changes ? list_new(account->changes->arena) : NULL };
    for (const struct thing_change *change = stage->last_thing; change; change = change->previous) {
        /* A label leaves out a name that is secret. */
        const char *name = strchr(thing_change_label(arena, change), ':');
        if (describe_thing(change))
            add_change(&own, change->kind, name ? name + 1 : "", describe_thing(change), &change->origin);
    }
    if (!own.changes)
        return;
    list_reverse(own.changes);
    list_extend(account->changes, own.changes);
}

static void add_stage(struct account *account, struct arena *arena, const struct stage *stage)
{
    for (const struct trace *trace = stage->first_trace; trace; trace = trace->next) {
        if (describe_trace(trace))
            add_change(account, "file", trace->path, describe_trace(trace), &trace->origin);
    }
    add_things(account, arena, stage);
    if (!stage->rename)
        return;
    struct value *change = add_change(account, "file", stage->rename->from, "renamed", &stage->rename->origin);
    if (change)
        dict_set_string(change, "to", stage->rename->to);
}

static struct value *new_summary(struct arena *arena, const struct history *history, const char *status)
{
    struct value *summary = dict_new(arena);
    dict_set_string(summary, "jid", history->jid);
    dict_set_string(summary, "time", time_text(arena, history->time));
    dict_set_string(summary, "status", status);
    dict_set_string(summary, "function", history->function);
    dict_set(summary, "arguments", history->arguments ? value_copy(arena, history->arguments) : list_new(arena));
    dict_set_string(summary, "user", history->user);
    dict_set(summary, "counts", dict_new(arena));
    dict_set_int(summary, "files", 0);
    dict_set_int(summary, "irreversible", (int64_t)list_length(history->irreversible));
    dict_set_string(summary, "undoes", history->undoes);
    return summary;
}

static struct value *summarize(struct arena *arena, const struct history *history, bool with_changes)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(arena);
    struct value *summary = new_summary(arena, history, status_of(scratch, history));
    struct account account = { dict_new(scratch), with_changes ? dict_child_list(summary, "changes") : NULL };
    for (const struct stage *stage = history->first; stage; stage = stage->next)
        add_stage(&account, scratch, stage);
    DICT_EACH (kind, account.names)
        dict_set_int(dict_get(summary, "counts"), kind->key->text, (int64_t)kind->value->length);
    dict_set_int(summary, "files", (int64_t)dict_length(dict_get(account.names, "file")));
    if (with_changes)
        dict_set(summary, "not_reversible", history->irreversible);
    return summary;
}

int history_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    struct value *folders;
    if (store_list(job, arena, &folders, err) < 0)
        return -1;
    *ret = list_new(arena);
    struct gap gap = gap_latest(job, arena);
    LIST_EACH (folder, folders) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        struct err unreadable = { .arena = scratch };
        struct history history;
        if (history_read(job, scratch, folder->text, &history, &unreadable) < 0) {
            if (unreadable.kind != ERR_MISSING)
                log_warning("%s", unreadable.text);
            continue;
        }
        if (gap.time > history.time && !text_equal(gap.jid, history.jid))
            list_add(*ret, new_summary(arena, &(struct history){ .jid = gap.jid, .time = gap.time }, "unrecorded"));
        if (gap.time > history.time)
            gap.time = 0;
        list_add(*ret, summarize(arena, &history, false));
    }
    return 0;
}

int history_show(const struct job *job, struct arena *arena, const char *jid, struct value **ret, struct err *err)
{
    struct history history;
    if (find_by_id(job, arena, jid, &history, err) < 0)
        return -1;
    *ret = summarize(arena, &history, true);
    return 0;
}
