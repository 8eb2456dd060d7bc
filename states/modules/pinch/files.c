/* Judging the paths of a stage, and restoring them in an order that works. */
#include "states/modules/pinch/files.h"

#include "states/host/journal/journal.h"
#include "states/modules/pinch/judge.h"
#include "states/modules/pinch/restore.h"

struct item {
    const struct trace *trace;
    struct snapshot now;
    bool due;
    bool with_times;
};

/* The paths of one stage, sorted so that a folder comes before what it holds. */
struct batch {
    struct pass *pass;
    struct arena *arena;
    struct item *items;
    size_t count;
    struct value *restored_names; /* the first names of hard links, to a name that is back */
};

enum phase {
    PHASE_CLEAR,
    PHASE_FOLDERS,
    PHASE_ENTRIES,
    PHASE_ATTRIBUTES,
};

static void hold(struct pass *pass, struct value *held, const char *path, const char *reason)
{
    dict_set_string(held, view_real_path(&pass->view, held->arena, path), reason);
}

static void refuse_rename(struct pass *pass, const struct rename *rename, const char *reason)
{
    const char *waits = arena_printf(pass->held->arena, "it waits for %s to be renamed back", rename->to);
    pass_note_refusal(pass, &rename->origin, rename->to, reason);
    hold(pass, pass->held, rename->from, waits);
    hold(pass, pass->held, rename->to, waits);
    hold(pass, pass->held_trees, rename->from, waits);
    hold(pass, pass->held_trees, rename->to, waits);
}

void files_rename_back(struct pass *pass, const struct rename *rename)
{
    struct undoing *undoing = pass->undoing;
    const struct origin *origin = &rename->origin;
    if (progress_of(&undoing->progress, origin) >= MARK_BEGUN && pass->acts)
        pass_note_state(pass, origin);
    if (progress_is_done(&undoing->progress, origin))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(undoing->host->arena);
    struct judgement judgement = { .ruling = RULING_REFUSED, .reason = undoing->findings[origin->index].refusal };
    if (!judgement.reason)
        judgement = judge_rename(pass, scratch, rename);
    if (judgement.ruling == RULING_REFUSED) {
        refuse_rename(pass, rename, judgement.reason);
        return;
    }
    if (judgement.ruling == RULING_NOTHING) {
        pass_mark(pass, origin, MARK_NOT_NEEDED);
        return;
    }
    struct host host = { .job = undoing->host->job, .arena = scratch };
    struct err err = { .arena = scratch };
    pass_mark(pass, origin, MARK_BEGUN);
    pass_save(pass);
    if (!pass->acts) {
        view_rename_back(&pass->view, rename);
    } else if (restore_name(&host, rename, &err) < 0) {
        refuse_rename(pass, rename, err.text);
        return;
    }
    pass_note_change(pass, origin, rename->to, "removed");
    pass_note_change(pass, origin, rename->from, "restored");
    pass_save(pass);
}

static void refuse(struct batch *batch, struct item *item, const char *reason)
{
    item->due = false;
    pass_note_refusal(batch->pass, &item->trace->origin, item->trace->path, reason);
    hold(batch->pass, batch->pass->held, item->trace->path, reason);
}

static void judge(struct batch *batch, struct item *item, const char *refusal)
{
    struct pass *pass = batch->pass;
    struct undoing *undoing = pass->undoing;
    const struct trace *trace = item->trace;
    enum progress_mark mark = progress_of(&undoing->progress, &trace->origin);
    if (pass->acts && (mark == MARK_BEGUN || mark == MARK_TAKEN_BACK))
        pass_note_state(pass, &trace->origin);
    if (progress_is_done(&undoing->progress, &trace->origin))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(batch->arena);
    struct judgement judgement = { .ruling = RULING_REFUSED, .reason = undoing->findings[trace->origin.index].refusal };
    if (refusal)
        judgement.reason = refusal;
    if (!judgement.reason)
        judgement = judge_trace(pass, scratch, trace);
    if (judgement.ruling == RULING_REFUSED) {
        refuse(batch, item, judgement.reason);
    } else if (judgement.ruling == RULING_KEPT) {
        dict_set_string(undoing->kept, trace->path, judgement.reason);
    } else if (judgement.ruling == RULING_NOTHING) {
        pass_mark(pass, &trace->origin, MARK_NOT_NEEDED);
    } else {
        item->due = true;
        item->now = snapshot_copy(batch->arena, &judgement.now);
        item->with_times = judgement.with_times;
        view_restore(&pass->view, trace);
        pass_mark(pass, &trace->origin, MARK_BEGUN);
    }
}

