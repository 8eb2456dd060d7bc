/* Reading a run's journal into what it changed, and listing the runs. */
#include "states/modules/pinch/history.h"

#include <fcntl.h>
#include <time.h>

#include "common/base/log.h"
#include "common/base/repr.h"
#include "common/fs/path.h"
#include "common/fs/place.h"
#include "common/fs/private.h"
#include "states/host/journal/snapshot.h"
#include "states/host/journal/store.h"

#define UNDONE_MARK "undone"

struct reader {
    struct arena *arena;
    struct history *history;
    struct value *indices; /* paths, to their place among the traces */
    struct value *shared;  /* files of several names, by filesystem and inode */
    struct value *started; /* the state that is not known to have ended */
};

static struct value *snapshot_in(const struct value *record)
{
    if (value_is(dict_get(record, "is"), V_DICT))
        return dict_get(record, "is");
    return value_null();
}

/* A later name of a hard link may show what was done through an earlier one, so they share the first trace's past. */
static void join_names(struct reader *reader, struct trace *trace)
{
    const struct value *file = trace->before;
    const char *key = arena_printf(reader->arena, "%lld:%lld", (long long)dict_int(file, "filesystem", 0),
                                   (long long)dict_int(file, "inode", 0));
    struct value *shared = dict_get(reader->shared, key);
    if (dict_int(shared, "unseen", 0) > 0) {
        trace->first_name = &reader->history->traces[dict_int(shared, "first", 0)];
        trace->before = trace->first_name->before;
        dict_set_int(shared, "unseen", dict_int(shared, "unseen", 0) - 1);
    } else if (dict_int(file, "links", 1) > 1) {
        trace->first_name = trace;
        shared = dict_child(reader->shared, key);
        dict_set_int(shared, "first", trace - reader->history->traces);
        dict_set_int(shared, "unseen", dict_int(file, "links", 1) - 1);
    }
}

/* An earlier record may have had only the attributes. */
static void take_content(struct trace *trace, const struct value *record)
{
    trace->saved = record;
    if (snapshot_type(trace->before) != snapshot_type(snapshot_in(record)))
        trace->before = snapshot_in(record);
    else if (dict_get(snapshot_in(record), "sha256"))
        dict_set(trace->before, "sha256", dict_get(snapshot_in(record), "sha256"));
}

static void take_before(struct reader *reader, const char *path, const struct value *record)
{
    struct history *history = reader->history;
    int64_t index = dict_int(reader->indices, path, -1);
    if (index < 0) {
        index = (int64_t)history->count++;
        dict_set_int(reader->indices, path, index);
        history->traces[index] =
            (struct trace){ .path = path, .before = snapshot_in(record), .state = dict_text(record, "state", NULL) };
        if (snapshot_type(snapshot_in(record)) == S_IFREG)
            join_names(reader, &history->traces[index]);
    }
    struct trace *trace = &history->traces[index];
    trace->after = NULL;
    if (trace->saved || !dict_flag(record, "whole", false))
        return;
    struct trace *first = trace->first_name ? trace->first_name : trace;
    if (!first->shared_content) {
        take_content(trace, record);
        first->shared_content = record;
    }
    trace->saved = first->shared_content;
}

static void take_thing(struct reader *reader, const struct value *record)
{
    bool is_before = dict_get(record, "changing");
    const char *kind = dict_text(record, is_before ? "changing" : "changed", "");
    const char *name = dict_text(record, "name", "");
    struct value *where = dict_get(record, "where");
    struct value *is = dict_get(record, "is");
    const char *key =
        arena_printf(reader->arena, "%s:%s %s", kind, name, where ? value_repr(reader->arena, where) : "");
    struct value *traced = dict_get(reader->history->things, key);
    if (!traced && is_before && is) {
        traced = dict_child(reader->history->things, key);
        dict_set_string(traced, "kind", kind);
        dict_set_string(traced, "name", name);
        dict_set_string(traced, "state", dict_text(record, "state", NULL));
        dict_set(traced, "before", is);
        if (where)
            dict_set(traced, "where", where);
    }
    if (!traced || !is)
        return;
    if (is_before) {
        dict_remove(traced, "after");
        dict_set(traced, "last_change", value_copy(reader->arena, record));
    } else {
        dict_set(traced, "after", is);
    }
}

