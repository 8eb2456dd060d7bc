/* Reading a journal's records into stages. */
#include "states/modules/pinch/trace.h"

#include "common/base/buf.h"
#include "common/base/repr.h"
#include "common/fs/path.h"
#include "states/host/effect.h"
#include "states/host/journal/gap.h"
#include "states/host/journal/store.h"

/* A stage, and the ways to find what it holds. */
struct open_stage {
    struct stage stage;
    struct value *traces; /* by path */
    struct value *files;  /* the first traces of files that have several names, by filesystem and inode */
    struct value *things; /* by key */
};

struct reader {
    struct arena *arena;
    struct history *history;
    struct value *stages; /* by number */
    struct open_stage *selected;
    const char *state;
    int64_t state_number;
    struct buf path;       /* of the latest record that had one */
    struct value *started; /* the state that is not known to have ended */
};

static const struct object_class part_class = { .name = "part of a journal" };

static void *find(const struct value *index, const char *key)
{
    const struct value *found = dict_get(index, key);
    return found ? found->object : NULL;
}

static void remember(struct value *index, const char *key, void *part)
{
    dict_set(index, key, value_object(index->arena, &part_class, part));
}

static const char *kept_text(struct reader *reader, const struct value *record, const char *key)
{
    const char *text = value_text(dict_get(record, key));
    return text ? arena_strdup(reader->arena, text) : NULL;
}

static struct value *kept_value(struct reader *reader, const struct value *record, const char *key)
{
    return dict_get(record, key) ? value_copy(reader->arena, dict_get(record, key)) : NULL;
}

static struct snapshot kept_snapshot(struct reader *reader, const struct value *record)
{
    struct snapshot snapshot = snapshot_decode(dict_get(record, "is"));
    return snapshot_copy(reader->arena, &snapshot);
}

static struct open_stage *add_stage(struct reader *reader)
{
    struct history *history = reader->history;
    struct open_stage *open = ARENA_NEW(reader->arena, struct open_stage);
    open->traces = dict_new(reader->arena);
    open->files = dict_new(reader->arena);
    open->things = dict_new(reader->arena);
    open->stage.previous = history->last;
    if (history->last)
        history->last->next = &open->stage;
    else
        history->first = &open->stage;
    history->last = &open->stage;
    return open;
}

/* A journal of version 1 names no stages, and is one. */
static struct open_stage *selected_stage(struct reader *reader)
{
    if (!reader->selected)
        reader->selected = add_stage(reader);
    return reader->selected;
}

static void take_position(struct reader *reader, const struct value *record)
{
    const char *number = value_str(record->arena, dict_get(record, "stage"));
    if (!find(reader->stages, number))
        remember(reader->stages, number, add_stage(reader));
    reader->selected = find(reader->stages, number);
    reader->state = kept_text(reader, record, "state");
    reader->state_number = dict_int(record, "number", -1);
}

static struct origin new_origin(struct reader *reader, const struct value *record)
{
    const char *state = dict_get(record, "state") ? kept_text(reader, record, "state") : reader->state;
    return (struct origin){ reader->history->change_count++, state, reader->state_number };
}

static const char *take_path(struct reader *reader, const char *written)
{
    struct buf *path = &reader->path;
    if (*written == '/')
        buf_set_length(path, 0);
    else if (*written)
        buf_set_length(path, (size_t)(path_basename(buf_text(path)) - buf_text(path)));
    buf_add(path, written, strlen(written));
    return buf_text(path);
}

/* A later name of a hard link may show what was done through an earlier one, so they share the first trace's past. */
static void join_names(struct open_stage *open, struct trace *trace, struct arena *scratch)
{
    if (!S_ISREG(trace->before.mode))
        return;
    const char *key =
        arena_printf(scratch, "%lld:%lld", (long long)trace->before.filesystem, (long long)trace->before.inode);
    struct trace *first = find(open->files, key);
    if (first && first->unseen_names > 0) {
        trace->first_name = first;
        trace->before = first->before;
        first->unseen_names--;
    } else if (trace->before.links > 1) {
        trace->first_name = trace;
        trace->unseen_names = trace->before.links - 1;
        remember(open->files, key, trace);
    }
}

