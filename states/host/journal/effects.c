/* Recording what a thing was before an effect, and what the effect left. */
#include "states/host/journal/effects.h"

#include "common/base/log.h"
#include "states/host/journal/journal.h"

struct state_at_work {
    const char *tag;
    struct value *summary;
    bool has_started; /* the journal says that it may be changing what cannot be taken back */
    bool is_irreversible;
};

static struct state_at_work *state_at_work(struct job *job)
{
    return JOB_CACHE(job, struct state_at_work);
}

void journal_state_begin(struct job *job, const char *tag, struct value *summary)
{
    *state_at_work(job) = (struct state_at_work){ .tag = tag, .summary = summary };
    journal_enter_state(job, tag);
}

void journal_state_end(struct job *job, bool reports_changes)
{
    struct state_at_work *state = state_at_work(job);
    journal_enter_state(job, NULL);
    if (state->has_started && state->is_irreversible && reports_changes)
        journal_note(job, state->summary->arena, "irreversible", state->summary, true);
    else if (state->has_started)
        journal_note(job, state->summary->arena, "finished", state->summary, false);
    *state = (struct state_at_work){ 0 };
}

/* So that a run which is killed now lists the state as one that was not taken back. */
static void note_start(struct host *host)
{
    struct state_at_work *state = state_at_work(host->job);
    if (!state->summary || state->has_started)
        return;
    state->has_started = true;
    journal_note(host->job, host->arena, "started", state->summary, false);
}

static struct value *thing_record(struct arena *arena, const char *key, const struct thing *thing)
{
    struct value *record = dict_new(arena);
    dict_set_string(record, key, thing->kind->name);
    dict_set_string(record, "name", thing->name);
    if (thing->where)
        dict_set(record, "where", thing->where);
    return record;
}

static int record_before(struct host *host, struct effect *effect, struct err *err)
{
    const struct thing *thing = &effect->thing;
    struct value *before = effect->before;
    if (!effect->has_happened && thing->kind->read(host->job, effect->arena, thing, &before, err) < 0)
        return err_note(err, "reading %s", thing_label(host->arena, thing));
    struct value *record = thing_record(host->arena, "changing", thing);
    dict_set(record, "is", before);
    if (effect->after)
        dict_set(record, "planned", effect->after);
    dict_set_string(record, "state", state_at_work(host->job)->tag);
    if (journal_open_change(host->job, host->arena, record, err) < 0)
        return -1;
    effect->journaled = value_copy(effect->arena, before);
    return 0;
}

int journal_effect_before(struct host *host, struct effect *effect, struct err *err)
{
    bool needs_record = effect_inverse(effect) == INVERSE_RESTORE && journal_is_wanted(host->job);
    if (needs_record && record_before(host, effect, err) < 0) {
        if (journal_insists(host->job))
            return err_note(err, "Refusing a change that could not be undone");
        log_warning("A change of job %s cannot be undone: %s", host->job->jid, err->text);
        err_clear(err);
        effect->is_irreversible = true;
    }
    if (effect_inverse(effect) == INVERSE_NONE || effect_inverse(effect) == INVERSE_OF_PARTS)
        note_start(host);
    return 0;
}

void journal_effect_after(struct host *host, struct effect *effect)
{
    if (effect_inverse(effect) == INVERSE_NONE) {
        note_start(host);
        state_at_work(host->job)->is_irreversible = true;
    }
    if (!effect->journaled)
        return;
    /* The host is asked again, because a step that failed may have done part of its work. */
    const struct thing *thing = &effect->thing;
    struct err unreadable = { .arena = host->arena };
    struct value *record = thing_record(host->arena, "changed", thing);
    struct value *after = NULL;
    if (thing->kind->read(host->job, host->arena, thing, &after, &unreadable) == 0)
        dict_set(record, "is", after);
    bool has_changed = !dict_get(record, "is") || !value_equal(after, effect->journaled);
    journal_close_change(host->job, host->arena, record, has_changed);
    effect->journaled = NULL;
}