static void check_way(struct batch *batch, struct item *item)
{
    AUTO_ARENA struct arena *scratch = arena_scratch(batch->arena);
    bool comes_back = item->trace->before.mode && !item->now.mode;
    const char *reason = judge_way(batch->pass, scratch, item->trace->path, comes_back);
    if (reason)
        refuse(batch, item, reason);
}

static int put_back(struct batch *batch, struct host *host, const struct item *item, struct err *err)
{
    const struct trace *trace = item->trace;
    const char *first = trace->first_name && trace->saved ? trace->first_name->path : NULL;
    const char *twin = NULL;
    if (first && item->now.inode != trace->before.inode)
        twin = dict_text(batch->restored_names, first, NULL);
    if (restore_entry(host, &batch->pass->undoing->history, trace, twin, err) < 0)
        return -1;
    if (first)
        dict_set_string(batch->restored_names, first, trace->path);
    return 0;
}

static void carry_out(struct batch *batch, struct item *item, enum phase phase)
{
    const struct undoing *undoing = batch->pass->undoing;
    bool is_folder = S_ISDIR(item->trace->before.mode);
    if (!item->due || (phase == PHASE_FOLDERS && !is_folder) || (phase == PHASE_ENTRIES && is_folder))
        return;
    AUTO_ARENA struct arena *scratch = arena_scratch(batch->arena);
    struct host host = { .job = undoing->host->job, .arena = scratch };
    struct err err = { .arena = scratch };
    if (undoing->findings[item->trace->origin.index].must_save && phase != PHASE_ATTRIBUTES)
        journal_insist(host.job);
    int status;
    if (phase == PHASE_CLEAR)
        status = restore_clear(&host, item->trace, &item->now, &err);
    else if (phase == PHASE_ATTRIBUTES)
        status = restore_attributes(&host, item->trace, item->with_times, &err);
    else
        status = put_back(batch, &host, item, &err);
    journal_stop_insisting(host.job);
    if (status < 0)
        refuse(batch, item, err.text);
}

static void carry_out_all(struct batch *batch)
{
    for (size_t index = batch->count; index > 0; index--)
        carry_out(batch, &batch->items[index - 1], PHASE_CLEAR);
    for (size_t index = 0; index < batch->count; index++)
        carry_out(batch, &batch->items[index], PHASE_FOLDERS);
    for (size_t index = 0; index < batch->count; index++)
        carry_out(batch, &batch->items[index], PHASE_ENTRIES);
    for (size_t index = batch->count; index > 0; index--)
        carry_out(batch, &batch->items[index - 1], PHASE_ATTRIBUTES);
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const struct item *)a)->trace->path, ((const struct item *)b)->trace->path);
}

void files_restore(struct pass *pass, const struct stage *stage, const char *refusal)
{
    if (stage->trace_count == 0)
        return;
    AUTO_ARENA struct arena *arena = arena_scratch(pass->undoing->host->arena);
    struct batch batch = { pass, arena, arena_array(arena, stage->trace_count, sizeof(struct item)), 0,
                           dict_new(arena) };
    for (const struct trace *trace = stage->first_trace; trace; trace = trace->next)
        batch.items[batch.count++].trace = trace;
    qsort(batch.items, batch.count, sizeof(struct item), compare_paths);
    for (size_t index = batch.count; index > 0; index--)
        judge(&batch, &batch.items[index - 1], refusal);
    if (pass->acts) {
        pass_save(pass);
        carry_out_all(&batch);
        dict_clear(pass->view.restored);
    }
    for (size_t index = 0; index < batch.count; index++) {
        struct item *item = &batch.items[index];
        if (item->due)
            check_way(&batch, item);
        if (item->due)
            pass_note_change(pass, &item->trace->origin, item->trace->path,
                             item->trace->before.mode ? "restored" : "removed");
    }
    pass_save(pass);
}