static struct trace *add_trace(struct reader *reader, const char *path, const struct value *record)
{
    struct open_stage *open = selected_stage(reader);
    struct stage *stage = &open->stage;
    struct trace *trace = ARENA_NEW(reader->arena, struct trace);
    trace->origin = new_origin(reader, record);
    trace->path = arena_strdup(reader->arena, path);
    trace->before = kept_snapshot(reader, record);
    if (stage->last_trace)
        stage->last_trace->next = trace;
    else
        stage->first_trace = trace;
    stage->last_trace = trace;
    stage->trace_count++;
    remember(open->traces, path, trace);
    join_names(open, trace, record->arena);
    return trace;
}

/* An earlier record may have had only the attributes. */
static void take_content(struct reader *reader, struct trace *trace, const struct value *record)
{
    static const char *const keys[] = { "content", "stored", "lost", "passing" };
    struct trace *first = trace->first_name ? trace->first_name : trace;
    if (!first->shared_content) {
        struct value *saved = dict_new(reader->arena);
        for (size_t index = 0; index < ARRAY_LENGTH(keys); index++) {
            if (dict_get(record, keys[index]))
                dict_set(saved, keys[index], kept_value(reader, record, keys[index]));
        }
        first->shared_content = saved;
        struct snapshot whole = kept_snapshot(reader, record);
        if (snapshot_type(&trace->before) != snapshot_type(&whole))
            trace->before = whole;
        trace->before.sha256 = whole.sha256;
        if (S_ISREG(first->before.mode))
            first->before.sha256 = whole.sha256;
    }
    trace->before.sha256 = trace->before.sha256 ? trace->before.sha256 : first->before.sha256;
    trace->saved = first->shared_content;
}

static void take_before(struct reader *reader, const struct value *record)
{
    const char *path = take_path(reader, value_text(dict_get(record, "before")));
    if (*path != '/')
        return;
    struct trace *trace = find(selected_stage(reader)->traces, path);
    if (!trace)
        trace = add_trace(reader, path, record);
    trace->after = trace->left = NULL;
    if (!trace->saved && dict_flag(record, "whole", false))
        take_content(reader, trace, record);
}

static void take_after(struct reader *reader, const struct value *record)
{
    const char *path = take_path(reader, value_text(dict_get(record, "after")));
    struct trace *trace = find(selected_stage(reader)->traces, path);
    if (!trace)
        return;
    struct snapshot *snapshot = ARENA_NEW(reader->arena, struct snapshot);
    *snapshot = kept_snapshot(reader, record);
    trace->left = snapshot;
    if (!trace->after)
        trace->after = snapshot;
}

static void take_rename(struct reader *reader, const struct value *record)
{
    struct stage *stage = &selected_stage(reader)->stage;
    const char *from = kept_text(reader, record, "renaming");
    const char *to = kept_text(reader, record, "to");
    if (from && to && *from == '/' && *to == '/') {
        struct snapshot moved = kept_snapshot(reader, record);
        stage->rename = ARENA_NEW(reader->arena, struct rename);
        *stage->rename = (struct rename){ new_origin(reader, record), from, to, moved, moved, .is_cut_short = true };
    } else if (!dict_flag(record, "renamed", false)) {
        stage->rename = NULL;
    } else if (stage->rename) {
        stage->rename->is_cut_short = false;
        if (dict_get(record, "is"))
            stage->rename->left = kept_snapshot(reader, record);
    }
}

static struct thing_change *add_thing(struct reader *reader, const char *key, const struct value *record)
{
    struct open_stage *open = selected_stage(reader);
    struct thing_change *change = ARENA_NEW(reader->arena, struct thing_change);
    *change = (struct thing_change){
        .previous = open->stage.last_thing,
        .origin = new_origin(reader, record),
        .key = arena_strdup(reader->arena, key),
        .kind = arena_strdup(reader->arena, dict_text(record, "changing", "")),
        .name = arena_strdup(reader->arena, dict_text(record, "name", "")),
        .where = kept_value(reader, record, "where"),
        .before = kept_value(reader, record, "is"),
    };
    open->stage.last_thing = change;
    remember(open->things, key, change);
    return change;
}