static void take_record(struct reader *reader, const struct value *record)
{
    struct history *history = reader->history;
    const char *before = value_text(dict_get(record, "before"));
    const char *after = value_text(dict_get(record, "after"));
    const char *shared = value_text(dict_get(record, "shared"));
    if (before && *before == '/')
        take_before(reader, before, record);
    else if (after && dict_get(reader->indices, after))
        history->traces[dict_int(reader->indices, after, 0)].after = snapshot_in(record);
    else if (shared && dict_get(reader->indices, shared))
        history->traces[dict_int(reader->indices, shared, 0)].shared = true;
    else if (dict_get(record, "irreversible"))
        list_add(history->irreversible, dict_get(record, "irreversible"));
    else if (dict_get(record, "version") || dict_get(record, "end"))
        history->interrupted = dict_flag(record, "run", false);
    if (!before && !after && !shared)
        reader->started = dict_get(record, "started");
    history->overflowed |= dict_flag(record, "overflow", false);
}

static int read_history(struct arena *arena, const char *folder, struct history *ret, struct err *err)
{
    struct value *records;
    if (store_read(arena, folder, &records, err) < 0)
        return -1;
    const struct value *header = records->items[0];
    *ret = (struct history){
        .jid = dict_text(header, "jid", path_basename(folder)),
        .folder = folder,
        .undoes = dict_text(header, "undoes", NULL),
        .time = dict_number(header, "time", 0),
        .traces = arena_array(arena, records->length, sizeof(struct trace)),
        .things = dict_new(arena),
        .irreversible = list_new(arena),
        .undone = fs_peek_type(path_join(arena, folder, UNDONE_MARK), S_IFREG),
    };
    struct reader reader = { .arena = arena, .history = ret, .indices = dict_new(arena), .shared = dict_new(arena) };
    LIST_EACH (record, records) {
        if (dict_get(record, "changing") || dict_get(record, "changed"))
            take_thing(&reader, record);
        else
            take_record(&reader, record);
    }
    if (reader.started)
        list_add(ret->irreversible, reader.started);
    return 0;
}

int history_find(const struct job *job, struct arena *arena, const char *jid, struct history *ret, struct err *err)
{
    if (jid) {
        if (read_history(arena, store_folder(job, arena, jid), ret, err) == 0)
            return 0;
        if (err->kind == ERR_MISSING)
            return err_set_kind(err, ERR_MISSING, "There is no journal of job %s", jid);
        return -1;
    }
    struct value *folders;
    if (store_list(job, arena, &folders, err) < 0)
        return -1;
    LIST_EACH (folder, folders) {
        if (fs_peek_type(path_join(arena, folder->text, UNDONE_MARK), S_IFREG))
            continue;
        int status = read_history(arena, folder->text, ret, err);
        if (status < 0 && err->kind != ERR_MISSING)
            return -1;
        if (status >= 0 && !ret->undoes)
            return status;
    }
    return err_set_kind(err, ERR_MISSING, "There is no run to undo");
}

static const char *status_of(struct arena *arena, const struct history *history)
{
    if (history->undone)
        return "undone";
    if (!history->interrupted)
        return "finished";
    return store_is_in_use(arena, history->folder) ? "running" : "interrupted";
}

static struct value *summarize(struct arena *arena, const struct history *history)
{
    time_t seconds = (time_t)history->time;
    struct tm local;
    char time[32] = "";
    if (localtime_r(&seconds, &local))
        strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S%z", &local);
    struct value *summary = dict_new(arena);
    dict_set_string(summary, "jid", history->jid);
    dict_set_string(summary, "time", time);
    dict_set_string(summary, "status", status_of(arena, history));
    dict_set_int(summary, "files", (int64_t)history->count);
    dict_set_int(summary, "irreversible", (int64_t)history->irreversible->length);
    dict_set_string(summary, "undoes", history->undoes);
    return summary;
}

int history_list(const struct job *job, struct arena *arena, struct value **ret, struct err *err)
{
    struct value *folders;
    if (store_list(job, arena, &folders, err) < 0)
        return -1;
    *ret = list_new(arena);
    LIST_EACH (folder, folders) {
        AUTO_ARENA struct arena *scratch = arena_scratch(arena);
        struct err unreadable = { .arena = scratch };
        struct history history;
        if (read_history(scratch, folder->text, &history, &unreadable) == 0)
            list_add(*ret, summarize(arena, &history));
        else if (unreadable.kind != ERR_MISSING)
            log_warning("%s", unreadable.text);
    }
    return 0;
}

int history_mark_undone(struct arena *arena, const struct history *history, struct err *err)
{
    /* The folder's time is its place in the history. */
    struct stat status;
    if (!fs_peek(history->folder, FS_NO_FOLLOW, &status))
        return err_sys(err, errno, "stat", history->folder);
    if (fs_save_private(path_join(arena, history->folder, UNDONE_MARK), "", 0, 0600, false, err) < 0)
        return -1;
    const struct timespec times[] = { status.st_atim, status.st_mtim };
    if (utimensat(AT_FDCWD, history->folder, times, 0) < 0)
        return err_sys(err, errno, "set the times of", history->folder);
    return 0;
}