static void take_thing(struct reader *reader, const struct value *record)
{
    bool is_before = dict_get(record, "changing");
    const struct value *where = dict_get(record, "where");
    const char *key = arena_printf(record->arena, "%s:%s %s", dict_text(record, is_before ? "changing" : "changed", ""),
                                   dict_text(record, "name", ""), where ? value_repr(record->arena, where) : "");
    if (!dict_get(record, "is"))
        return;
    struct thing_change *change = find(selected_stage(reader)->things, key);
    if (is_before) {
        change = change ? change : add_thing(reader, key, record);
        change->after = change->left = NULL;
        change->planned = kept_value(reader, record, "planned");
        if (dict_get(record, "reaction")) {
            change->reaction = kept_text(reader, record, "reaction");
            change->watched = kept_value(reader, record, "watched");
        }
    } else if (change) {
        change->left = kept_value(reader, record, "is");
        change->after = change->after ? change->after : change->left;
    }
}

/* A job that opens its journal again writes another. */
static void take_header(struct reader *reader, const struct value *record)
{
    struct history *history = reader->history;
    history->interrupted = dict_flag(record, "run", false);
    dict_clear(reader->stages);
    if (history->jid)
        return;
    history->jid = arena_strdup(reader->arena, dict_text(record, "jid", path_basename(history->folder)));
    history->undoes = kept_text(reader, record, "undoes");
    history->function = kept_text(reader, record, "function");
    history->user = kept_text(reader, record, "user");
    history->arguments = kept_value(reader, record, "arguments");
    history->time = dict_number(record, "time", 0);
}

static void take_note(struct reader *reader, const struct value *record)
{
    struct history *history = reader->history;
    const char *shared = value_text(dict_get(record, "shared"));
    const char *copied = value_text(dict_get(record, "copied"));
    if (shared) {
        struct trace *trace = find(selected_stage(reader)->traces, shared);
        if (trace)
            trace->shared = true;
    } else if (copied) {
        dict_set_int(history->sources, copied, dict_int(record, "size", 0));
    } else if (dict_get(record, "unread")) {
        dict_update(history->unread, kept_value(reader, record, "unread"));
    } else if (dict_get(record, "overflow")) {
        history->overflowed = true;
    } else {
        reader->started = kept_value(reader, record, "started");
    }
    if (dict_get(record, "irreversible"))
        list_add(history->irreversible, kept_value(reader, record, "irreversible"));
    if (dict_get(record, "end"))
        history->interrupted = false;
}

static void take_record(void *context, const struct value *record)
{
    struct reader *reader = context;
    if (value_text(dict_get(record, "before")))
        take_before(reader, record);
    else if (value_text(dict_get(record, "after")))
        take_after(reader, record);
    else if (dict_get(record, "stage"))
        take_position(reader, record);
    else if (dict_get(record, "changing") || dict_get(record, "changed"))
        take_thing(reader, record);
    else if (dict_get(record, "renaming") || dict_get(record, "renamed"))
        take_rename(reader, record);
    else if (dict_get(record, "version"))
        take_header(reader, record);
    else
        take_note(reader, record);
}

int history_read(const struct job *job, struct arena *arena, const char *folder, struct history *ret, struct err *err)
{
    *ret = (struct history){
        .folder = folder, .sources = dict_new(arena), .unread = dict_new(arena), .irreversible = list_new(arena)
    };
    struct reader reader = {
        .arena = arena, .history = ret, .stages = dict_new(arena), .state_number = -1, .path = { .arena = arena }
    };
    if (store_each_record(arena, folder, take_record, &reader, err) < 0)
        return -1;
    if (reader.started)
        list_add(ret->irreversible, reader.started);
    ret->is_incomplete = gap_is_in(job, arena, folder, ret->jid);
    return 0;
}

const char *thing_change_label(struct arena *arena, const struct thing_change *change)
{
    const struct kind *kind = kind_find(change->kind);
    return kind ? thing_label(arena, &(struct thing){ .kind = kind, .name = change->name }) : change->kind;
}
